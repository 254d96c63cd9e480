// Skinned meshes with microfacet shading, shadow cascades and an environment map.

static const float PI = 3.14159265;
static const int MAX_LIGHTS = 16;

struct Light {
  float4 position_range;
  float4 colour_power;
  float4 axis_cone;
};

struct Frame {
  float4x4 view_projection;
  float4x4 cascades[4];
  float4 cascade_ends;
  float4 eye_exposure;
  float4 sun;
  int4 counts;
  Light lights[MAX_LIGHTS];
};

ConstantBuffer<Frame> frame;
StructuredBuffer<float4x4> joints;
Texture2D<float4> albedo_map, normal_map, finish_map, shadow_atlas;
TextureCube<float4> environment;
SamplerState smooth;

struct Corner {
  float3 position : POSITION;
  float3 normal : NORMAL;
  float4 tangent : TANGENT;
  float2 uv : TEXCOORD;
  uint4 bones : BLENDINDICES;
  float4 weights : BLENDWEIGHT;
};

struct Varyings {
  float4 clip : SV_Position;
  float3 world : WORLD;
  float3 normal : NORMAL;
  float4 tangent : TANGENT;
  float2 uv : TEXCOORD;
};

struct Material {
  float3 albedo;
  float3 normal;
  float roughness;
  float metal;
  float occlusion;

  float3 reflectance() { return lerp(float3(0.04), albedo, metal); }
};

[shader("vertex")]
Varyings skin(Corner corner) {
  float3 position = 0, normal = 0, tangent = 0;
  for (int i = 0; i < 4; i++) {
    const float4x4 joint = joints[corner.bones[i]];
    position += corner.weights[i] * mul(joint, float4(corner.position, 1)).xyz;
    normal += corner.weights[i] * mul(joint, float4(corner.normal, 0)).xyz;
    tangent += corner.weights[i] * mul(joint, float4(corner.tangent.xyz, 0)).xyz;
  }
  Varyings result;
  result.clip = mul(frame.view_projection, float4(position, 1));
  result.world = position;
  result.normal = normalize(normal);
  result.tangent = float4(normalize(tangent), corner.tangent.w);
  result.uv = corner.uv;
  return result;
}

float facet_density(float cosine, float roughness) {
  const float width = roughness * roughness * roughness * roughness;
  const float slope = cosine * cosine * (width - 1) + 1;
  return width / (PI * slope * slope);
}

float facet_visibility(float to_eye, float to_light, float roughness) {
  const float width = roughness * roughness;
  const float seen = to_light * (to_eye * (1 - width) + width);
  const float lit = to_eye * (to_light * (1 - width) + width);
  return 0.5 / max(seen + lit, 1e-5);
}

float3 fresnel(float3 head_on, float cosine) {
  return head_on + (1 - head_on) * pow(1 - saturate(cosine), 5);
}

float3 reflected(Material material, float3 eye, float3 light) {
  const float3 halfway = normalize(eye + light);
  const float to_light = saturate(dot(material.normal, light));
  const float to_eye = abs(dot(material.normal, eye)) + 1e-4;
  const float3 mirror = fresnel(material.reflectance(), dot(halfway, eye));
  const float gloss = facet_density(saturate(dot(material.normal, halfway)), material.roughness) *
                      facet_visibility(to_eye, to_light, material.roughness);
  return ((1 - mirror) * (1 - material.metal) * material.albedo / PI + mirror * gloss) * to_light;
}

float sunlit(float3 world, float depth) {
  int cascade = 0;
  while (cascade < 3 && depth > frame.cascade_ends[cascade]) cascade++;
  const float4 projected = mul(frame.cascades[cascade], float4(world, 1));
  const float3 place = projected.xyz / projected.w;
  const float2 centre = 0.25 * place.xy + 0.25 + 0.5 * float2(cascade & 1, cascade >> 1);
  float open = 0;
  for (int y = -2; y <= 2; y++) {
    for (int x = -2; x <= 2; x++) {
      open += step(place.z - 0.002, shadow_atlas.SampleLevel(smooth, centre + float2(x, y) / 4096, 0).r);
    }
  }
  return open / 25;
}

Material material_at(Varyings input) {
  const float3 bump = 2 * normal_map.Sample(smooth, input.uv).xyz - 1;
  const float3 finish = finish_map.Sample(smooth, input.uv).xyz;
  const float3 up = normalize(input.normal), along = normalize(input.tangent.xyz);
  Material material;
  material.albedo = albedo_map.Sample(smooth, input.uv).rgb;
  material.normal = normalize(bump.x * along + bump.y * input.tangent.w * cross(up, along) + bump.z * up);
  material.occlusion = finish.x;
  material.roughness = clamp(finish.y, 0.03, 1);
  material.metal = finish.z;
  return material;
}

[shader("fragment")]
float4 shade(Varyings input) : SV_Target {
  const Material material = material_at(input);
  const float3 offset = frame.eye_exposure.xyz - input.world, eye = normalize(offset);
  float3 colour = frame.sun.w * reflected(material, eye, frame.sun.xyz) * sunlit(input.world, length(offset));
  for (int i = 0; i < min(frame.counts.x, MAX_LIGHTS); i++) {
    const Light light = frame.lights[i];
    const float3 toward = light.position_range.xyz - input.world;
    const float reach = length(toward) / light.position_range.w;
    if (reach >= 1) continue;
    const float cone = smoothstep(light.axis_cone.w, 1, -dot(normalize(toward), light.axis_cone.xyz));
    const float falloff = (1 - reach * reach) / max(dot(toward, toward), 0.01);
    colour += light.colour_power.rgb * light.colour_power.w * cone * falloff *
              reflected(material, eye, normalize(toward));
  }
  const float3 sky = environment.SampleLevel(smooth, reflect(-eye, material.normal), 8 * material.roughness).rgb;
  colour += material.occlusion * sky * fresnel(material.reflectance(), dot(material.normal, eye));
  return float4(colour * frame.eye_exposure.w, 1);
}
