// Peak rate of cooperative matrices.
//
// Each round computes REPEATS x A x B afresh and adds its bits to a checksum, as in
// cuda/peak/wgmma.cu. B is stored transposed.
// Shape: a team is a subgroup. DOWN x ACROSS independent tiles of M x N hide the latency.
// Work: REPEATS x DEPTH x DOWN x ACROSS products of M x N x K per team and round.

using namespace linalg;

typealias Left = CoopMat<ELEMENT, MemoryScope.Subgroup, M, K, CoopMatMatrixUse.MatrixA>;
typealias Right = CoopMat<ELEMENT, MemoryScope.Subgroup, K, N, CoopMatMatrixUse.MatrixB>;
typealias Sums = CoopMat<SUM, MemoryScope.Subgroup, M, N, CoopMatMatrixUse.MatrixAccumulator>;

#define EACH(index, count) UNROLL for (uint index = 0; index < count; index++)

KERNEL product(IN(ELEMENT) a, IN(ELEMENT) b, IN(uint) pattern, OUT(SUM) products,
               OUT(uint) checksums, VALUE(uint) zero, VALUE(uint) rounds) {
  const uint length = DEPTH * K;
  Left lefts[DEPTH][DOWN];
  Right rights[DEPTH][ACROSS];
  EACH(step, DEPTH) {
    EACH(i, DOWN) {
      const uint first = i * M * length + step * K;
      lefts[step][i] = Left.Load<CoopMatMatrixLayout.RowMajor>(a, first, length);
    }
    EACH(j, ACROSS) {
      const uint first = j * N * length + step * K;
      rights[step][j] = Right.Load<CoopMatMatrixLayout.ColumnMajor>(b, first, length);
    }
  }

  Sums sums[DOWN][ACROSS];
  EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = Sums(SUM(0));
  uint checksum = 0;
  NO_UNROLL
  for (uint left = rounds; left != 0; left--) {
    // The compiler cannot know that this is 0, and so cannot reuse the last round's product.
    EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = Sums(SUM(left & zero));
    NO_UNROLL
    for (uint repeat = 0; repeat < REPEATS; repeat++) {
      EACH(step, DEPTH) EACH(i, DOWN) EACH(j, ACROSS) {
        sums[i][j] = coopMatMulAdd<SUM, false>(lefts[step][i], rights[step][j], sums[i][j]);
      }
    }
    EACH(i, DOWN) EACH(j, ACROSS) {
      for (uint e = 0; e < Sums.GetLength(); e++) checksum += AS_UINT(sums[i][j][e]);
    }
  }

  const uint stride = ACROSS * N, own = GLOBAL_ID / TEAM_SIZE * (DOWN * M * stride);
  EACH(i, DOWN) EACH(j, ACROSS) {
    sums[i][j].Store<CoopMatMatrixLayout.RowMajor>(products, own + i * M * stride + j * N, stride);
  }
  checksums[GLOBAL_ID] = checksum;
}
