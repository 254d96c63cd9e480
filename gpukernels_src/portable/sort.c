// One pass of a stable radix sort of uint keys with uint values, by the 8 bits at `shift`.
// Shape: a group has one thread per digit and owns a tile. `count_digits` lays its counts out
// digit by digit, so that their prefix sums are where each tile's share of each digit goes.
// Work: a pass reads the keys twice and the values once, and writes both once.

#include "portable/bits.h"
#include "portable/group_scan.h"

#define DIGITS GROUP_SIZE
#define TILE (GROUP_SIZE * ITEMS)
#define DIGIT(key) (((key) >> shift) % DIGITS)
// A team is as many threads as a mask has bits. It need not be a subgroup.
#define TEAM 32
#define TEAMS (GROUP_SIZE / TEAM)
#if ITEMS != TEAMS
#error The words for each team and digit also hold the tile, so they must be as many.
#endif

KERNEL count_digits(IN(uint) keys, OUT(uint) counts, VALUE(uint) count, VALUE(uint) tiles,
                    VALUE(uint) shift) {
  SHARED uint tally[DIGITS];
  tally[LOCAL_ID] = 0;
  BARRIER();
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const uint i = GROUP_ID * TILE + item * GROUP_SIZE + LOCAL_ID;
    if (i < count) ATOMIC_ADD(tally[DIGIT(keys[i])], 1);
  }
  BARRIER();
  counts[LOCAL_ID * tiles + GROUP_ID] = tally[LOCAL_ID];
}

// With `numbering`, a key's value is its position, and `values` is not read.
KERNEL scatter(IN(uint) keys, IN(uint) values, IN(uint) starts, OUT(uint) moved_keys,
               OUT(uint) moved_values, VALUE(uint) count, VALUE(uint) tiles, VALUE(uint) shift,
               VALUE(uint) numbering) {
  SHARED uint holders[TEAMS * DIGITS];
  SHARED uint seen[TEAMS * DIGITS];
  const uint team = LOCAL_ID / TEAM, member = LOCAL_ID % TEAM;
  const uint first = GROUP_ID * TILE + team * (TEAM * ITEMS) + member;
  uint held[ITEMS], carried[ITEMS], rank[ITEMS];
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const uint i = first + item * TEAM;
    // Padding has the last digit and comes last, so it takes no key's place.
    held[item] = 0xFFFFFFFFu;
    carried[item] = i;
    if (i < count) held[item] = keys[i];
    if (i < count && numbering == 0) carried[item] = values[i];
  }
  const uint start = starts[LOCAL_ID * tiles + GROUP_ID];
  UNROLL
  for (uint other = 0; other < TEAMS; other++) {
    holders[other * DIGITS + LOCAL_ID] = 0;
    seen[other * DIGITS + LOCAL_ID] = 0;
  }

  // Members that hold the same digit find each other in a mask, and rank by their bit in it.
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const uint slot = team * DIGITS + DIGIT(held[item]);
    BARRIER();
    ATOMIC_ADD(holders[slot], 1u << member);
    BARRIER();
    const uint peers = holders[slot];
    rank[item] = seen[slot] + COUNT_ONES(peers & ((1u << member) - 1));
    BARRIER();
    if (peers >> member == 1) {
      holders[slot] = 0;
      seen[slot] = rank[item] + 1;
    }
  }
  BARRIER();
  uint total = 0;
  UNROLL
  for (uint other = 0; other < TEAMS; other++)
    total += seen[other * DIGITS + LOCAL_ID];
  SUM_BEFORE(place, total)
  SHARED uint to_output[DIGITS];
  to_output[LOCAL_ID] = start - place;
  UNROLL
  for (uint other = 0; other < TEAMS; other++) {
    const uint share = seen[other * DIGITS + LOCAL_ID];
    seen[other * DIGITS + LOCAL_ID] = place;
    place += share;
  }
  BARRIER();

  // The tile is sorted in shared memory first, so that neighbouring threads store neighbours.
  UNROLL
  for (uint item = 0; item < ITEMS; item++)
    rank[item] += seen[team * DIGITS + DIGIT(held[item])];
  BARRIER();
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    holders[rank[item]] = held[item];
    seen[rank[item]] = carried[item];
  }
  BARRIER();
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const uint i = item * GROUP_SIZE + LOCAL_ID, key = holders[i];
    if (GROUP_ID * TILE + i < count) {
      moved_keys[to_output[DIGIT(key)] + i] = key;
      moved_values[to_output[DIGIT(key)] + i] = seen[i];
    }
  }
}
