// Reading the operands. A line is a row of A or a column of B, and its terms run along k.
// With A_ALONG, A's terms are adjacent in memory and its lines `a_pitch` apart; without, it is the
// other way round. The same goes for B. FORMAT says how elements are stored.
#include "portable/matmul/halves.h"

#define FORMAT_REAL 0
#define FORMAT_FP16 1
#define FORMAT_BF16 2
#define FORMAT_INT8 3

#if FORMAT == FORMAT_REAL
#define STORED REAL
#elif !defined(DIALECT_CUDA)
// Not every device can load less than a word.
#define STORED uint
#elif FORMAT == FORMAT_INT8
#define STORED unsigned char
#else
#define STORED unsigned short
#endif

#define OPERANDS                                                                           \
  IN(STORED)                                                                               \
  a, IN(STORED) b, VALUE(uint) a_pitch, VALUE(uint) b_pitch, VALUE(uint) m, VALUE(uint) n, \
      VALUE(uint) k

FUNCTION u64 offset_of(bool along, uint pitch, uint line, uint term) {
  return along ? (u64)line * pitch + term : (u64)term * pitch + line;
}

FUNCTION uint narrow_bits(CONST_POINTER(STORED) operand, u64 at, uint width) {
#ifdef DIALECT_CUDA
  return operand[at];
#else
  const uint per_word = 32 / width;
  return (uint)operand[at / per_word] >> ((uint)at % per_word * width) & ((1u << width) - 1);
#endif
}

FUNCTION REAL element(CONST_POINTER(STORED) operand, u64 at) {
#if FORMAT == FORMAT_REAL
  return operand[at];
#elif FORMAT == FORMAT_FP16
  return from_half(narrow_bits(operand, at, 16));
#elif FORMAT == FORMAT_BF16
  return AS_FLOAT(narrow_bits(operand, at, 16) << 16);
#else
  return (int)(narrow_bits(operand, at, 8) << 24) >> 24;
#endif
}
