// Bandwidth of whichever level holds a working set: the set is read round and round.
//
// Shape: the set is `tiles` tiles of TILE accesses of 16 bytes. A team of TEAM threads reads one
// tile in a pass, and a group makes `passes` passes over consecutive tiles. Groups are short and
// start in order, so the device reads at one moving front and a byte comes up again only after the
// whole set. Groups that each circled the set would bunch up and feed on each other's misses.
// Work: groups x passes x TEAMS tiles from tile `first` on. All of it adds to the SLOTS totals.

#include "portable/word_sums.h"

#define TEAMS (GROUP_SIZE / TEAM)

KERNEL reread(IN(uint4) set, OUT(uint) totals, VALUE(uint) tiles, VALUE(uint) first,
              VALUE(uint) passes) {
  const uint end = tiles * TILE, advance = TEAMS % tiles * TILE;
  const uint tile = (first + GROUP_ID * passes * TEAMS + LOCAL_ID / TEAM) % tiles;
  uint place = tile * TILE + LOCAL_ID % TEAM;
  // A CPU needs several sums to keep up with its loads.
  uint4 sums[SUMS];
  UNROLL
  for (uint i = 0; i < SUMS; i++)
    sums[i] = MAKE(uint4, 0, 0, 0, 0);
  for (uint pass = 0; pass < passes; pass++) {
    UNROLL
    for (uint item = 0; item < TILE / TEAM; item++)
      sums[item % SUMS] = sums[item % SUMS] + LOAD16(set + place, item * TEAM);
    place += advance;
    if (place >= end) place -= end;
  }
  uint sum = 0;
  UNROLL
  for (uint i = 0; i < SUMS; i++)
    sum += lane_sum(sums[i]);
  GROUP_SUM(total, sum);
  if (LOCAL_ID == 0) ATOMIC_ADD(totals[GROUP_ID % SLOTS], total);
}
