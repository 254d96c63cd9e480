// Brings a square of SIDE lines and terms into shared memory, reading along whichever of the two is
// adjacent. Beyond the operand it holds zeros.
#include "portable/matmul/operand.h"

#define SIDE 64
#define PITCH (SIDE + 1)
#define READS (SIDE * SIDE / GROUP_SIZE)
#define SWEEP (GROUP_SIZE / SIDE)

#define READ_FROM(operand, along, pitch, lines, top, left)               \
  {                                                                      \
    const uint line = along ? LOCAL_ID / SIDE : LOCAL_ID % SIDE;         \
    const uint term = along ? LOCAL_ID % SIDE : LOCAL_ID / SIDE;         \
    const uint down = along ? SWEEP : 0, across = SWEEP - down;          \
    const u64 start = offset_of(along, pitch, top + line, left + term);  \
    REAL values[READS];                                                  \
    UNROLL                                                               \
    for (uint i = 0; i < READS; i++) {                                   \
      values[i] = 0;                                                     \
      if (top + line + i * down < lines && left + term + i * across < k) \
        values[i] = element(operand, start + (u64)(i * SWEEP) * pitch);  \
    }                                                                    \
    UNROLL                                                               \
    for (uint i = 0; i < READS; i++) {                                   \
      square[(line + i * down) * PITCH + term + i * across] = values[i]; \
    }                                                                    \
  }

// Lines are numbered through both operands, and B's begin at `b_top`.
#define READ_SQUARE(top, left, b_top)                           \
  if (top < b_top) {                                            \
    READ_FROM(a, (A_ALONG != 0), a_pitch, m, top, left)         \
  } else {                                                      \
    READ_FROM(b, (B_ALONG != 0), b_pitch, n, top - b_top, left) \
  }                                                             \
  BARRIER();
