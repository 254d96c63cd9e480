// The portable vocabulary in CUDA and HIP. docs/extending.md explains each name.
#define DIALECT_CUDA 1

typedef unsigned int uint;
typedef unsigned long long u64;
typedef long long i64;

#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE) void
#define FUNCTION static __device__ __forceinline__
#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__
#define VALUE(T) const T
#define POINTER(T) T*
#define CONST_POINTER(T) const T*
#define SHARED __shared__
#define STRUCT(Name) struct Name
#define BARRIER() __syncthreads()
#define UNROLL _Pragma("unroll")
#define DRIVER_UNROLL UNROLL
#define NO_UNROLL _Pragma("unroll 1")

#define LOCAL_ID threadIdx.x
#define GROUP_ID blockIdx.x
#define GLOBAL_ID (GROUP_ID * GROUP_SIZE + LOCAL_ID)

// CUDA's vectors lack the arithmetic that HIP's, OpenCL's and Slang's have.
#ifndef __HIP__
#define ELEMENTWISE(T, op)                                              \
  FUNCTION T##4 operator op(T##4 a, T##4 b) {                           \
    return make_##T##4(a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w); \
  }                                                                     \
  FUNCTION T##4 operator op(T a, T##4 b) { return make_##T##4(a, a, a, a) op b; }
ELEMENTWISE(uint, +)
ELEMENTWISE(uint, *)
#endif

// In two stages, so that T may be a macro.
#define MAKE(T, ...) MAKE_NAMED(T, __VA_ARGS__)
#define MAKE_NAMED(T, ...) make_##T(__VA_ARGS__)
#define LOAD16(array, i) ((array)[i])
#define STORE16(array, i, value) (array)[i] = (value)
#define AS_FLOAT(bits) __uint_as_float(bits)
#define AS_UINT(value) __float_as_uint(value)
#define LOWEST_BIT(bits) ((uint)__ffs(bits) - 1)
#define FMA(a, b, c) fma(a, b, c)
#define RSQRT(x) rsqrt(x)
#define ABS(x) fabs(x)

// Within two units in the last place; subnormal floats may be taken as zero.
#define RECIPROCAL(x) quick_reciprocal(x)
FUNCTION double quick_reciprocal(double x) { return 1 / x; }
FUNCTION float quick_reciprocal(float x) {
#ifdef __HIP__
  return __builtin_amdgcn_rcpf(x);
#else
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#endif
}

// On uint, in shared or global memory; each returns the old value.
#define ATOMIC_ADD(place, value) atomicAdd(&(place), value)
#define ATOMIC_MIN(place, value) atomicMin(&(place), value)
#define ATOMIC_MAX(place, value) atomicMax(&(place), value)
