// The lowest exponent field among the nonzero numbers of an array, which are WIDTH bits each.
// Shape: a thread takes ITEMS numbers, GROUP_SIZE apart.
// Work: not counted, but inside the product's time.

FUNCTION u64 magnitude(uint* words, u64 i) {
#if WIDTH == 64
  return ((u64)words[2 * i + 1] << 32 | words[2 * i]) << 1;
#elif WIDTH == 32
  return (u64)words[i] << 33;
#else
  return (u64)(words[i / 2] >> (uint)i % 2 * 16) << 49;
#endif
}

KERNEL find_lowest(OUT(uint) found, VALUE(uint) slot, IN(uint) words, VALUE(u64) count) {
  uint lowest = ~0u;
  UNROLL
  for (uint item = 0; item < ITEMS; item++) {
    const u64 i = ((u64)GROUP_ID * ITEMS + item) * GROUP_SIZE + LOCAL_ID;
    const u64 bits = magnitude(words, min(i, count - 1));
    if (bits != 0) lowest = min(lowest, (uint)(bits >> (64 - EXPONENT_BITS)));
  }
  if (lowest < found[slot]) ATOMIC_MIN(found[slot], lowest);
}
