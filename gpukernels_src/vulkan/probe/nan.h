// The instructions of GLSL.std.450 themselves, since Slang's own functions of these names wrap or
// replace some of them. With RELAXED, each may work in lower precision.

// clang-format off
#if RELAXED
#define PRECISION OpDecorate %found RelaxedPrecision;
#else
#define PRECISION
#endif

#define EXTENDED(T, instruction)                          \
  return spirv_asm {                                      \
    %found:$$T = OpExtInst glsl450 instruction;           \
    PRECISION                                             \
    result:$$T = OpCopyObject %found                      \
  }
// clang-format on

#undef fmin
#undef fmax
#define clamp glsl_clamp
#define step glsl_step
#define sign glsl_sign
#define smoothstep glsl_smoothstep
REAL fmin(REAL a, REAL b) {
  EXTENDED(REAL, FMin $a $b);
}
REAL fmax(REAL a, REAL b) {
  EXTENDED(REAL, FMax $a $b);
}
REAL clamp(REAL x, REAL low, REAL high) {
  EXTENDED(REAL, FClamp $x $low $high);
}
REAL step(REAL edge, REAL x) {
  EXTENDED(REAL, Step $edge $x);
}
REAL sign(REAL x) {
  EXTENDED(REAL, FSign $x);
}
REAL smoothstep(REAL low, REAL high, REAL x) {
  EXTENDED(REAL, SmoothStep $low $high $x);
}
REAL3 glsl_normalize(REAL3 v) {
  EXTENDED(REAL3, Normalize $v);
}
#define FIRST_NORMALIZED(value) glsl_normalize(REAL3(value)).x

#if BITS == 16
#define FROM_BITS(bits) bit_cast<half>(uint16_t(bits))
#define TO_BITS bit_cast<uint16_t>
#elif BITS == 32
#define FROM_BITS(bits) asfloat(uint(bits))
#define TO_BITS asuint
#else
#define FROM_BITS bit_cast<double>
#define TO_BITS bit_cast<u64>
#endif
