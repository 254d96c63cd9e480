// Bandwidth of shared memory, with neighbouring threads `stride` elements apart.
//
// Shape: an element is LANES words. In a round a thread loads LOADS elements, ROW apart, at
// constant offsets from one place, so nearly every instruction is a load or its add. The place
// moves by `advance` within WINDOW elements; only the host knows how, so no load can be hoisted.
// Work: LOADS elements per thread and round. Each thread stores the sum of all its words.

#include "portable/word_sums.h"

#define ELEMENTS (WINDOW + LOADS * ROW)

#if LANES == 4
#define ELEMENT uint4
#define WORD_SUM(element) lane_sum(element)
#else
#define ELEMENT uint
#define WORD_SUM(element) (element)
#endif

KERNEL shared_read(IN(ELEMENT) values, OUT(uint) sums, VALUE(uint) stride, VALUE(uint) advance,
                   VALUE(uint) rounds) {
  SHARED ELEMENT held[ELEMENTS];
  for (uint i = LOCAL_ID; i < ELEMENTS; i += GROUP_SIZE)
    held[i] = values[i];
  BARRIER();
  uint sum = 0, place = LOCAL_ID * stride % WINDOW;
  for (uint round = 0; round < rounds; round++) {
    UNROLL
    for (uint load = 0; load < LOADS; load++)
      sum += WORD_SUM(held[place + load * ROW]);
    place = (place + advance) % WINDOW;
  }
  sums[GLOBAL_ID] = sum;
}
