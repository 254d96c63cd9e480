// Peak rate of multiply-adds, in any of the formats of peak/formats.h.
//
// Each chain is a pair (x, y) in which each is added to the other, times a factor. Floats so move
// along an ellipse and neither grow nor settle; integers wrap. Where a chain ends depends on every
// operation and on their number.
// With UNCOUPLED, x and y are chains of their own, x = forward * x + back. That takes half the
// registers, and half the reads of them, which limit NVIDIA's 16-bit rate.
// Shape: CHAINS independent chains per thread hide the latency; STEPS unrolled steps per round
// hide the loop. VECTOR is REAL, or a vector of it on CPUs. Layout: state[chain][x or y][thread].
// Work: 2 x CHAINS x STEPS x rounds multiply-adds, for each number packed in each lane.

#include "portable/peak/formats.h"

#ifdef UNCOUPLED
#define MOVED(own, other, factor) MULTIPLY_ADD(own, a, b)
#else
#define MOVED(own, other, factor) MULTIPLY_ADD(other, factor, own)
#endif

KERNEL fma_chains(IN(VECTOR) start, OUT(VECTOR) end, VALUE(REAL) forward, VALUE(REAL) back,
                  VALUE(uint) threads, VALUE(uint) rounds) {
  const uint thread = GLOBAL_ID;
#if defined(UNCOUPLED) && defined(DIALECT_VULKAN)
  // NVIDIA's driver runs pairs of halves at a quarter of the rate if it sees that all threads have
  // the same two factors. No index reaches the top bit.
  const VECTOR a = forward ^ (thread >> 31), b = back ^ (thread >> 31);
#else
  const VECTOR a = (VECTOR)(forward), b = (VECTOR)(back);
#endif
  VECTOR x[CHAINS], y[CHAINS];
  UNROLL
  for (uint c = 0; c < CHAINS; c++) {
    x[c] = start[2 * c * threads + thread];
    y[c] = start[(2 * c + 1) * threads + thread];
  }
  NO_UNROLL
  for (uint left = rounds; left != 0; left--) {
    DRIVER_UNROLL
    for (uint step = 0; step < STEPS; step++) {
      UNROLL
      for (uint c = 0; c < CHAINS; c++)
        x[c] = MOVED(x[c], y[c], a);
      UNROLL
      for (uint c = 0; c < CHAINS; c++)
        y[c] = MOVED(y[c], x[c], b);
    }
  }
  UNROLL
  for (uint c = 0; c < CHAINS; c++) {
    end[2 * c * threads + thread] = x[c];
    end[(2 * c + 1) * threads + thread] = y[c];
  }
}
