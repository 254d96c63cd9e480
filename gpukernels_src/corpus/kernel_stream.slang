// A snapshot of the stream kernel, with its macros written out.

uint pattern(uint word) {
  word *= 0x9E3779B1u;
  word = (word ^ (word >> 15)) * 0x85EBCA77u;
  return word ^ (word >> 13);
}
uint4 pattern4(uint place, uint seed) {
  const uint word = 4 * place + seed;
  return uint4(pattern(word), pattern(word + 1), pattern(word + 2), pattern(word + 3));
}
uint lane_sum(uint4 v) {
  return v.x + v.y + v.z + v.w;
}

[shader("compute")]
[numthreads(256, 1, 1)]
void stream_read(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                 uniform StructuredBuffer<uint4> a, uniform RWStructuredBuffer<uint> sums) {
  uint4 sum = uint4(0, 0, 0, 0);
  for (uint pass = 0; pass < 2; pass++) {
    [ForceUnroll]
    for (uint item = 0; item < 4; item++)
      sum = sum + a[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)];
  }
  static groupshared Atomic<uint> total;
  if (local.x == 0) total.store(0);
  GroupMemoryBarrierWithGroupSync();
  total.add(lane_sum(sum));
  GroupMemoryBarrierWithGroupSync();
  if (local.x == 0) sums[group.x] = total.load();
}

[shader("compute")]
[numthreads(256, 1, 1)]
void stream_write(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                  uniform RWStructuredBuffer<uint4> out, uniform uint seed) {
  for (uint pass = 0; pass < 2; pass++) {
    [ForceUnroll]
    for (uint item = 0; item < 4; item++) {
      out[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)] =
          pattern4((group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x), seed);
    }
  }
}

[shader("compute")]
[numthreads(256, 1, 1)]
void stream_copy(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                 uniform StructuredBuffer<uint4> a, uniform RWStructuredBuffer<uint4> out) {
  for (uint pass = 0; pass < 2; pass++) {
    uint4 held[4];
    [ForceUnroll]
    for (uint item = 0; item < 4; item++)
      held[item] = a[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)];
    [ForceUnroll]
    for (uint item = 0; item < 4; item++)
      out[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)] = held[item];
  }
}

[shader("compute")]
[numthreads(256, 1, 1)]
void stream_triad(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                  uniform StructuredBuffer<uint4> a, uniform StructuredBuffer<uint4> b,
                  uniform RWStructuredBuffer<uint4> out, uniform uint scale) {
  for (uint pass = 0; pass < 2; pass++) {
    uint4 held[4];
    [ForceUnroll]
    for (uint item = 0; item < 4; item++) {
      held[item] = a[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)] +
                   scale * b[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)];
    }
    [ForceUnroll]
    for (uint item = 0; item < 4; item++)
      out[(group.x * (256 * 4 * 2) + ((pass)*4 + (item)) * 256 + local.x)] = held[item];
  }
}

[shader("compute")]
[numthreads(256, 1, 1)]
void expect_sums(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                 uniform RWStructuredBuffer<uint> sums, uniform uint seed_a, uniform uint seed_b,
                 uniform uint scale) {
  uint sum = 0;
  for (uint place = group.x * (256 * 4 * 2) + local.x; place < (group.x + 1) * (256 * 4 * 2);
       place += 256) {
    sum += lane_sum(pattern4(place, seed_a)) + scale * lane_sum(pattern4(place, seed_b));
  }
  static groupshared Atomic<uint> total;
  if (local.x == 0) total.store(0);
  GroupMemoryBarrierWithGroupSync();
  total.add(sum);
  GroupMemoryBarrierWithGroupSync();
  if (local.x == 0) sums[group.x] = total.load();
}
