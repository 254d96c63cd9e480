// Compute passes: a flock, cloth, a fluid grid and a Fourier transform.

struct Step {
  float4 gravity_dt;
  int4 size;
  float4 tuning;
};

struct Particle {
  float4 position;
  float4 velocity;
};

ConstantBuffer<Step> parameters;
StructuredBuffer<Particle> before;
RWStructuredBuffer<Particle> after;
RWStructuredBuffer<float4> cells;
groupshared float4 tile[256];

float3 limited(float3 vector, float most) { return vector * min(1, most * rsqrt(dot(vector, vector) + 1e-9)); }

[shader("compute")]
[numthreads(128, 1, 1)]
void flock(uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID) {
  Particle bird = before[id.x];
  float3 centre = 0, heading = 0, away = 0;
  float seen = 0;
  for (int first = 0; first < parameters.size.x; first += 128) {
    tile[local.x] = before[first + local.x].position;
    tile[128 + local.x] = before[first + local.x].velocity;
    GroupMemoryBarrierWithGroupSync();
    for (int other = 0; other < 128; other++) {
      const float3 offset = tile[other].xyz - bird.position.xyz;
      const float gap = length(offset);
      if (gap == 0 || gap > parameters.tuning.x || dot(offset, bird.velocity.xyz) < -0.5 * gap) continue;
      centre += offset;
      heading += tile[128 + other].xyz;
      away -= offset / (gap * gap);
      seen += 1;
    }
    GroupMemoryBarrierWithGroupSync();
  }
  const float3 steer = (parameters.tuning.y * centre + parameters.tuning.z * heading) / max(seen, 1) + away;
  bird.velocity.xyz = limited(bird.velocity.xyz + parameters.gravity_dt.w * limited(steer, 8), 12);
  bird.position.xyz = fmod(bird.position.xyz + parameters.gravity_dt.w * bird.velocity.xyz + 100, 100);
  after[id.x] = bird;
}

int place_of(int2 cell) {
  const int2 inside = clamp(cell, int2(0), parameters.size.xy - 1);
  return inside.y * parameters.size.x + inside.x;
}

[shader("compute")]
[numthreads(8, 8, 1)]
void drape(uint3 id : SV_DispatchThreadID) {
  const int2 knot = int2(id.xy);
  Particle own = before[place_of(knot)];
  float3 force = parameters.gravity_dt.xyz;
  for (int y = -2; y <= 2; y++) {
    for (int x = -2; x <= 2; x++) {
      const int2 other = knot + int2(x, y);
      if ((x | y) == 0 || abs(x) + abs(y) > 2 || any(other < 0) || any(other >= parameters.size.xy)) continue;
      const Particle tied = before[place_of(other)];
      const float3 span = tied.position.xyz - own.position.xyz, along = normalize(span);
      const float stretch = length(span) - parameters.tuning.x * length(float2(x, y));
      force += along * (parameters.tuning.y * stretch + parameters.tuning.z * dot(tied.velocity.xyz - own.velocity.xyz, along));
    }
  }
  own.velocity.xyz += own.position.w * parameters.gravity_dt.w * force;
  own.position.xyz += parameters.gravity_dt.w * own.velocity.xyz;
  if (length(own.position.xyz) < 1) {
    own.position.xyz = normalize(own.position.xyz);
    own.velocity.xyz -= dot(own.velocity.xyz, own.position.xyz) * own.position.xyz;
  }
  after[place_of(knot)] = own;
}

float4 flow_at(float2 place) {
  const int2 cell = int2(floor(place));
  const float2 part = frac(place);
  return lerp(lerp(before[place_of(cell)].velocity, before[place_of(cell + int2(1, 0))].velocity, part.x),
              lerp(before[place_of(cell + int2(0, 1))].velocity, before[place_of(cell + 1)].velocity, part.x), part.y);
}

float curl_at(float2 place) {
  return flow_at(place + float2(1, 0)).y - flow_at(place - float2(1, 0)).y -
         flow_at(place + float2(0, 1)).x + flow_at(place - float2(0, 1)).x;
}

[shader("compute")]
[numthreads(16, 16, 1)]
void advect(uint3 id : SV_DispatchThreadID) {
  const float2 here = float2(id.xy);
  const float dt = parameters.gravity_dt.w;
  const float2 k1 = flow_at(here).xy, k2 = flow_at(here - 0.5 * dt * k1).xy, k3 = flow_at(here - 0.75 * dt * k2).xy;
  float4 carried = flow_at(here - dt * (2 * k1 + 3 * k2 + 4 * k3) / 9);
  const float2 uphill = float2(abs(curl_at(here + float2(0, 1))) - abs(curl_at(here - float2(0, 1))),
                               abs(curl_at(here - float2(1, 0))) - abs(curl_at(here + float2(1, 0))));
  carried.xy += dt * (parameters.tuning.w * curl_at(here) * normalize(uphill + 1e-6) - carried.z * parameters.gravity_dt.xy);
  cells[place_of(int2(id.xy))] = carried;
}

float2 times(float2 a, float2 b) { return float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

[shader("compute")]
[numthreads(128, 1, 1)]
void transform(uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID) {
  for (uint i = local.x; i < 256; i += 128) tile[reversebits(i) >> 24] = cells[256 * group.x + i];
  for (uint span = 1; span < 256; span <<= 1) {
    GroupMemoryBarrierWithGroupSync();
    const uint within = local.x & (span - 1), low = 2 * (local.x - within) + within;
    const float angle = -3.14159265 * within / span;
    const float2 twiddle = float2(cos(angle), sin(angle));
    const float4 even = tile[low], odd = float4(times(twiddle, tile[low + span].xy), times(twiddle, tile[low + span].zw));
    tile[low] = even + odd;
    tile[low + span] = even - odd;
  }
  GroupMemoryBarrierWithGroupSync();
  for (uint j = local.x; j < 256; j += 128) cells[256 * group.x + j] = tile[j] / 16;
}
