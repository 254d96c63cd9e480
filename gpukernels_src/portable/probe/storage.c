// Read, square and write back a square of 16-byte pixels, 2^side_bits a side.
//
// Neighbouring threads go along a row or, `by_columns`, down a column.
// Work: 16 bytes read and 16 written for each pixel.

#include "portable/probe/squared.h"

#define SQUARE_RUN(count)                                    \
  if (run == count) {                                        \
    float4 values[count];                                    \
    UNROLL                                                   \
    for (uint i = 0; i < count; i++)                         \
      values[i] = LOAD16(source, place * count + i);         \
    UNROLL                                                   \
    for (uint i = 0; i < count; i++)                         \
      STORE16(target, place* count + i, squared(values[i])); \
  }

// A thread takes a `run` of 1, 2, 4 or 8 pixels; by columns, of 1.
KERNEL square_buffer(IN(float4) source, OUT(float4) target, VALUE(uint) side_bits,
                     VALUE(uint) by_columns, VALUE(uint) run) {
  const uint along = GLOBAL_ID & ((1u << side_bits) - 1), across = GLOBAL_ID >> side_bits;
  const uint place = by_columns != 0 ? (along << side_bits) + across : GLOBAL_ID;
  SQUARE_RUN(1)
  SQUARE_RUN(2)
  SQUARE_RUN(4)
  SQUARE_RUN(8)
}

#if WITH_IMAGES
#include "portable/probe/images.h"

KERNEL square_image(IMAGE_IN source, IMAGE_OUT target, VALUE(uint) side_bits,
                    VALUE(uint) by_columns) {
  const uint along = GLOBAL_ID & ((1u << side_bits) - 1), across = GLOBAL_ID >> side_bits;
  const uint x = by_columns != 0 ? across : along, y = by_columns != 0 ? along : across;
  STORE_PIXEL(target, x, y, squared(LOAD_PIXEL(source, x, y)));
}
#endif
