// What built-in functions make of NaN, infinity and the largest number. It is not timed.
//
// One thread takes each input, as raw bits, and writes the raw bits of OPERATIONS results in the
// order of suites/probes/nan_rules.py. Input number DIVIDED holds zero and is divided by another.

#include "portable/probe/arithmetic.h"
#include "portable/probe/shading.h"

#if defined(DIALECT_VULKAN)
#include "vulkan/probe/nan.h"

#elif defined(DIALECT_OPENCL)
#if BITS == 16
#define FROM_BITS(bits) as_half((ushort)(bits))
#define TO_BITS as_ushort
#elif BITS == 32
#define FROM_BITS(bits) as_float((uint)(bits))
#define TO_BITS as_uint
#else
#define FROM_BITS as_double
#define TO_BITS as_ulong
#endif
#define FIRST_NORMALIZED(value) normalize((REAL3)(value)).x

#else
FUNCTION REAL FROM_BITS(u64 bits) {
  REAL value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
FUNCTION u64 TO_BITS(REAL value) {
  u64 bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}
#if BITS == 16
// As in CUDA's own header, a half is widened for whatever it has no instruction for.
#define ARGUMENT(x) (float)(x)
#endif
#define FIRST_NORMALIZED(x) (x * (REAL)rsqrt(ARGUMENT(x * x + x * x + x * x)))
#endif

#ifndef ARGUMENT
#define ARGUMENT(x) (x)
#endif

#define PUT(value) results[next++] = TO_BITS((REAL)(value))
#define PUT_TRUTH(truth) PUT((truth) ? NUMBER(1) : NUMBER(0))
#define NUMBER(value) ARGUMENT((REAL)(value))

KERNEL nan_table(IN(u64) inputs, OUT(u64) results, VALUE(u64) zero_bits) {
  REAL input = FROM_BITS(inputs[GLOBAL_ID]);
  if (GLOBAL_ID == DIVIDED) input = (REAL)(ARGUMENT(input) / ARGUMENT(FROM_BITS(zero_bits)));
  uint next = GLOBAL_ID * OPERATIONS;
#define X ARGUMENT(input)
  PUT(input);
  PUT(fmin(X, NUMBER(0)));
  PUT(fmin(NUMBER(0), X));
  PUT(fmax(X, NUMBER(0)));
  PUT(fmax(NUMBER(0), X));
  PUT(clamp(X, NUMBER(0), NUMBER(1)));
  PUT(clamp(X, NUMBER(-1), NUMBER(1)));
  PUT_TRUTH(isnan(X));
  PUT_TRUTH(isinf(X));
  PUT_TRUTH(X != NUMBER(0));
  PUT_TRUTH(X != X);
  PUT(step(NUMBER(0), X));
  PUT(step(X, NUMBER(0)));
  PUT(step(NUMBER(0), -X));
  PUT(step(-X, NUMBER(0)));
  PUT(sign(X));
  PUT(sign(-X));
  PUT(smoothstep(NUMBER(0), NUMBER(1), X));
  PUT(FIRST_NORMALIZED(input));
}
