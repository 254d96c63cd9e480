// The portable vocabulary in OpenCL C 1.2. docs/extending.md explains each name.
#define DIALECT_OPENCL 1

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

typedef ulong u64;
typedef long i64;

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define FUNCTION static inline
#define IN(T) __global const T* restrict
#define OUT(T) __global T* restrict
#define VALUE(T) const T
#define POINTER(T) __global T*
#define CONST_POINTER(T) __global const T*
#define SHARED __local
#define STRUCT(Name) typedef struct Name Name; struct Name
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#define DRIVER_UNROLL UNROLL
#define NO_UNROLL _Pragma("unroll 1")

#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GLOBAL_ID (GROUP_ID * GROUP_SIZE + LOCAL_ID)

#define MAKE(T, ...) ((T)(__VA_ARGS__))
#define LOAD16(array, i) ((array)[i])
#define STORE16(array, i, value) (array)[i] = (value)
#define AS_FLOAT(bits) as_float(bits)
#define AS_UINT(value) as_uint(value)
#define LOWEST_BIT(bits) (31 - clz((bits) & -(bits)))
#define FMA(a, b, c) fma(a, b, c)
#define RSQRT(x) rsqrt(x)
#define ABS(x) fabs(x)

// Within a few units in the last place; subnormal floats may be taken as zero.
#ifdef __NV_CL_C_VERSION
FUNCTION float quick_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#define RECIPROCAL(x) (sizeof(x) == 4 ? quick_reciprocal(x) : 1 / (x))
#else
#define RECIPROCAL(x) (1 / (x))
#endif

// On uint, in shared or global memory; each returns the old value.
#define ATOMIC_ADD(place, value) atomic_add(&(place), value)
#define ATOMIC_MIN(place, value) atomic_min(&(place), value)
#define ATOMIC_MAX(place, value) atomic_max(&(place), value)
