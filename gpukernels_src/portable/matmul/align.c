// Copies int8 operands into the one layout that cuBLAS multiplies on tensor cores: A's lines and
// then B's, each with its terms adjacent and padded with zeros to `pitch` words.
// Shape: a group of 256 takes one square of square.h.
// Work: not counted, but inside the product's time.
#include "portable/matmul/square.h"
#include "portable/matmul/tiles.h"

KERNEL align(OUT(uint) lines, VALUE(uint) pitch, OPERANDS) {
  SHARED int square[SIDE * PITCH];
  const uint across = pieces(k, SIDE), b_top = pieces(m, SIDE) * SIDE;
  const uint top = GROUP_ID / across * SIDE, left = GROUP_ID % across * SIDE;
  READ_SQUARE(top, left, b_top)
  const uint first = top < b_top ? top : m + top - b_top, end = top < b_top ? m : m + n;
  UNROLL
  for (uint pass = 0; pass < READS / 4; pass++) {
    const uint line = pass * (GROUP_SIZE / 16) + LOCAL_ID / 16, word = LOCAL_ID % 16;
    uint bytes = 0;
    UNROLL
    for (uint i = 0; i < 4; i++)
      bytes |= ((uint)square[line * PITCH + 4 * word + i] & 255) << 8 * i;
    if (first + line < end && left / 4 + word < pitch)
      lines[(u64)(first + line) * pitch + left / 4 + word] = bytes;
  }
}
