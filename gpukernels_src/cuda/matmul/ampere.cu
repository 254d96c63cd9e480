// C = A B from split operands, with the warp-wide matrix instructions of Ampere and later chips.
// Shape: a group of 256 makes one square of warps.h, from pairs of blocks that take turns in shared
// memory. Tensor cores round toward zero, so they sum only one step at a time, small products
// first, and ordinary additions gather the steps.
// Work: 2 m n k operations, for which the tensor cores do three times as many.
#include "cuda/matmul/warps.h"

struct Matrix {
  uint r[4];
};

// Sixteen lines from `top` on, by the sixteen terms of a step, from a part in shared memory.
FUNCTION Matrix load_matrix(uint part, uint top, uint step) {
  const uint lane = LOCAL_ID % 32;
  Matrix a;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a.r[0]), "=r"(a.r[1]), "=r"(a.r[2]), "=r"(a.r[3])
               : "r"(part + 128 * (top + lane % 16) + 16 * ((2 * step + lane / 16) ^ lane % 8))
               : "memory");
  return a;
}

FUNCTION void start_copy(uint target, const char* block) {
  UNROLL
  for (uint at = 0; at < BLOCK_BYTES; at += 16 * GROUP_SIZE)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target + at + 16 * LOCAL_ID),
                 "l"(block + at + 16 * LOCAL_ID)
                 : "memory");
}

// `half` chooses eight of the sixteen lines of `b`.
FUNCTION void multiply_add(float* d, const Matrix& a, const Matrix& b, uint half) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
      "%9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "r"(b.r[half]), "r"(b.r[half + 2]));
}

KERNEL multiply(OUT(float) c, OUT(uint) marks, IN(char) panels, IN(uint2) notes, uint m, uint n,
                uint k) {
  extern __shared__ __align__(128) char memory[];
  const uint base = (uint)__cvta_generic_to_shared(memory), blocks = pieces(k, BLOCK_TERMS);
  const uint2 tile = tile_at(GROUP_ID, pieces(m, PANEL), pieces(n, PANEL));
  const auto fetch = [&](uint block) {
    const uint a = base + block % 2 * 2 * BLOCK_BYTES, b_panel = pieces(m, PANEL) + tile.y;
    start_copy(a, panels + (u64)(tile.x * blocks + block) * BLOCK_BYTES);
    start_copy(a + BLOCK_BYTES, panels + (u64)(b_panel * blocks + block) * BLOCK_BYTES);
  };
  float sums[HELD] = {}, fresh[HELD] = {};
  fetch(0);
  NO_UNROLL
  for (uint block = 0; block < blocks; block++) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    BARRIER();
    if (block + 1 < blocks) fetch(block + 1);
    const uint a = base + block % 2 * 2 * BLOCK_BYTES, b = a + BLOCK_BYTES,
               top = LOCAL_ID / 32 * 16;
    UNROLL
    for (uint step = 0; step < STEPS; step++) {
      // The guard wants the last step to hold terms.
      if (block * BLOCK_TERMS + 16 * step >= k) break;
      const Matrix a_high = load_matrix(a, top, step),
                   a_low = load_matrix(a + PART_BYTES, top, step);
      UNROLL
      for (uint left = 0; left < PANEL; left += 16) {
        const Matrix b_high = load_matrix(b, left, step),
                     b_low = load_matrix(b + PART_BYTES, left, step);
        UNROLL
        for (uint half = 0; half < 2; half++) {
          const uint at = left / 2 + 4 * half;
          UNROLL
          for (uint i = at; i < at + 4; i++)
            sums[i] += fresh[i], fresh[i] = 0;
          multiply_add(fresh + at, a_high, b_low, half);
          multiply_add(fresh + at, a_low, b_high, half);
          multiply_add(fresh + at, a_high, b_high, half);
        }
      }
    }
  }
  finish(c, marks, m, n, square_at(notes, m, n, tile.x, tile.y), sums, fresh);
}
