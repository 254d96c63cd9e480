// Peak rate of fused multiply-adds.
//
// Each chain is a point (x, y) that two FMAs move along an ellipse. So it neither grows nor
// settles, and where it ends depends on every operation and on their number.
// Shape: CHAINS independent chains per thread hide the latency; STEPS unrolled steps per round
// hide the loop. VECTOR is REAL, or a vector of it on CPUs. Layout: state[chain][x or y][thread].
// Work: 2 FMAs x CHAINS x STEPS x rounds, for each lane of each thread.

KERNEL fma_chains(IN(VECTOR) start, OUT(VECTOR) end, VALUE(REAL) forward, VALUE(REAL) back,
                  VALUE(uint) threads, VALUE(uint) rounds) {
  const uint thread = GLOBAL_ID;
  const VECTOR a = (VECTOR)(forward), b = (VECTOR)(back);
  VECTOR x[CHAINS], y[CHAINS];
  UNROLL
  for (uint c = 0; c < CHAINS; c++) {
    x[c] = start[2 * c * threads + thread];
    y[c] = start[(2 * c + 1) * threads + thread];
  }
  NO_UNROLL
  for (uint left = rounds; left != 0; left--) {
    UNROLL
    for (uint step = 0; step < STEPS; step++) {
      UNROLL
      for (uint c = 0; c < CHAINS; c++)
        x[c] = FMA(y[c], a, x[c]);
      UNROLL
      for (uint c = 0; c < CHAINS; c++)
        y[c] = FMA(x[c], b, y[c]);
    }
  }
  UNROLL
  for (uint c = 0; c < CHAINS; c++) {
    end[2 * c * threads + thread] = x[c];
    end[(2 * c + 1) * threads + thread] = y[c];
  }
}
