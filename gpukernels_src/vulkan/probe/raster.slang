// Every probe of the graphics pipeline draws copies of one outline, called stamps.
//
// The low CORNER_BITS of a vertex index choose a corner of the outline. The rest, and the instance,
// choose the stamp. Positions are in pixels. Each case counts its own pixels, circles or triangles.

#include "portable/probe/scramble.h"
#include "portable/probe/squared.h"

struct Stamp {
  int2 place;
  uint colour;
}

struct Constants {
  float2* corners;
  Stamp* stamps;
  float4* source;
  float4* target;
  float2 pixel_size;
  uint stamps_per_instance;
  // For the fragment shader; each says what it takes them for.
  uint first;
  uint second;
}
[[vk::push_constant]] ConstantBuffer<Constants> given;

struct Fragment {
  float4 position : SV_Position;
  nointerpolation int2 place;
  nointerpolation uint colour;
}

[shader("vertex")]
Fragment place_stamps(uint vertex: SV_VulkanVertexID, uint instance: SV_VulkanInstanceID) {
  const Stamp stamp = given.stamps[instance * given.stamps_per_instance + (vertex >> CORNER_BITS)];
  const float2 pixel = given.corners[vertex % (1 << CORNER_BITS)] + float2(stamp.place);
  return {float4(pixel * given.pixel_size - 1, 0, 1), stamp.place, stamp.colour};
}

[shader("fragment")]
float4 paint(Fragment fragment) : SV_Target { return unpackUnorm4x8ToFloat(fragment.colour); }

// first: the square of the radius.
[shader("fragment")]
float4 paint_circle(Fragment fragment) : SV_Target {
  const int2 offset = int2(fragment.position.xy) - fragment.place;
  if (offset.x * offset.x + offset.y * offset.y > int(given.first)) discard;
  return unpackUnorm4x8ToFloat(fragment.colour);
}

// One random colour to each block of 2^block_bits pixels a side, as fine as 16 bits can hold.
float4 block_noise(uint2 pixel, uint block_bits) {
  const uint2 block = pixel >> block_bits;
  const uint seed = 2 * (block.y << 14 | block.x);
  return float4(unpackUnorm2x16ToFloat(scramble(seed)), unpackUnorm2x16ToFloat(scramble(seed + 1)));
}

// first: block_bits.
[shader("fragment")]
float4 paint_noise(Fragment fragment) : SV_Target {
  return block_noise(uint2(fragment.position.xy), given.first);
}

KERNEL store_noise([format("rgba8")] uniform RWTexture2D<float4> image, VALUE(uint) width,
                   VALUE(uint) block_bits) {
  const uint2 pixel = uint2(GLOBAL_ID % width, GLOBAL_ID / width);
  image[pixel] = block_noise(pixel, block_bits);
}

// first: whether to go by columns. second: the side of the square.
uint2 stored_pixel(Fragment fragment) {
  return uint2(given.first != 0 ? fragment.position.yx : fragment.position.xy);
}

[shader("fragment")]
void square_buffer(Fragment fragment) {
  const uint2 pixel = stored_pixel(fragment);
  const uint place = pixel.y * given.second + pixel.x;
  STORE16(given.target, place, squared(LOAD16(given.source, place)));
}

[shader("fragment")]
void square_image(Fragment fragment, [format("rgba32f")] uniform RWTexture2D<float4> source,
                  [format("rgba32f")] uniform RWTexture2D<float4> target) {
  target[stored_pixel(fragment)] = squared(source[stored_pixel(fragment)]);
}

[shader("fragment")]
float4 square_attachment([[vk::input_attachment_index(0)]] uniform SubpassInput<float4> source)
    : SV_Target {
  return squared(source.SubpassLoad());
}

bool is_helper() {
  return spirv_asm { result:$$bool = OpLoad builtin(HelperInvocation:bool) };
}

uint pixel_number(Fragment fragment) {
  return uint(fragment.position.y) << 16 | uint(fragment.position.x);
}

// The lane, the subgroup's first visible pixel, and the stamp's colour.
[shader("fragment")]
uint4 map_lanes(Fragment fragment) : SV_Target {
  // WaveGetLaneIndex leaves out the decoration that a fragment shader needs.
  const uint lane = spirv_asm {
    OpCapability GroupNonUniform;
    OpDecorate builtin(SubgroupLocalInvocationId:uint) Flat;
    result:$$uint = OpLoad builtin(SubgroupLocalInvocationId:uint)
  };
  const uint first = WaveActiveMin(is_helper() ? ~0u : pixel_number(fragment));
  return uint4(lane, first, 0, fragment.colour);
}

// How many of the quad's other lanes say that they are helpers, and prove it with their pixel.
uint answering_helpers(Fragment fragment) {
  const uint own = pixel_number(fragment), token = is_helper() ? own : 0;
  return uint(QuadReadAcrossX(token) == (own ^ 1)) +
         uint(QuadReadAcrossY(token) == (own ^ 0x10000)) +
         uint(QuadReadAcrossDiagonal(token) == (own ^ 0x10001));
}

[shader("fragment")]
uint4 count_helpers(Fragment fragment) : SV_Target {
  return uint4(answering_helpers(fragment), 0, 0, fragment.colour);
}

[shader("fragment")]
uint4 count_helpers_with_derivatives(Fragment fragment) : SV_Target {
  const uint helpers = answering_helpers(fragment);
  const float2 slopes = float2(ddx(fragment.position.x), ddy(fragment.position.y));
  return uint4(helpers, uint2(round(slopes)), fragment.colour);
}
