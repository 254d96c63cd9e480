// The cost of one operation, among adds whose own time is measured without it.
//
// Four values walk STEPS - 1 exact steps forward and one back, so each round repeats the first,
// though the compiler cannot know. After each step the operation's results join four sums.
// `operation` is uniform and chooses a loop, so that one binary serves them all.
// Work: STEPS x rounds for each thread; times 4 if the operation takes scalars, not vectors.

#include "portable/bits.h"
#include "portable/probe/arithmetic.h"
#include "portable/probe/shading.h"

#define ROUNDS(label, unrolled, body)                                                 \
  case label:                                                                         \
    NO_UNROLL                                                                         \
    for (uint left = rounds * (STEPS / unrolled); left != 0; left--) {                \
      const bool ends_round = left % (STEPS / unrolled) == 1 % (STEPS / unrolled);    \
      UNROLL                                                                          \
      for (uint turn = 0; turn < unrolled; turn++) {                                  \
        UNROLL                                                                        \
        for (uint i = 0; i < 4; i++)                                                  \
          v[i] = strict_add(v[i], ends_round && turn == unrolled - 1 ? back : forth); \
        body                                                                          \
      }                                                                               \
    }                                                                                 \
    break;

#define EACH(statement)                                           \
  UNROLL                                                          \
  for (uint i = 0; i < 4; i++) {                                  \
    const float x = v[i], y = v[(i + 1) % 4], z = v[(i + 2) % 4]; \
    const uint m = AS_UINT(x), n = AS_UINT(y);                    \
    statement;                                                    \
  }

#define KEEP(i, value) sums[i] = strict_add(sums[i], value)
#define REAL_BY(unrolled, label, value) \
  ROUNDS(label, unrolled, EACH(const float found = value; KEEP(i, found)))
#define REAL(name, value) REAL_BY(STEPS, OPERATION_##name, value)
// These can be hundreds of instructions long. Unrolled, they take seconds to compile.
#define LONG(name, value) REAL_BY(1, OPERATION_##name, value)
#define INTEGER(name, value) ROUNDS(OPERATION_##name, STEPS, EACH(counts[i] += value))
#define VECTOR(name, T, value, a, b, c, d)                                                 \
  ROUNDS(OPERATION_##name, STEPS, const float4 all = MAKE(float4, v[0], v[1], v[2], v[3]); \
         const T r = value; KEEP(0, a); KEEP(1, b); KEEP(2, c); KEEP(3, d);)

KERNEL costs(IN(float) starts, OUT(float) real_sums, OUT(uint) integer_sums, VALUE(float) forth,
             VALUE(float) back, VALUE(float) low, VALUE(float) high, VALUE(uint) distance,
             VALUE(uint) operation, VALUE(uint) rounds) {
  const uint thread = GLOBAL_ID;
  float v[4], sums[4];
  uint counts[4];
  UNROLL
  for (uint i = 0; i < 4; i++) {
    v[i] = starts[thread % STARTS * 4 + i];
    sums[i] = 0;
    counts[i] = 0;
  }
  switch (operation) {
    REAL(BASELINE, x)
    REAL(MULTIPLY, strict_multiply(x, y))
    REAL(FMA, FMA(x, y, z))
    REAL(DIVIDE, x / y)
    LONG(MODULO, fmod(x, y))
    REAL(FLOOR, floor(x))
    REAL(ROUND, round(x))
    REAL(MIN, fmin(x, y))
    REAL(MAX, fmax(x, y))
    REAL(CLAMP, clamp(x, low, high))
    REAL(STEP, step(y, x))
    REAL(SMOOTHSTEP, smoothstep(low, high, x))
    REAL(MIX, mix(x, y, low))
    REAL(SQRT, sqrt(x))
    REAL(RSQRT, RSQRT(x))
    REAL(EXP, exp(x))
    LONG(LOG, log(x))
    LONG(POW, pow(x, y))
    LONG(SIN, sin(x))
    LONG(COS, cos(x))
    LONG(TAN, tan(x))
    LONG(ATAN, atan(x))
    REAL(TO_FLOAT, (float)m)
    VECTOR(DOT, float, dot(all, MAKE(float4, low, high, forth, back)), r, r, r, r)
    VECTOR(LENGTH, float, length(all), r, r, r, r)
    VECTOR(NORMALIZE, float4, normalize(all), r.x, r.y, r.z, r.w)
    VECTOR(CROSS, float3, cross(MAKE(float3, v[0], v[1], v[2]), MAKE(float3, v[1], v[2], v[3])),
           r.x, r.y, r.z, all.w)
    INTEGER(INTEGER_BASELINE, m)
    INTEGER(INTEGER_DIVIDE, m / n)
    INTEGER(INTEGER_MODULO, m % n)
    INTEGER(SHIFT, m >> distance)
    INTEGER(BIT_COUNT, COUNT_ONES(m))
    INTEGER(LEADING_ZEROS, LEADING_ZEROS(m))
    INTEGER(TO_INTEGER, (uint)x)
  }
  real_sums[thread] = sums[0] + sums[1] + sums[2] + sums[3];
  integer_sums[thread] = counts[0] + counts[1] + counts[2] + counts[3];
}
