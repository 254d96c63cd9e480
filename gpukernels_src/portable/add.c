// out = a + b, element by element.
// Shape: a thread takes ITEMS elements, GROUP_SIZE apart, and loads them all before it stores.
// Work: 3 x count elements move.

KERNEL add(IN(REAL) a, IN(REAL) b, OUT(REAL) out, VALUE(u64) count) {
  const u64 first = (u64)GROUP_ID * (GROUP_SIZE * ITEMS) + LOCAL_ID;
  REAL sums[ITEMS];
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const u64 i = first + item * GROUP_SIZE;
    if (i < count) sums[item] = a[i] + b[i];
  }
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const u64 i = first + item * GROUP_SIZE;
    if (i < count) out[i] = sums[item];
  }
}
