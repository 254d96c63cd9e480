// Counting the bits of a uint, which each dialect spells its own way.

#if defined(DIALECT_CUDA)
#define COUNT_ONES(word) ((uint)__popc(word))
#define LEADING_ZEROS(word) ((uint)__clz(word))
#elif defined(DIALECT_OPENCL)
#define COUNT_ONES(word) popcount((uint)(word))
#define LEADING_ZEROS(word) clz((uint)(word))
#else
#define COUNT_ONES(word) countbits(uint(word))
#define LEADING_ZEROS(word) (31 - firstbithigh(uint(word)))
#endif
