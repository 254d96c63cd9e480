// `half` and `half2` where the dialect lacks them, and an add and a multiply that the compiler may
// neither fuse nor reorder.

#if defined(DIALECT_VULKAN)
// Slang takes many seconds to unroll these kernels, and the driver milliseconds.
#undef UNROLL
#define UNROLL DRIVER_UNROLL

// clang-format off
FUNCTION T strict_add<T>(T a, T b) { return AS_WRITTEN(T, OpFAdd $a $b); }
FUNCTION T strict_multiply<T>(T a, T b) { return AS_WRITTEN(T, OpFMul $a $b); }
// clang-format on

#elif defined(DIALECT_OPENCL)
// Without fast maths nothing is reordered. A driver may still fuse a multiply with a later add.
#define strict_add(a, b) ((a) + (b))
#define strict_multiply(a, b) ((a) * (b))

#elif defined(__HIP__)
// HIP's own types of these names are classes without an `fma`.
#define half _Float16
#define half2 HalfPair
typedef half half2 __attribute__((ext_vector_type(2)));
FUNCTION half2 make_HalfPair(half x, half y) {
  return half2{x, y};
}
FUNCTION half2 fma(half2 a, half2 b, half2 c) {
  return __builtin_elementwise_fma(a, b, c);
}
template <class T>
FUNCTION T strict_add(T a, T b) {
#pragma clang fp contract(off)
  return a + b;
}
template <class T>
FUNCTION T strict_multiply(T a, T b) {
#pragma clang fp contract(off)
  return a * b;
}

#else
struct half {
  unsigned short bits;
  half() = default;
  __device__ half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  __device__ operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
};

struct half2 {
  uint bits;
  __device__ half operator[](int lane) const {
    half part;
    part.bits = bits >> 16 * lane;
    return part;
  }
};
FUNCTION half2 make_half2(half x, half y) {
  return {x.bits | uint(y.bits) << 16};
}

// Only an instruction that names its rounding is never fused.
#define BINARY(T, name, instruction, kind)                                           \
  FUNCTION T name(T a, T b) {                                                        \
    asm(instruction " %0, %1, %2;" : "=" kind(a.bits) : kind(a.bits), kind(b.bits)); \
    return a;                                                                        \
  }
#define HALF_ARITHMETIC(T, type, kind)               \
  BINARY(T, operator+, "add." type, kind)            \
  BINARY(T, operator*, "mul." type, kind)            \
  BINARY(T, strict_add, "add.rn." type, kind)        \
  BINARY(T, strict_multiply, "mul.rn." type, kind)   \
  FUNCTION T fma(T a, T b, T c) {                    \
    asm("fma.rn." type " %0, %1, %2, %3;"            \
        : "=" kind(a.bits)                           \
        : kind(a.bits), kind(b.bits), kind(c.bits)); \
    return a;                                        \
  }
HALF_ARITHMETIC(half, "f16", "h")
HALF_ARITHMETIC(half2, "f16x2", "r")
FUNCTION float strict_add(float a, float b) {
  return __fadd_rn(a, b);
}
FUNCTION float strict_multiply(float a, float b) {
  return __fmul_rn(a, b);
}
#endif
