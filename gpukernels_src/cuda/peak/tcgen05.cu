// Peak rate of the tensor cores of Blackwell's data-centre chips.
//
// Each round computes REPEATS x A x B afresh and adds its bits to a checksum, as in wgmma.cu.
// Shape: a team is a block of 128 threads, alone on its SM. A and B lie in shared memory, and the
// sums in tensor memory. One thread issues the instructions; then each reads one row of sums.
// Work: REPEATS x DEPTH instructions per team and round.

#include "cuda/peak/checksum.h"
#include "cuda/peak/panels.h"

#define ROWS 128
#define COLUMNS 256
#define STEP_BYTES 32
#define ROW_BYTES (DEPTH * STEP_BYTES)
#define TENSOR_COLUMNS 512
#define SCALE_COLUMNS 16
#define SCALES_OF_ONE 0x7f7f7f7f
#define BLACKWELL_DESCRIPTOR (1ull << 46)

#if BLOCK_SCALED
#define SCALES "[%5], [%6], "
#else
#define SCALES ""
#endif

FUNCTION void multiply(uint sums, u64 a, u64 b, uint keep_sums) {
  asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %4, 0;" INSTRUCTION
               " [%0], %1, %2, %3, " SCALES "keep; }" ::"r"(sums),
               "l"(a | BLACKWELL_DESCRIPTOR), "l"(b | BLACKWELL_DESCRIPTOR), "r"(OPERATION),
               "r"(keep_sums), "r"(sums + COLUMNS), "r"(sums + COLUMNS + SCALE_COLUMNS)
               : "memory");
}

FUNCTION void read_eight(SUM (&d)[8], uint address) {
  asm volatile(
      "tcgen05.ld.sync.aligned.32x32b.x8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
      "tcgen05.wait::ld.sync.aligned;"
      : SUM_REGISTER(d[0]), SUM_REGISTER(d[1]), SUM_REGISTER(d[2]), SUM_REGISTER(d[3]),
        SUM_REGISTER(d[4]), SUM_REGISTER(d[5]), SUM_REGISTER(d[6]), SUM_REGISTER(d[7])
      : "r"(address)
      : "memory");
}

// A barrier that also orders accesses to tensor memory.
FUNCTION void tensor_barrier() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
  BARRIER();
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

FUNCTION void wait_for(uint barrier, uint parity) {
  for (uint done = 0; !done;) {
    asm volatile(
        "{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;"
        "selp.u32 %0, 1, 0, done; }"
        : "=r"(done)
        : "r"(barrier), "r"(parity)
        : "memory");
  }
  __syncwarp();
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

KERNEL product(IN(uint4) a, IN(uint4) b, IN(uint) pattern, OUT(SUM) products, OUT(uint) checksums,
               VALUE(uint) zero, VALUE(uint) rounds) {
  extern __shared__ __align__(1024) uint4 panels[];
  const u64 left = fill_panels<ROWS, ROW_BYTES>(panels, a);
  const u64 right = fill_panels<COLUMNS, ROW_BYTES>(panels + ROWS * ROW_BYTES / 16, b);
  // After the panels: a barrier of 8 bytes, and the address of the tensor memory.
  uint4* const rest = panels + (ROWS + COLUMNS) * ROW_BYTES / 16;
  const uint finished = shared_address(rest);
  if (LOCAL_ID < 32) {
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(
                     shared_address(&rest->z)),
                 "n"(TENSOR_COLUMNS)
                 : "memory");
    asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
  }
  if (LOCAL_ID == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(finished) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  tensor_barrier();
  // An address has its row in the upper half. Each warp reaches its own 32 rows.
  const uint sums = rest->z, own_rows = sums + (LOCAL_ID / 32 * 32 << 16);
  for (uint column = COLUMNS; column < COLUMNS + 2 * SCALE_COLUMNS; column++) {
    asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(own_rows + column),
                 "r"(SCALES_OF_ONE));
  }
  asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");

  uint checksum = 0;
  NO_UNROLL
  for (uint round = 0; round < rounds; round++) {
    tensor_barrier();
    if (LOCAL_ID == 0) {
      NO_UNROLL
      for (uint repeat = 0; repeat < REPEATS; repeat++) {
        UNROLL
        for (uint along = 0; along < ROW_BYTES; along += STEP_BYTES) {
          const uint keep_sums = repeat + along;
          multiply(sums, advanced<ROWS>(left, along), advanced<COLUMNS>(right, along), keep_sums);
        }
      }
      asm volatile(
          "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
              finished)
          : "memory");
    }
    wait_for(finished, round % 2);
    for (uint column = 0; column < COLUMNS; column += 8) {
      SUM d[8] = {};
      read_eight(d, own_rows + column);
      UNROLL
      for (uint i = 0; i < 8; i++) {
        checksum += words_of(d[i]);
        if (round + 1 == rounds) products[GLOBAL_ID * COLUMNS + column + i] = d[i];
      }
    }
  }
  checksums[GLOBAL_ID] = checksum;
  tensor_barrier();
  if (LOCAL_ID < 32) {
    asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(sums),
                 "n"(TENSOR_COLUMNS));
  }
}
