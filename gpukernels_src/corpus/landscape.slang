// Fractal terrain, waves and a scattering sky.

struct Scene {
  float4x4 view_projection;
  float4 eye_time;
  float4 sun;
  float4 waves[6];
};

ConstantBuffer<Scene> scene;

struct Ground {
  float4 clip : SV_Position;
  float3 world : WORLD;
  float3 normal : NORMAL;
};

float2 gradient(int2 cell) {
  uint bits = uint(cell.x) * 0x27D4EB2Fu ^ uint(cell.y) * 0x165667B1u;
  bits = (bits ^ (bits >> 15)) * 0x2C1B3C6Du;
  const float angle = float(bits >> 8) * (6.2831853 / 16777216);
  return float2(cos(angle), sin(angle));
}

float noise2(float2 place) {
  const int2 cell = int2(floor(place));
  const float2 inside = frac(place);
  const float2 ease = inside * inside * inside * (inside * (inside * 6 - 15) + 10);
  float rows[2];
  for (int y = 0; y < 2; y++) {
    rows[y] = lerp(dot(gradient(cell + int2(0, y)), inside - float2(0, y)),
                   dot(gradient(cell + int2(1, y)), inside - float2(1, y)), ease.x);
  }
  return lerp(rows[0], rows[1], ease.y);
}

float ridges(float2 place, int octaves) {
  float height = 0, weight = 0.5;
  for (int octave = 0; octave < octaves; octave++) {
    const float crest = 1 - abs(noise2(place));
    height += weight * crest * crest;
    weight *= 0.35 + 0.2 * crest;
    place = float2(1.6 * place.x - 1.2 * place.y, 1.2 * place.x + 1.6 * place.y);
  }
  return height;
}

Ground project(float3 world, float3 normal) {
  Ground result;
  result.clip = mul(scene.view_projection, float4(world, 1));
  result.world = world;
  result.normal = normalize(normal);
  return result;
}

[shader("vertex")]
Ground raise(float2 place : POSITION) {
  const int octaves = clamp(10 - int(log2(1 + distance(place, scene.eye_time.xz) / 40)), 3, 10);
  const float height = 300 * ridges(place / 900, octaves);
  const float east = 300 * ridges((place + float2(1, 0)) / 900, octaves);
  const float north = 300 * ridges((place + float2(0, 1)) / 900, octaves);
  return project(float3(place.x, height, place.y), float3(height - east, 1, height - north));
}

[shader("vertex")]
Ground swell(float2 place : POSITION) {
  float3 world = float3(place.x, 0, place.y), normal = float3(0, 1, 0);
  for (int i = 0; i < 6; i++) {
    const float4 wave = scene.waves[i];
    const float number = 6.2831853 / wave.w;
    const float phase = number * dot(wave.xy, place) - sqrt(9.81 * number) * scene.eye_time.w;
    world += wave.z / number * float3(wave.x * cos(phase), sin(phase), wave.y * cos(phase));
    normal -= wave.z * float3(wave.x * cos(phase), sin(phase), wave.y * cos(phase));
  }
  return project(world, normal);
}

float to_top_of_air(float3 origin, float3 direction) {
  const float middle = -dot(origin, direction);
  return middle + sqrt(max(middle * middle - dot(origin, origin) + 6420.0 * 6420.0, 0));
}

float2 air_density(float3 place) { return exp((6360 - length(place)) / float2(8, 1.2)); }

float3 sky(float3 direction) {
  const float3 origin = float3(0, 6360.2, 0), blue = float3(5.8e-3, 13.5e-3, 33.1e-3);
  const float stride = to_top_of_air(origin, direction) / 12;
  float2 depth = 0;
  float3 molecules = 0, haze = 0;
  for (int i = 0; i < 12; i++) {
    const float3 place = origin + (i + 0.5) * stride * direction;
    const float2 here = stride * air_density(place);
    const float sun_stride = to_top_of_air(place, scene.sun.xyz) / 4;
    depth += here;
    float2 total = depth;
    for (int j = 0; j < 4; j++) total += sun_stride * air_density(place + (j + 0.5) * sun_stride * scene.sun.xyz);
    const float3 left = exp(-blue * total.x - 0.023 * total.y);
    molecules += here.x * left;
    haze += here.y * left;
  }
  const float cosine = dot(direction, scene.sun.xyz);
  return scene.sun.w * (0.0597 * (1 + cosine * cosine) * blue * molecules +
                        7e-4 * haze / pow(1.578 - 1.52 * cosine, 1.5));
}

[shader("fragment")]
float4 land(Ground ground) : SV_Target {
  const float3 normal = normalize(ground.normal), view = ground.world - scene.eye_time.xyz;
  const float patches = noise2(ground.world.xz / 7);
  float3 colour = lerp(float3(0.3, 0.27, 0.24), float3(0.1, 0.25, 0.06), smoothstep(0.7, 0.9, normal.y + 0.1 * patches));
  if (ground.world.y + 25 * patches > 220 && normal.y > 0.6) colour = 0.9;
  colour *= 0.15 + saturate(dot(normal, scene.sun.xyz));
  return float4(lerp(sky(normalize(view)), colour, exp(-length(view) / 6000)), 1);
}

[shader("fragment")]
float4 sea(Ground ground) : SV_Target {
  const float3 view = normalize(ground.world - scene.eye_time.xyz);
  const float2 drift = ground.world.xz + scene.eye_time.w;
  const float3 normal = normalize(ground.normal + 0.1 * float3(noise2(drift), 0, noise2(-drift)));
  const float3 under = refract(view, normal, 0.75);
  const float3 deep = float3(0.0, 0.1, 0.16) * (1 + under.y) + float3(0.0, 0.02, 0.05);
  const float foam = smoothstep(0.8, 1.4, ground.world.y + ridges(drift, 3) + fwidth(ground.world.y));
  return float4(lerp(deep, sky(reflect(view, normal)), 0.02 + pow(1 + dot(view, normal), 5)) + foam, 1);
}
