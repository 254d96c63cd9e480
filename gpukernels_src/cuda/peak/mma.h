// NVIDIA's mma.sync, for warp.cu: a tile of M x 8, from A_WORDS and B_WORDS registers per lane.

#include "cuda/peak/fragments.h"

#define TEAM_SIZE 32
#define SUMS (M / 4)

#if ELEMENT_BITS == 64
typedef double Word;
#define WORD "d"
#else
typedef uint Word;
#define WORD "r"
#endif

struct Left {
  Word words[A_WORDS];
  uint pattern;
};
struct Right {
  Word words[B_WORDS];
};
struct Sums {
  SUM values[SUMS];
  __device__ SUM& operator[](uint i) { return values[i]; }
};

FUNCTION Left load_left(const Word* a, const uint* pattern, uint row, uint step) {
  Left left;
  load_fragment<M>(left.words, a, row, step);
  left.pattern = SPARSE ? load_pattern(pattern, row, step) : 0;
  return left;
}

FUNCTION Right load_right(const Word* b, uint column, uint step) {
  Right right;
  load_fragment<8>(right.words, b, column, step);
  return right;
}

FUNCTION void store_sums(SUM* corner, uint stride, Sums sums) {
  store_fragment<SUMS>(corner, stride, sums.values);
}

// Every form gets the same 14 operands, and names those that it has.
#if M == 8
#define D "{%0, %1}"
#else
#define D "{%0, %1, %2, %3}"
#endif
#if A_WORDS == 1
#define A_AND_B "{%4}, {%8}"
#elif A_WORDS == 2
#define A_AND_B "{%4, %5}, {%8}"
#elif SPARSE
#define A_AND_B "{%4, %5, %6, %7}, {%8, %9, %10, %11}"
#else
#define A_AND_B "{%4, %5, %6, %7}, {%8, %9}"
#endif
#if SPARSE
#define PATTERN ", %12, 0"
#else
#define PATTERN ""
#endif
#if BLOCK_SCALED
#define SCALES ", %13, {0, 0}, %13, {0, 0}"
#else
#define SCALES ""
#endif
#define SCALES_OF_ONE 0x7f7f7f7f
#define A(i) WORD(a.words[i % A_WORDS])
#define B(i) WORD(b.words[i % B_WORDS])

FUNCTION void multiply(Sums& sums, const Left& a, const Right& b) {
  SUM d[4] = {sums[0], sums[1], sums[2 % SUMS], sums[3 % SUMS]};
  asm volatile(INSTRUCTION " " D ", " A_AND_B ", " D PATTERN SCALES ";"
               : SUM_REGISTER(d[0]), SUM_REGISTER(d[1]), SUM_REGISTER(d[2]), SUM_REGISTER(d[3])
               : A(0), A(1), A(2), A(3), B(0), B(1), B(2), B(3), "r"(a.pattern),
                 "r"(SCALES_OF_ONE));
  UNROLL
  for (uint i = 0; i < SUMS; i++)
    sums[i] = d[i];
}
