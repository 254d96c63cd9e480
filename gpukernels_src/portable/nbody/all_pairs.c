// Lennard-Jones forces between all atoms, each pair computed once for both of its ends.
//
// Shape: a group takes one pair of tiles of GROUP_SIZE x ITEMS atoms, `diagonal` tiles apart. A
// thread keeps ITEMS atoms of the first in registers. The second passes through shared memory,
// where threads take turns at its atoms, BATCH each, so no sum needs an atomic and the result is
// the same on every run. Each diagonal of a launch writes two rows of partial sums.
// Work: count x (count - 1) ordered pairs over all diagonals, at 17 instructions for two.

#include "portable/nbody/space.h"
#include "portable/nbody/pair.h"

#define TILE (GROUP_SIZE * ITEMS)

KERNEL tile_pairs(IN(Space) spaces, IN(REAL4) positions, OUT(REAL4) partial, VALUE(uint) count,
                  VALUE(uint) tiles, VALUE(uint) first_diagonal) {
  SHARED REAL4 others[GROUP_SIZE * BATCH];
  SHARED REAL4 reactions[GROUP_SIZE * BATCH];
  const Space space = spaces[0];
  const uint row = GROUP_ID / tiles, diagonal = first_diagonal + row;
  const uint own_tile = GROUP_ID % tiles, other_tile = (own_tile + diagonal) % tiles;
  // With an even number of tiles, the last diagonal meets each of its pairs twice.
  const uint turns = 2 * diagonal == tiles && own_tile > other_tile ? 0 : GROUP_SIZE;

  REAL4 atoms[ITEMS], sums[ITEMS];
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    atoms[item] = LOAD16(positions, min(own_tile * TILE + item * GROUP_SIZE + LOCAL_ID, count));
    sums[item] = ZERO;
  }

  NO_UNROLL
  for (uint part = 0; part < TILE; part += GROUP_SIZE * BATCH) {
    UNROLL
    for (uint b = 0; b < BATCH; b++) {
      const uint slot = b * GROUP_SIZE + LOCAL_ID;
      others[slot] = LOAD16(positions, min(other_tile * TILE + part + slot, count));
      reactions[slot] = ZERO;
    }
    BARRIER();
    NO_UNROLL
    for (uint turn = 0; turn < turns; turn++) {
      const uint lane = (LOCAL_ID + turn) % GROUP_SIZE;
      if (diagonal == 0) {
        // A tile meets itself in both orders, so reactions are not needed, and an atom is skipped.
        NO_UNROLL
        for (uint slot = lane; slot < GROUP_SIZE * BATCH; slot += GROUP_SIZE) {
          const REAL4 other = others[slot];
          UNROLL
          for (uint item = 0; item < ITEMS; item++) {
            const bool distinct = part + slot != item * GROUP_SIZE + LOCAL_ID;
            sums[item] = plus_action(sums[item], pair_term(space, atoms[item], other, distinct));
          }
        }
      } else {
        UNROLL
        for (uint b = 0; b < BATCH; b++) {
          const REAL4 other = others[b * GROUP_SIZE + lane];
          REAL4 reaction = reactions[b * GROUP_SIZE + lane];
          UNROLL
          for (uint item = 0; item < ITEMS; item++) {
            const REAL4 term = pair_term(space, atoms[item], other, true);
            sums[item] = plus_action(sums[item], term);
            reaction = plus_reaction(reaction, term);
          }
          reactions[b * GROUP_SIZE + lane] = reaction;
        }
      }
      BARRIER();
    }
    UNROLL
    for (uint b = 0; b < BATCH; b++) {
      const uint slot = b * GROUP_SIZE + LOCAL_ID;
      STORE16(partial, (2 * row * tiles + other_tile) * TILE + part + slot, reactions[slot]);
    }
  }

  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const uint first = ((2 * row + 1) * tiles + own_tile) * TILE;
    STORE16(partial, first + item * GROUP_SIZE + LOCAL_ID, sums[item]);
  }
}

KERNEL add_rows(IN(REAL4) partial, OUT(REAL4) totals, VALUE(uint) count, VALUE(uint) tiles,
                VALUE(uint) first_diagonal, VALUE(uint) diagonals) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  REAL4 sum = ZERO;
  for (uint row = 0; row < 2 * diagonals; row++)
    sum = plus_term(sum, LOAD16(partial, row * tiles * TILE + i), 1);
  sum = finished(sum);
  if (first_diagonal != 0) sum = plus_term(sum, LOAD16(totals, i), 1);
  STORE16(totals, i, sum);
}
