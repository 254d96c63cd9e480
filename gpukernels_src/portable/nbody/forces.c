// Lennard-Jones forces within a cutoff, from Verlet lists or from the cells.
// Shape: one thread an atom, in the order of the cells, so a group's neighbours share the cache.
// Each pair is computed from both ends, which is cheaper than atomic sums and repeats exactly.
// Work: one step of `count` atoms.

#include "portable/nbody/space.h"
#include "portable/nbody/grid.h"
#include "portable/nbody/lists.h"
#include "portable/nbody/pair.h"

STRUCT(Visitor) {
  Space space;
  CONST_POINTER(REAL4) positions;
  REAL4 atom;
  uint self;
  REAL4 sum;
};

FUNCTION Visitor visit(Visitor own, uint first, uint last) {
  for (uint j = first; j < last; j++) {
    const REAL4 other = LOAD16(own.positions, j);
    own.sum = plus_action(own.sum, pair_term(own.space, own.atom, other, j != own.self));
  }
  return own;
}

#include "portable/nbody/walk.h"

FUNCTION REAL4 sum_over_list(Visitor own, CONST_POINTER(uint4) blocks, uint length) {
  uint4 next = LOAD16(blocks, 0);
  NO_UNROLL
  for (uint done = 0; done < length; done += 4) {
    const REAL4 a = LOAD16(own.positions, next.x), b = LOAD16(own.positions, next.y),
                c = LOAD16(own.positions, next.z), d = LOAD16(own.positions, next.w);
    blocks = blocks + BLOCK_STRIDE;
    if (done + 4 < length) next = LOAD16(blocks, 0);
    own.sum = plus_action(own.sum, pair_term(own.space, own.atom, a, true));
    own.sum = plus_action(own.sum, pair_term(own.space, own.atom, b, true));
    own.sum = plus_action(own.sum, pair_term(own.space, own.atom, c, true));
    own.sum = plus_action(own.sum, pair_term(own.space, own.atom, d, true));
  }
  return own.sum;
}

// No other thread of the force kernel reads these words, so one of them can prepare the next step.
FUNCTION void close_step(POINTER(uint) status, uint rebuild_every) {
  const bool rebuilt = LISTS == 0 || status[STALE] != 0;
  const uint age = rebuilt ? 1 : status[AGE] + 1;
  if (rebuilt) status[REBUILDS] += 1;
  status[AGE] = age;
  status[STALE] = age == rebuild_every ? 1 : 0;
}

KERNEL near_forces(IN(Space) spaces, OUT(uint) status, IN(uint) starts, IN(REAL4) positions,
                   IN(REAL4) anchors, OUT(REAL4) totals, IN(uint4) blocks, IN(uint) lengths,
                   VALUE(uint) capacity, VALUE(uint) count) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  Visitor own;
  own.space = spaces[0];
  own.positions = positions;
  own.atom = LOAD16(positions, i);
  own.self = i;
  own.sum = ZERO;
#if LISTS
  const uint length = lengths[i];
  if (length <= 4 * capacity) {
    own.sum = sum_over_list(own, blocks + first_block(i, capacity), length);
  } else {
    // The cells are as old as the lists, so the search starts from where the atom was then.
    own = walk(own.space, starts, LOAD16(anchors, i), own);
  }
#else
  own = walk(own.space, starts, own.atom, own);
#endif
  STORE16(totals, i, finished(own.sum));
  report_cut_loops(status);
  if (ENERGY == 0 && i == 0) close_step(status, own.space.rebuild_every);
}
