// a + b as IEEE 754 has it, although Vulkan devices may flush subnormals to zero. Tiny operands are
// lifted by 2^LIFT, added, and lowered again, all without arithmetic on a subnormal.
#define LIFT 64
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define BITS_float uint
#define BITS_double u64
#define BITS JOIN(BITS_, REAL)
#define FIELD(exponent) ((BITS)(exponent) << (sizeof(REAL) == 4 ? 23 : 52))
#define SIGN ((BITS)1 << (8 * sizeof(REAL) - 1))

FUNCTION REAL lifted(BITS bits) {
  if ((bits & ~SIGN) >= FIELD(1)) return bit_cast<REAL>(bits + FIELD(LIFT));
  const REAL size =
      bit_cast<REAL>((bits & ~SIGN) | FIELD(LIFT + 1)) - bit_cast<REAL>(FIELD(LIFT + 1));
  return bit_cast<REAL>(bit_cast<BITS>(size) | (bits & SIGN));
}

FUNCTION REAL lowered(BITS bits) {
  if ((bits & ~SIGN) >= FIELD(LIFT + 1)) return bit_cast<REAL>(bits - FIELD(LIFT));
  const REAL aligned = bit_cast<REAL>(bits & ~SIGN) + bit_cast<REAL>(FIELD(LIFT + 1));
  return bit_cast<REAL>((bit_cast<BITS>(aligned) - FIELD(LIFT + 1)) | (bits & SIGN));
}

FUNCTION REAL subnormal_sum(REAL a, REAL b) {
  const BITS x = bit_cast<BITS>(a), y = bit_cast<BITS>(b);
  // Beside a number this large, a subnormal is rounded away, and none can come of cancelling.
  if (max(x & ~SIGN, y & ~SIGN) >= FIELD(LIFT)) return a + b;
  return lowered(bit_cast<BITS>(lifted(x) + lifted(y)));
}
