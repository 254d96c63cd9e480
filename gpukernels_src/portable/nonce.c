// A small kernel for timing compilers. Its output depends on NONCE, so a stale binary shows.
// Shape: one word per thread. Work: none is counted; the figure is the time to build and launch.

KERNEL scramble(OUT(uint) out) {
  uint word = GLOBAL_ID + 1;
  UNROLL
  for (uint step = 0; step < STEPS; step++)
    word = (word ^ (word >> 13)) * NONCE;
  out[GLOBAL_ID] = word;
}
