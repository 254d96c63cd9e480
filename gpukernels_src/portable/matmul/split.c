// Turns both operands into the blocks of panels.h: `clear`, then `find_peaks`, then `split`.
// Shape: a group of 256 takes one square of square.h, which is half a block.
// Work: not counted, but inside the product's time.
#include "portable/matmul/panels.h"
#include "portable/matmul/square.h"
#include "portable/matmul/tiles.h"

FUNCTION uint magnitude_bits(float value) {
  return AS_UINT(value) & 0x7FFFFFFFu;
}

KERNEL clear(OUT(uint) notes, OUT(uint) marks, VALUE(uint) note_count, VALUE(uint) mark_count) {
  if (GLOBAL_ID < note_count) notes[GLOBAL_ID] = 0;
  if (GLOBAL_ID < mark_count) marks[GLOBAL_ID] = 0;
}

KERNEL find_peaks(OUT(uint) notes, OPERANDS) {
  SHARED float square[SIDE * PITCH];
  const uint blocks = pieces(k, SIDE);
  const uint top = GROUP_ID / blocks * SIDE, left = GROUP_ID % blocks * SIDE;
  READ_SQUARE(top, left, pieces(m, PANEL) * PANEL)
  if (LOCAL_ID < SIDE) {
    uint peak = 0;
    UNROLL
    for (uint term = 0; term < SIDE; term++)
      peak = max(peak, magnitude_bits(square[LOCAL_ID * PITCH + term]));
    ATOMIC_MAX(notes[2 * (top + LOCAL_ID)], peak);
  }
}

KERNEL split(OUT(uint4) panels, OUT(uint) notes, OPERANDS) {
  SHARED float square[SIDE * PITCH];
  const uint blocks = pieces(k, SIDE);
  // Backwards, to begin with what `find_peaks` left in the cache.
  const uint index = (pieces(m, PANEL) + pieces(n, PANEL)) * (PANEL / SIDE) * blocks - 1 - GROUP_ID;
  const uint top = index / blocks * SIDE, block = index % blocks;
  READ_SQUARE(top, block * SIDE, pieces(m, PANEL) * PANEL)
  UNROLL
  for (uint pass = 0; pass < READS / 8; pass++) {
    const uint item = pass * GROUP_SIZE + LOCAL_ID;
    const uint within = BY_LINES != 0 ? item / 8 : item % SIDE,
               eighth = BY_LINES != 0 ? item % 8 : item / SIDE;
    const uint line = top + within;
    const float scale = power_of_two(scale_exponent(notes[2 * line]));
    uint high[4] = {0, 0, 0, 0}, low[4] = {0, 0, 0, 0}, losses = 0;
    UNROLL
    for (uint i = 0; i < 8; i++) {
      const float term = square[within * PITCH + 8 * eighth + i], scaled = term * scale;
      const float size = ABS(scaled), grains = scaled * power_of_two(24);
      const bool subnormal = size < power_of_two(-14);
      // Rounded as an integer, because some compilers drop a conversion to fp16 and back.
      const float rounded = subnormal ? scaled : AS_FLOAT((AS_UINT(scaled) + 0x1000) & ~0x1FFFu);
      high[i / 2] |= to_half(rounded) << (i % 2 * 16);
      low[i / 2] |= to_half(scaled - rounded) << (i % 2 * 16);
      const bool lost = subnormal || (size < 0.25f && grains != floor(grains));
      if (lost && magnitude_bits(term) != 0) losses++;
    }
    if (losses != 0) ATOMIC_ADD(notes[2 * line + 1], losses);
    const uint unit =
        BY_LINES != 0 ? line % PANEL * 8 + (eighth ^ line % 8) : eighth * PANEL + line % PANEL;
    const u64 at = ((u64)(line / PANEL) * blocks + block) * (BLOCK_BYTES / 16) + unit;
    STORE16(panels, at, MAKE(uint4, high[0], high[1], high[2], high[3]));
#if PARTS == 2
    STORE16(panels, at + PART_BYTES / 16, MAKE(uint4, low[0], low[1], low[2], low[3]));
#endif
  }
}
