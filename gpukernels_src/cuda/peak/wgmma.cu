// Peak rate of Hopper's tensor cores.
//
// Each round computes REPEATS x A x B afresh and adds its bits to a checksum. So sums stay small
// enough to be exact, and the output depends on every instruction of every round.
// Shape: a team is a warpgroup. A (64 rows) stays in registers, which leaves shared memory's
// bandwidth to B (256 columns). While one team takes its checksum, another keeps the units busy.
// Work: REPEATS x DEPTH instructions per team and round.

#include "cuda/peak/checksum.h"
#include "cuda/peak/fragments.h"
#include "cuda/peak/panels.h"

#define COLUMNS 256
#define STEP_BYTES (SPARSE ? 64 : 32)

#define TWO(i) SUM_REGISTER(d[i]), SUM_REGISTER(d[i + 1])
#define EIGHT(i) TWO(i), TWO(i + 2), TWO(i + 4), TWO(i + 6)
#define THIRTY_TWO(i) EIGHT(i), EIGHT(i + 8), EIGHT(i + 16), EIGHT(i + 24)
#define ALL_SUMS THIRTY_TWO(0), THIRTY_TWO(32), THIRTY_TWO(64), THIRTY_TWO(96)
#define SUM_OPERANDS                                                                          \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "    \
  "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "     \
  "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "     \
  "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "     \
  "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "     \
  "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, " \
  "%104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "      \
  "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127} "
#if SPARSE
#define PATTERN_OPERANDS "%133, 0, "
#else
#define PATTERN_OPERANDS ""
#endif

FUNCTION void multiply(SUM (&d)[128], const uint (&a)[4], u64 b, uint pattern, uint keep_sums) {
  asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %134, 0;" INSTRUCTION " " SUM_OPERANDS
               ", {%128, %129, %130, %131}, %132, " PATTERN_OPERANDS "keep" MODIFIERS "; }"
               : ALL_SUMS
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(pattern), "r"(keep_sums));
}

KERNEL product(IN(uint) a, IN(uint4) b, IN(uint) pattern, OUT(SUM) products, OUT(uint) checksums,
               VALUE(uint) zero, VALUE(uint) rounds) {
  extern __shared__ __align__(1024) uint4 panels[];
  const u64 descriptor = fill_panels<COLUMNS, DEPTH * STEP_BYTES>(panels, b);

  const uint row = LOCAL_ID % 128 / 32 * 16;
  uint fragments[DEPTH][4], patterns[DEPTH];
  UNROLL
  for (uint step = 0; step < DEPTH; step++) {
    load_fragment<16>(fragments[step], a, row, step);
    patterns[step] = SPARSE ? load_pattern(pattern, row, step) : 0;
  }

  SUM d[128] = {};
  uint checksum = 0;
  NO_UNROLL
  for (uint left = rounds; left != 0; left--) {
    NO_UNROLL
    for (uint repeat = 0; repeat < REPEATS; repeat++) {
      asm volatile("wgmma.fence.sync.aligned;" : ALL_SUMS::"memory");
      UNROLL
      for (uint step = 0; step < DEPTH; step++) {
        const u64 slice = advanced<COLUMNS>(descriptor, step * STEP_BYTES);
        multiply(d, fragments[step], slice, patterns[step], step > 0 || repeat > 0);
      }
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS::"memory");
    UNROLL
    for (uint i = 0; i < 128; i++)
      checksum += words_of(d[i]);
  }

  SUM* const own_rows = products + (GLOBAL_ID / 128 * 64 + row) * COLUMNS;
  UNROLL
  for (uint tile = 0; tile < COLUMNS / 8; tile++)
    store_fragment<4>(own_rows + 8 * tile, COLUMNS, d + 4 * tile);
  checksums[GLOBAL_ID] = checksum;
}
