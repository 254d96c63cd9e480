// out = a + b, element by element.
// Shape: a thread takes ITEMS elements, GROUP_SIZE apart, and loads them all before it stores.
// Work: 3 x count elements move.

#ifdef DIALECT_VULKAN
#include "vulkan/subnormal_sum.h"
#define SUM(a, b) subnormal_sum(a, b)
#else
#define SUM(a, b) ((a) + (b))
#endif

KERNEL add(IN(REAL) a, IN(REAL) b, OUT(REAL) out, VALUE(u64) count) {
  const u64 first = (u64)GROUP_ID * (GROUP_SIZE * ITEMS) + LOCAL_ID;
  REAL sums[ITEMS];
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const u64 i = first + item * GROUP_SIZE;
    if (i < count) sums[item] = SUM(a[i], b[i]);
  }
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const u64 i = first + item * GROUP_SIZE;
    if (i < count) out[i] = sums[item];
  }
}

#ifdef VECTOR
// The same for arrays that begin on 16 bytes: a thread takes one VECTOR of LANES elements.
KERNEL add_wide(IN(REAL) a, IN(REAL) b, OUT(REAL) out, VALUE(u64) count) {
  const u64 i = (u64)GROUP_ID * GROUP_SIZE + LOCAL_ID;
  if ((i + 1) * LANES <= count) {
    VECTOR sum = LOAD16((CONST_POINTER(VECTOR))a, i);
    const VECTOR other = LOAD16((CONST_POINTER(VECTOR))b, i);
    sum.x = SUM(sum.x, other.x);
    sum.y = SUM(sum.y, other.y);
#if LANES == 4
    sum.z = SUM(sum.z, other.z);
    sum.w = SUM(sum.w, other.w);
#endif
    STORE16((POINTER(VECTOR))out, i, sum);
  } else {
    for (u64 rest = i * LANES; rest < count; rest++)
      out[rest] = SUM(a[rest], b[rest]);
  }
}
#endif
