// MULTIPLY_ADD(u, v, w) is w + u * v in the format that is defined; without one, in REAL.
//
// Narrow formats travel packed in a uint. Those of 16 bits work on both halves at once. Those of
// 8 bits or fewer add the dot product of u and v to the whole word w, modulo 2^32.
// PTX says that the compiler takes NVIDIA's assembly, as its OpenCL does too.

#define PTX_OPERATION(name, instruction)                                         \
  FUNCTION uint name(uint u, uint v, uint w) {                                   \
    uint result;                                                                 \
    asm(instruction " %0, %1, %2, %3;" : "=r"(result) : "r"(u), "r"(v), "r"(w)); \
    return result;                                                               \
  }

#if defined(FORMAT_INT8) || defined(FORMAT_INT4)
#if SOFTWARE_DOT
FUNCTION uint dot_of_bytes(uint u, uint v, uint w) {
  UNROLL
  for (uint shift = 0; shift < 32; shift += 8)
    w += (uint)(((int)(u << shift) >> 24) * ((int)(v << shift) >> 24));
  return w;
}
#elif PTX
PTX_OPERATION(dot_of_bytes, "dp4a.s32.s32")
#elif defined(DIALECT_VULKAN)
#define dot_of_bytes(u, v, w) (uint) dot4add_i8packed(u, v, (int)(w))
#elif defined(__GFX11__) || defined(__GFX12__)
#define dot_of_bytes(u, v, w) __builtin_amdgcn_sudot4(true, u, true, v, w, false)
#else
#define dot_of_bytes(u, v, w) __builtin_amdgcn_sdot4(u, v, w, false)
#endif
#endif

#if defined(FORMAT_FP16) && PTX
PTX_OPERATION(MULTIPLY_ADD, "fma.rn.f16x2")
#elif defined(FORMAT_FP16) && defined(DIALECT_VULKAN)
#define HALVES(word) bit_cast<half2>(word)
#define MULTIPLY_ADD(u, v, w) bit_cast<uint>(fma(HALVES(u), HALVES(v), HALVES(w)))
#elif defined(FORMAT_FP16) && defined(DIALECT_OPENCL)
#define MULTIPLY_ADD(u, v, w) as_uint(fma(as_half2(u), as_half2(v), as_half2(w)))
#elif defined(FORMAT_FP16)
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
#define HALVES(word) __builtin_bit_cast(Halves, word)
#define MULTIPLY_ADD(u, v, w) __builtin_bit_cast(uint, HALVES(u) * HALVES(v) + HALVES(w))

#elif defined(FORMAT_BF16)
PTX_OPERATION(MULTIPLY_ADD, "fma.rn.bf16x2")

#elif defined(FORMAT_INT32)
#define MULTIPLY_ADD(u, v, w) ((u) * (v) + (w))

#elif defined(FORMAT_MIXED)
// `c` is the caller's chain: even ones hold floats, and odd ones integers.
#define MULTIPLY_ADD(u, v, w) \
  (c % 2 == 0 ? AS_UINT(FMA(AS_FLOAT(u), AS_FLOAT(v), AS_FLOAT(w))) : (u) * (v) + (w))

#elif defined(FORMAT_INT8)
#define MULTIPLY_ADD dot_of_bytes

#elif defined(FORMAT_INT4)
// A nibble in the top of a byte keeps its sign, so the product comes out 16 times too large.
FUNCTION uint widened(uint nibbles) {
  const uint low = nibbles & 0x0f0f0f0fu;
  return low | (low & 0x08080808u) * 30u;
}

FUNCTION uint MULTIPLY_ADD(uint u, uint v, uint w) {
  w = dot_of_bytes(u & 0xf0f0f0f0u, widened(v >> 4), w);
  return dot_of_bytes(u << 4 & 0xf0f0f0f0u, widened(v), w);
}

#elif defined(MANTISSA_BITS)
// Small floats, one in every STRIDE bits. The product is in units of the smallest subnormal.
#define MAGNITUDE_BITS (EXPONENT_BITS + MANTISSA_BITS)

// The value times 2^(bias + 1), which takes no subnormal float: a driver may flush those.
FUNCTION float decoded(uint code) {
  const uint magnitude = (code & ((1u << MAGNITUDE_BITS) - 1)) << (23 - MANTISSA_BITS);
  const float normal = AS_FLOAT(magnitude | 0x40000000u);
  const float value = min(normal, FMA(normal, 2.0f, -4.0f));
  return AS_FLOAT(AS_UINT(value) | (code << (31 - MAGNITUDE_BITS) & 0x80000000u));
}

FUNCTION uint MULTIPLY_ADD(uint u, uint v, uint w) {
  // Near this number a float's last place is one unit, so its bits count them.
  const float origin = (float)(3 << (24 - MANTISSA_BITS));
  const float unscale = 1.0f / (1 << (1 << (EXPONENT_BITS - 1)));
  float sum = origin;
  UNROLL
  for (uint shift = 0; shift < 32; shift += STRIDE)
    sum = FMA(decoded(u >> shift), decoded(v >> shift) * unscale, sum);
  return w + AS_UINT(sum) - AS_UINT(origin);
}

#else
#define MULTIPLY_ADD FMA
#endif
