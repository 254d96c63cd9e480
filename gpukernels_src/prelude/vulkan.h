// The portable vocabulary in Slang. docs/extending.md explains each name.
#define DIALECT_VULKAN 1

typedef uint64_t u64;
typedef int64_t i64;

#define KERNEL [shader("compute")] [numthreads(GROUP_SIZE, 1, 1)] void
#define FUNCTION [ForceInline]
#define IN(T) uniform T*
#define OUT(T) uniform T*
#define VALUE(T) uniform T
#define POINTER(T) T*
#define CONST_POINTER(T) T*
#define SHARED static groupshared
#define STRUCT(Name) struct Name
#define BARRIER() GroupMemoryBarrierWithGroupSync()
#define UNROLL [ForceUnroll]
#define DRIVER_UNROLL [unroll]
#define NO_UNROLL [loop]

uint3 local_invocation() {
  return spirv_asm { result:$$uint3 = OpLoad builtin(LocalInvocationId:uint3) };
}

uint3 workgroup() {
  return spirv_asm { result:$$uint3 = OpLoad builtin(WorkgroupId:uint3) };
}

// The backend folds a long dispatch into rows of GROUP_ROW groups; 0 where it need not.
#define LOCAL_ID (local_invocation().x)
#define GROUP_ID (workgroup().y * GROUP_ROW + workgroup().x)
#define GLOBAL_ID (GROUP_ID * GROUP_SIZE + LOCAL_ID)

#define MAKE(T, ...) T(__VA_ARGS__)
// Slang assumes only the alignment of a vector's elements, which splits the access.
#define LOAD16(array, i) loadAligned<16>((array) + (i))
#define STORE16(array, i, value) storeAligned<16>((array) + (i), value)
#define AS_FLOAT(bits) asfloat(bits)
#define AS_UINT(value) asuint(value)
#define LOWEST_BIT(bits) firstbitlow(bits)
#define FMA(a, b, c) fma(a, b, c)
#define RSQRT(x) rsqrt(x)
#define ABS(x) abs(x)
#define RECIPROCAL(x) (1 / (x))

// Vulkan only: an instruction that the driver may not fuse or rearrange. Slang drops `precise`.
// clang-format off
#define AS_WRITTEN(T, instruction)       \
  spirv_asm {                            \
    %exact: $$T = instruction;           \
    OpDecorate %exact NoContraction;     \
    result: $$T = OpCopyObject %exact    \
  }
// clang-format on

// On uint, in shared or global memory; each returns the old value.
#define ATOMIC_ADD(place, value) __atomic_add(place, uint(value))
#define ATOMIC_MIN(place, value) __atomic_min(place, uint(value))
#define ATOMIC_MAX(place, value) __atomic_max(place, uint(value))
