// Exclusive prefix sums of uint, modulo 2^32.
// Shape: a group owns a tile of GROUP_SIZE x ITEMS values. One launch totals the tiles, and the
// next adds up the totals before its own tile, so no group ever waits for another.
// Work: count values are read twice and written once.

#include "portable/group_scan.h"

#define TILE (GROUP_SIZE * ITEMS)

KERNEL total_tiles(IN(uint) values, OUT(uint) totals, VALUE(uint) count) {
  SHARED uint total;
  if (LOCAL_ID == 0) total = 0;
  uint sum = 0;
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const uint i = GROUP_ID * TILE + item * GROUP_SIZE + LOCAL_ID;
    if (i < count) sum += values[i];
  }
  BARRIER();
  ATOMIC_ADD(total, sum);
  BARRIER();
  if (LOCAL_ID == 0) totals[GROUP_ID] = total;
}

// With TOTALS_SCANNED, `totals` already holds the sum before each tile.
KERNEL scan_tiles(IN(uint) values, IN(uint) totals, OUT(uint) sums, VALUE(uint) count) {
  SHARED uint before_tile;
  if (LOCAL_ID == 0) before_tile = TOTALS_SCANNED != 0 ? totals[GROUP_ID] : 0;
  const uint first = GLOBAL_ID * ITEMS;
  uint held[ITEMS];
  uint sum = 0;
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    held[item] = sum;
    if (first + item < count) sum += values[first + item];
  }
#if !TOTALS_SCANNED
  uint earlier = 0;
  for (uint tile = LOCAL_ID; tile < GROUP_ID; tile += GROUP_SIZE)
    earlier += totals[tile];
  BARRIER();
  ATOMIC_ADD(before_tile, earlier);
#endif
  SUM_BEFORE(before, sum)
  before += before_tile;
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    if (first + item < count) sums[first + item] = before + held[item];
  }
}
