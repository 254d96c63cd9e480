// AMD's MFMA (CDNA, 64 lanes) and WMMA (RDNA, 32 lanes), for warp.cu: a tile of 16 x 16.
//
// Lane l serves row l % 16 of A and column l % 16 of B. Each further 16 lanes hold the next piece
// along k, except on RDNA 3, where they hold a copy. An operand is WIDTH values of type PIECE.

#define SUMS (256 / TEAM_SIZE)
#define LANE (LOCAL_ID % 16)
#define SIXTEEN (LOCAL_ID % TEAM_SIZE / 16)

#if WIDTH == 1
typedef PIECE Word;
#else
typedef PIECE Word __attribute__((ext_vector_type(WIDTH)));
#endif
typedef Word Left;
typedef Word Right;
typedef SUM Sums __attribute__((ext_vector_type(SUMS)));

FUNCTION Right load_right(const Word* b, uint column, uint step) {
  constexpr uint pieces = K * ELEMENT_BITS / 8 / sizeof(Word);
  return b[((column + LANE) * DEPTH + step) * pieces + SIXTEEN % pieces];
}

FUNCTION Left load_left(const Word* a, const uint*, uint row, uint step) {
  return load_right(a, row, step);
}

FUNCTION void store_sums(SUM* corner, uint stride, Sums sums) {
  UNROLL
  for (uint i = 0; i < SUMS; i++) {
    const uint row = INTERLEAVED_ROWS ? i * (TEAM_SIZE / 16) + SIXTEEN : SIXTEEN * SUMS + i;
    corner[row * stride + LANE] = sums[i];
  }
}

FUNCTION void multiply(Sums& sums, Left a, Right b) {
#if TEAM_SIZE == 64
  sums = INSTRUCTION(a, b, sums, 0, 0, 0);
#elif INTEGER
  sums = INSTRUCTION(/*signed*/ true, a, /*signed*/ true, b, sums, /*clamp*/ false);
#else
  sums = INSTRUCTION(a, b, sums);
#endif
}
