// Peak rate of the matrix instructions that one warp issues: mma.sync, MFMA and WMMA.
//
// Each round computes REPEATS x A x B afresh and adds its bits to a checksum, as in wgmma.cu.
// Shape: a team is a warp. It keeps A and B in registers, and DOWN x ACROSS independent tiles of
// M x N hide the latency.
// Work: REPEATS x DEPTH x DOWN x ACROSS instructions per team and round.

#include "cuda/peak/checksum.h"
#ifdef __HIP__
#include "cuda/peak/amd.h"
#else
#include "cuda/peak/mma.h"
#endif

#define EACH(index, count) \
  UNROLL                   \
  for (uint index = 0; index < count; index++)

KERNEL product(IN(Word) a, IN(Word) b, IN(uint) pattern, OUT(SUM) products, OUT(uint) checksums,
               VALUE(uint) zero, VALUE(uint) rounds) {
  Left lefts[DEPTH][DOWN];
  Right rights[DEPTH][ACROSS];
  EACH(step, DEPTH) {
    EACH(i, DOWN) lefts[step][i] = load_left(a, pattern, i * M, step);
    EACH(j, ACROSS) rights[step][j] = load_right(b, j * N, step);
  }

  Sums sums[DOWN][ACROSS] = {};
  uint checksum = 0;
  NO_UNROLL
  for (uint left = rounds; left != 0; left--) {
    // The compiler cannot know that this is 0, and so cannot reuse the last round's product.
    const SUM origin = (SUM)(left & zero);
    EACH(i, DOWN) EACH(j, ACROSS) EACH(e, SUMS) sums[i][j][e] = origin;
    _Pragma("unroll 4") for (uint repeat = 0; repeat < REPEATS; repeat++) {
      EACH(step, DEPTH) EACH(i, DOWN) EACH(j, ACROSS) {
        multiply(sums[i][j], lefts[step][i], rights[step][j]);
      }
    }
    EACH(i, DOWN) EACH(j, ACROSS) EACH(e, SUMS) checksum += words_of(sums[i][j][e]);
  }

  constexpr uint stride = ACROSS * N;
  SUM* const own = products + GLOBAL_ID / TEAM_SIZE * (DOWN * M * stride);
  EACH(i, DOWN) EACH(j, ACROSS) store_sums(own + i * M * stride + j * N, stride, sums[i][j]);
  checksums[GLOBAL_ID] = checksum;
}
