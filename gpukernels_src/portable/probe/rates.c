// Issue rates of single instructions, and of float and integer streams side by side.
//
// A round is LENGTH instructions on CHAINS chains, or on one. Steps alternate between two
// operands, and the last is an FMA that leaves the chain exactly 1 above where the round began. All
// values are small integers, so even fp16 is exact. Integer steps alternate between add and xor.
// `mode` is uniform and chooses a loop, so that one binary serves them all.
// Work: LENGTH x rounds for each stream and thread; at 2:1 the integer stream has half of that.

#include "portable/probe/arithmetic.h"

#if PACKED
#define PAIR(low, high) MAKE(half2, (half)(low), (half)(high))
#if defined(DIALECT_OPENCL)
#define TOTAL(v) ((float)v.x + (float)v.y)
#else
#define TOTAL(v) ((float)v[0] + (float)v[1])
#endif
#else
#define PAIR(low, high) ((REAL)(low))
#define TOTAL(v) ((float)v)
#endif

#if BITS == 32
#define INTEGER uint
#elif defined(DIALECT_VULKAN)
#define INTEGER uint16_t
#else
#define INTEGER unsigned short
#endif

// With one operand, an instruction never waits for the register file.
#define ADD(v, k) strict_add(v, k)
#define MULTIPLY(v, k) strict_multiply(v, k)
#define MULTIPLY_THEN_ADD(v, k) (v * k + k)
#define FUSED(v, k) FMA(v, k, k)

#define REAL_STEP(chains, operation) \
  x[c] = step == LENGTH / chains - 1 ? FMA(x[c], k[2], k[3]) : operation(x[c], k[step % 2])
#define INTEGER_STEP(turn) n[c] = (turn) % 2 == 0 ? n[c] + stride : n[c] ^ flip

#define ROUNDS(chains, body)                              \
  NO_UNROLL                                               \
  for (uint left = rounds; left != 0; left--) {           \
    UNROLL                                                \
    for (uint step = 0; step < LENGTH / chains; step++) { \
      UNROLL                                              \
      for (uint c = 0; c < chains; c++) {                 \
        body;                                             \
      }                                                   \
    }                                                     \
  }

#define RATE(name, operation)                    \
  case MODE_##name:                              \
    ROUNDS(CHAINS, REAL_STEP(CHAINS, operation)) \
    break;                                       \
  case MODE_##name##_ONE_CHAIN:                  \
    ROUNDS(1, REAL_STEP(1, operation))           \
    break;

KERNEL rates(IN(float) starts, IN(float) operands, OUT(float) real_sums, OUT(uint) integer_sums,
             VALUE(uint) integer_stride, VALUE(uint) integer_flip, VALUE(uint) mode,
             VALUE(uint) rounds) {
  const uint thread = GLOBAL_ID;
  const INTEGER stride = (INTEGER)integer_stride, flip = (INTEGER)integer_flip;
  REAL k[4], x[CHAINS];
  INTEGER n[CHAINS];
  UNROLL
  for (uint i = 0; i < 4; i++)
    k[i] = PAIR(operands[i], operands[i]);
  UNROLL
  for (uint c = 0; c < CHAINS; c++) {
    x[c] = PAIR(starts[thread] + c, starts[thread] + c + CHAINS);
    n[c] = (INTEGER)(thread + 2 * c);
  }
  switch (mode) {
    RATE(ADD, ADD)
    RATE(MULTIPLY, MULTIPLY)
    RATE(MAD, MULTIPLY_THEN_ADD)
    RATE(FMA, FUSED)
#if !PACKED
    case MODE_INTEGER:
      ROUNDS(CHAINS, INTEGER_STEP(step))
      break;
    case MODE_1TO1:
      ROUNDS(CHAINS, REAL_STEP(CHAINS, FUSED); INTEGER_STEP(step))
      break;
    case MODE_2TO1:
      ROUNDS(CHAINS, REAL_STEP(CHAINS, FUSED); if (step % 2 == 0) INTEGER_STEP(step / 2))
      break;
    case MODE_SERIES:
      ROUNDS(CHAINS, REAL_STEP(CHAINS, FUSED))
      // Otherwise the subgroups drift apart, and one's integers run beside another's floats.
      BARRIER();
      ROUNDS(CHAINS, INTEGER_STEP(step))
      break;
#endif
  }
  float real_sum = 0;
  uint integer_sum = 0;
  UNROLL
  for (uint c = 0; c < CHAINS; c++) {
    real_sum += TOTAL(x[c]);
    integer_sum += n[c];
  }
  real_sums[thread] = real_sum;
  integer_sums[thread] = integer_sum;
}
