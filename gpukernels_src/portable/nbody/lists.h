// A list is `capacity` blocks of four neighbours. The blocks of 32 atoms are interleaved, so that
// neighbouring threads read neighbouring memory. The last block is filled with the padding atom.

#define BLOCK_STRIDE 32

FUNCTION uint first_block(uint i, uint capacity) {
  return i / BLOCK_STRIDE * BLOCK_STRIDE * capacity + i % BLOCK_STRIDE;
}
