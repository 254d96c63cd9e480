// Split operands, and the guard that decides whether their product can be trusted.
//
// A line is scaled by a power of two, to a peak under 2^15. Each term then becomes PARTS fp16
// numbers: its rounded value, and what that left out. A block holds BLOCK_TERMS terms of the
// PANEL lines of one panel, part after part. A panel's blocks are adjacent; A's panels precede B's.
// A part is made of units of eight terms. With BY_LINES a line's units are adjacent, and shuffled
// so that eight lines cover all banks of shared memory; without, the same unit of all lines is.
//
// Each line has two words of notes: the bits of its largest magnitude, and how many of its terms
// were too small for fp16 to hold them to float32's precision.
#define PANEL 128
#define BLOCK_TERMS 64
#define PART_BYTES (PANEL * BLOCK_TERMS * 2)
#define BLOCK_BYTES (PARTS * PART_BYTES)
#define INFINITE_BITS 0x7F800000u

FUNCTION float power_of_two(int exponent) {
  return AS_FLOAT((uint)(exponent + 127) << 23);
}

FUNCTION int scale_exponent(uint peak) {
  return min(127 + 14 - (int)(peak >> 23), 126);
}

// In two steps, because the whole factor may lie outside float32 when the result does not.
FUNCTION float unscaled(float sum, uint2 row, uint2 column) {
  const int exponent = -scale_exponent(row.x) - scale_exponent(column.x);
  return sum * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

// A term that was too small is off by at most 2^-25, and meets a factor under 2^15. All such losses
// together must stay under 2^-23 of the two numbers in the last addition: one more rounding.
FUNCTION bool trusted(float earlier, float last, uint2 row, uint2 column) {
  const uint losses = (column.x != 0 ? row.y : 0) + (row.x != 0 ? column.y : 0);
  const float magnitude = ABS(earlier) + ABS(last);
  return max(row.x, column.x) < INFINITE_BITS && (float)losses * 8192.0f <= magnitude;
}
