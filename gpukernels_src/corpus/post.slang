// Full-screen passes: occlusion, reprojection, depth of field and grading.

struct Camera {
  float4x4 unproject;
  float4x4 to_previous;
  float4 texel_focus;
  float4 grade;
};

ConstantBuffer<Camera> camera;
Texture2D<float4> colours, depths, history;
Texture3D<float4> palette;
SamplerState smooth;

struct Screen {
  float4 clip : SV_Position;
  float2 uv : TEXCOORD;
};

[shader("vertex")]
Screen cover(float2 corner : POSITION) {
  Screen result;
  result.clip = float4(corner, 0, 1);
  result.uv = 0.5 * corner + 0.5;
  return result;
}

float3 colour_at(float2 uv) { return colours.SampleLevel(smooth, uv, 0).rgb; }

float3 position_at(float2 uv) {
  const float4 place = mul(camera.unproject, float4(2 * uv - 1, depths.SampleLevel(smooth, uv, 0).r, 1));
  return place.xyz / place.w;
}

float2 spiral(int i, int count, float turn) {
  const float angle = 2.3999632 * i + turn;
  return sqrt((i + 0.5) / count) * float2(cos(angle), sin(angle));
}

float dither(float2 pixel) { return frac(43.17 * frac(dot(pixel, float2(0.0713, 0.00591)))); }

[shader("fragment")]
float4 occlude(Screen screen) : SV_Target {
  const float3 centre = position_at(screen.uv);
  const float3 normal = normalize(cross(ddx(centre), ddy(centre)));
  float hidden = 0;
  for (int i = 0; i < 16; i++) {
    const float2 offset = spiral(i, 16, 6.2831853 * dither(screen.clip.xy)) * 0.4 / centre.z;
    const float3 toward = position_at(screen.uv + offset) - centre;
    const float squared = dot(toward, toward);
    hidden += max(dot(toward, normal) - 0.01 * centre.z, 0) / (squared + 0.01) * saturate(1 - squared);
  }
  return float4(saturate(1 - hidden / 8));
}

float3 to_luma_chroma(float3 c) {
  return float3(dot(c, float3(0.25, 0.5, 0.25)), 0.5 * (c.r - c.b), dot(c, float3(-0.25, 0.5, -0.25)));
}

float3 from_luma_chroma(float3 c) { return float3(c.x + c.y - c.z, c.x + c.z, c.x - c.y - c.z); }

[shader("fragment")]
float4 reproject(Screen screen) : SV_Target {
  float3 mean = 0, squares = 0;
  for (int i = 0; i < 9; i++) {
    const float3 near = to_luma_chroma(colour_at(screen.uv + float2(i % 3 - 1, i / 3 - 1) * camera.texel_focus.xy));
    mean += near / 9;
    squares += near * near / 9;
  }
  const float3 deviation = sqrt(abs(squares - mean * mean));
  const float4 before = mul(camera.to_previous, float4(position_at(screen.uv), 1));
  const float2 uv = 0.5 * before.xy / before.w + 0.5;
  if (any(uv < 0) || any(uv > 1)) return float4(colour_at(screen.uv), 1);
  const float3 past = to_luma_chroma(history.SampleLevel(smooth, uv, 0).rgb);
  const float3 kept = from_luma_chroma(clamp(past, mean - deviation, mean + deviation));
  return float4(lerp(kept, colour_at(screen.uv), 0.08), 1);
}

float blur_radius(float2 uv) {
  return clamp(camera.texel_focus.w * (1 - camera.texel_focus.z / position_at(uv).z), -12, 12);
}

[shader("fragment")]
float4 defocus(Screen screen) : SV_Target {
  const float own = blur_radius(screen.uv);
  float4 total = float4(colour_at(screen.uv), 1);
  for (int i = 0; i < 48; i++) {
    const float2 offset = 12 * spiral(i, 48, 0), uv = screen.uv + offset * camera.texel_focus.xy;
    const float theirs = blur_radius(uv);
    const float radius = theirs > own ? min(abs(theirs), 2 * abs(own)) : abs(theirs);
    total += smoothstep(length(offset) - 0.5, length(offset) + 0.5, radius) * float4(colour_at(uv), 1);
  }
  return total / total.w;
}

float3 compress(float3 light, int curve) {
  switch (curve) {
    case 0: return light / (1 + light);
    case 1: return 1 - exp(-light);
    case 2: return tanh(light);
    default: return saturate(light);
  }
}

[shader("fragment")]
float4 finish(Screen screen) : SV_Target {
  const float2 outward = screen.uv - 0.5, fringe = camera.grade.y * outward * dot(outward, outward);
  const float3 light = float3(colour_at(screen.uv + fringe).r, colour_at(screen.uv).g, colour_at(screen.uv - fringe).b);
  const float3 shown = compress(light * exp2(camera.grade.x) * (1 - camera.grade.z * dot(outward, outward)), int(camera.grade.w));
  const float3 encoded = select(shown < 0.0031308, 12.92 * shown, 1.055 * pow(shown, 1 / 2.4) - 0.055);
  return float4(palette.SampleLevel(smooth, encoded * 31 / 32 + 0.5 / 32, 0).rgb + dither(screen.clip.xy) / 255, 1);
}
