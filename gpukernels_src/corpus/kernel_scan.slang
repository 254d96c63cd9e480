// A snapshot of the scan kernel, with its macros written out.

[shader("compute")]
[numthreads(256, 1, 1)]
void total_tiles(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                 uniform StructuredBuffer<uint> values, uniform RWStructuredBuffer<uint> totals,
                 uniform uint count) {
  static groupshared Atomic<uint> total;
  if (local.x == 0) total.store(0);
  uint sum = 0;
  [ForceUnroll]
  for (uint item = 0; item < 8; item++) {
    const uint i = group.x * (256 * 8) + item * 256 + local.x;
    if (i < count) sum += values[i];
  }
  GroupMemoryBarrierWithGroupSync();
  total.add(sum);
  GroupMemoryBarrierWithGroupSync();
  if (local.x == 0) totals[group.x] = total.load();
}

[shader("compute")]
[numthreads(256, 1, 1)]
void scan_tiles(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                uniform StructuredBuffer<uint> values, uniform StructuredBuffer<uint> totals,
                uniform RWStructuredBuffer<uint> sums, uniform uint count) {
  static groupshared uint thread_sums[256];
  static groupshared uint row_sums[256 / 16];
  static groupshared Atomic<uint> before_tile;
  if (local.x == 0) before_tile.store(0 != 0 ? totals[group.x] : 0);
  const uint first = (group.x * 256 + local.x) * 8;
  uint held[8];
  uint sum = 0;
  [ForceUnroll]
  for (uint item = 0; item < 8; item++) {
    held[item] = sum;
    if (first + item < count) sum += values[first + item];
  }
  thread_sums[local.x] = sum;
  GroupMemoryBarrierWithGroupSync();
  uint earlier = 0;
  for (uint tile = local.x; tile < group.x; tile += 256)
    earlier += totals[tile];
  before_tile.add(earlier);
  uint before = 0;
  for (uint other = local.x / 16 * 16; other < local.x; other++)
    before += thread_sums[other];
  if (local.x % 16 == 16 - 1) row_sums[local.x / 16] = before + sum;
  GroupMemoryBarrierWithGroupSync();
  before += before_tile.load();
  for (uint row = 0; row < local.x / 16; row++)
    before += row_sums[row];
  [ForceUnroll]
  for (uint item = 0; item < 8; item++) {
    if (first + item < count) sums[first + item] = before + held[item];
  }
}
