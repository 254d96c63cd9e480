// Bilinear samples of a texture, for a picture that is 2^side_bits pixels wide.
//
// A group is a tile of TILE x TILE pixels. Every sample lies a quarter of a texel off a centre, or
// a multiple of that, so that four texels count and every filter's weights are exact.
// One pass of `groups` groups is over before a host can launch the next, so a launch has many.

#include "portable/probe/images.h"
#include "portable/probe/scramble.h"

FUNCTION uint2 own_pixel(uint side_bits, uint groups) {
  const uint tile = GROUP_ID & (groups - 1), tiles_across = (1u << side_bits) / TILE;
  return MAKE(uint2, (tile & (tiles_across - 1)) * TILE + LOCAL_ID % TILE,
              (tile * TILE >> side_bits) * TILE + LOCAL_ID / TILE);
}

FUNCTION float brightness(float4 colour) {
  return colour.x + colour.y + colour.z + colour.w;
}

// Each block of 2^block_bits pixels a side jumps by hashed texels, masked by `reach`.
// Work: one sample for each pixel.
KERNEL lookup(TEXTURE image, OUT(float) picture, VALUE(float) texel, VALUE(float) scale,
              VALUE(uint) block_bits, VALUE(uint) reach, VALUE(uint) side_bits,
              VALUE(uint) groups) {
  const uint2 pixel = own_pixel(side_bits, groups);
  const uint jump = scramble((pixel.y >> block_bits << side_bits) + (pixel.x >> block_bits));
  const float u = pixel.x * scale + (jump & reach) + 0.75f;
  const float v = pixel.y * scale + (jump >> 16 & reach) + 0.75f;
  picture[(pixel.y << side_bits) + pixel.x] = brightness(SAMPLE(image, u * texel, v * texel));
}

// Work: SAMPLES samples for each pixel, anywhere in the texture.
KERNEL scatter(TEXTURE image, OUT(float) picture, VALUE(float) texel_x, VALUE(float) texel_y,
               VALUE(uint) reach, VALUE(uint) groups) {
  const uint pixel = (GROUP_ID & (groups - 1)) * GROUP_SIZE + LOCAL_ID;
  float sum = 0;
  UNROLL
  for (uint turn = 0; turn < SAMPLES; turn++) {
    const uint jump = scramble(pixel * SAMPLES + turn);
    const float u = (jump & reach) + 0.75f, v = (jump >> 16 & reach) + 0.75f;
    sum += brightness(SAMPLE(image, u * texel_x, v * texel_y));
  }
  picture[pixel] = sum;
}

// Reads every texel once, four to a sample: a pixel sums SAMPLES samples, a tile's height apart.
// Work: the bytes of the texture.
KERNEL read_all(TEXTURE image, OUT(float) picture, VALUE(float) texel_x, VALUE(float) texel_y,
                VALUE(uint) side_bits, VALUE(uint) groups) {
  const uint2 pixel = own_pixel(side_bits, groups);
  const uint top = pixel.y / TILE * TILE * SAMPLES + pixel.y % TILE;
  float sum = 0;
  UNROLL
  for (uint turn = 0; turn < SAMPLES; turn++) {
    const float u = 2 * pixel.x + 1, v = 2 * (top + turn * TILE) + 1;
    sum += brightness(SAMPLE(image, u * texel_x, v * texel_y));
  }
  picture[(pixel.y << side_bits) + pixel.x] = sum;
}
