// Bandwidth of device memory: read, write, copy and triad.
//
// Word i of an array is pattern(i + seed), which does not compress, and arithmetic is modulo 2^32,
// so every check is exact. `expect_sums` computes what `stream_read` must find, without memory.
// Shape: a group owns one contiguous tile, and there is no grid-stride loop, so DRAM sees one
// moving front. A thread has ITEMS accesses of 16 bytes in flight, PASSES times over.
// Work: each byte counts once each way: read 1, write 1, copy 2, triad 3.

#include "portable/word_sums.h"

#define TILE (GROUP_SIZE * ITEMS * PASSES)
#define PLACE(pass, item) (GROUP_ID * TILE + ((pass)*ITEMS + (item)) * GROUP_SIZE + LOCAL_ID)

FUNCTION uint pattern(uint word) {
  word *= 0x9E3779B1u;
  word = (word ^ (word >> 15)) * 0x85EBCA77u;
  return word ^ (word >> 13);
}

FUNCTION uint4 pattern4(uint place, uint seed) {
  const uint word = 4 * place + seed;
  return MAKE(uint4, pattern(word), pattern(word + 1), pattern(word + 2), pattern(word + 3));
}

// One word leaves each group.
#define STORE_GROUP_SUM(sums, sum) \
  GROUP_SUM(total, sum);           \
  if (LOCAL_ID == 0) sums[GROUP_ID] = total

KERNEL stream_read(IN(uint4) a, OUT(uint) sums) {
  uint4 sum = MAKE(uint4, 0, 0, 0, 0);
  for (uint pass = 0; pass < PASSES; pass++) {
    UNROLL
    for (uint item = 0; item < ITEMS; item++)
      sum = sum + LOAD16(a, PLACE(pass, item));
  }
  STORE_GROUP_SUM(sums, lane_sum(sum));
}

KERNEL stream_write(OUT(uint4) out, VALUE(uint) seed) {
  for (uint pass = 0; pass < PASSES; pass++) {
    UNROLL
    for (uint item = 0; item < ITEMS; item++) {
      STORE16(out, PLACE(pass, item), pattern4(PLACE(pass, item), seed));
    }
  }
}

KERNEL stream_copy(IN(uint4) a, OUT(uint4) out) {
  for (uint pass = 0; pass < PASSES; pass++) {
    uint4 held[ITEMS];
    UNROLL
    for (uint item = 0; item < ITEMS; item++)
      held[item] = LOAD16(a, PLACE(pass, item));
    UNROLL
    for (uint item = 0; item < ITEMS; item++)
      STORE16(out, PLACE(pass, item), held[item]);
  }
}

KERNEL stream_triad(IN(uint4) a, IN(uint4) b, OUT(uint4) out, VALUE(uint) scale) {
  for (uint pass = 0; pass < PASSES; pass++) {
    uint4 held[ITEMS];
    UNROLL
    for (uint item = 0; item < ITEMS; item++) {
      held[item] = LOAD16(a, PLACE(pass, item)) + scale * LOAD16(b, PLACE(pass, item));
    }
    UNROLL
    for (uint item = 0; item < ITEMS; item++)
      STORE16(out, PLACE(pass, item), held[item]);
  }
}

KERNEL expect_sums(OUT(uint) sums, VALUE(uint) seed_a, VALUE(uint) seed_b, VALUE(uint) scale) {
  uint sum = 0;
  for (uint place = GROUP_ID * TILE + LOCAL_ID; place < (GROUP_ID + 1) * TILE;
       place += GROUP_SIZE) {
    sum += lane_sum(pattern4(place, seed_a)) + scale * lane_sum(pattern4(place, seed_b));
  }
  STORE_GROUP_SUM(sums, sum);
}
