// Verlet lists from sorted atoms. A list that does not fit keeps its true length, by which the
// force kernel knows to search the cells for that atom instead.
// Shape: threads stride over the atoms. Candidates are tested into a bit mask without a branch,
// and neighbours are gathered in registers, to be stored four at a time.
// Work: about three candidates are tested for each neighbour.

#include "portable/nbody/space.h"
#include "portable/nbody/grid.h"
#include "portable/nbody/lists.h"

STRUCT(Visitor) {
  Space space;
  CONST_POINTER(REAL4) positions;
  POINTER(uint4) blocks;
  uint room;
  REAL4 atom;
  uint self;
  uint length;
  uint4 block;
};

FUNCTION Visitor append(Visitor list, uint j) {
  list.block = MAKE(uint4, list.block.y, list.block.z, list.block.w, j);
  list.length++;
  if (list.length % 4 == 0 && list.length <= list.room)
    STORE16(list.blocks, (list.length / 4 - 1) * BLOCK_STRIDE, list.block);
  return list;
}

// Reads up to BATCH atoms past `last`; the array is padded for that.
FUNCTION Visitor visit(Visitor list, uint first, uint last) {
  const REAL reach_squared = list.space.reach * list.space.reach;
  NO_UNROLL
  for (; first < last; first += 32) {
    const uint candidates = min(last - first, 32u);
    CONST_POINTER(REAL4) others = list.positions + first;
    uint near = 0;
    NO_UNROLL
    for (uint done = 0; done < candidates; done += BATCH) {
      uint bits = 0;
      UNROLL
      for (uint b = 0; b < BATCH; b++) {
        const REAL4 other = LOAD16(others + done, b);
        if (separation(list.space, list.atom, other).w < reach_squared) bits |= 1u << b;
      }
      near |= bits << done;
    }
    near &= 0xFFFFFFFFu >> (32 - candidates);
    if (list.self - first < 32) near &= ~(1u << (list.self - first));
    NO_UNROLL
    for (; near != 0; near &= near - 1)
      list = append(list, first + LOWEST_BIT(near));
  }
  return list;
}

#include "portable/nbody/walk.h"

KERNEL build_lists(IN(Space) spaces, OUT(uint) status, IN(uint) starts, IN(REAL4) positions,
                   OUT(uint4) blocks, OUT(uint) lengths, VALUE(uint) capacity, VALUE(uint) count,
                   VALUE(uint) threads) {
  if (status[STALE] == 0) return;
  NO_UNROLL
  for (uint i = GLOBAL_ID; i < count; i += threads) {
    Visitor list;
    list.space = spaces[0];
    list.positions = positions;
    list.blocks = blocks + first_block(i, capacity);
    list.room = 4 * capacity;
    list.atom = LOAD16(positions, i);
    list.self = i;
    list.length = 0;
    list.block = MAKE(uint4, 0, 0, 0, 0);
    list = walk(list.space, starts, list.atom, list);
    lengths[i] = list.length;
    if (list.length > list.room) ATOMIC_MAX(status[LONGEST_LIST], list.length);
    while (list.length % 4 != 0)
      list = append(list, count);
  }
  report_cut_loops(status);
}
