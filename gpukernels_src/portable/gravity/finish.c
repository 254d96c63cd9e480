// Sums partial[slice][value] over the slices, and scales each value by its component's factor.
// LANES threads share a value: one where the slices are few, or else the whole group.
#include "portable/gravity/face.h"

KERNEL finish(IN(REAL) partial, IN(REAL) factors, OUT(REAL) field, VALUE(uint) slices,
              VALUE(uint) values) {
  const uint value = GLOBAL_ID / LANES, lane = LOCAL_ID % LANES;
  REAL sum = ZERO;
  if (value < values) {
    for (uint slice = lane; slice < slices; slice += LANES)
      sum += partial[slice * values + value];
  }
#if LANES > 1
  SHARED REAL totals[LANES];
  totals[lane] = sum;
  for (uint width = LANES / 2; width > 0; width /= 2) {
    BARRIER();
    if (lane < width) totals[lane] += totals[lane + width];
  }
  if (lane == 0) sum = totals[0];
#endif
  if (value < values && lane == 0) field[value] = sum * factors[value % COMPONENTS];
}
