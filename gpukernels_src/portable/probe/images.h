// Images as an entry's first parameters; backends/textures/ makes and binds them.
//
// SAMPLE filters a TEXTURE bilinearly at coordinates that repeat after 1. LOAD_PIXEL and
// STORE_PIXEL take the integer coordinates of an rgba32f storage image.

#if defined(DIALECT_VULKAN)
#define TEXTURE uniform Sampler2D
#define IMAGE_IN [format("rgba32f")] uniform RWTexture2D<float4>
#define IMAGE_OUT IMAGE_IN
#define SAMPLE(image, u, v) image.SampleLevel(float2(u, v), 0)
#define LOAD_PIXEL(image, x, y) image[uint2(x, y)]
#define STORE_PIXEL(image, x, y, value) image[uint2(x, y)] = value

#elif defined(DIALECT_OPENCL)
__constant sampler_t BILINEAR = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
#define TEXTURE __read_only image2d_t
#define IMAGE_IN __read_only image2d_t
#define IMAGE_OUT __write_only image2d_t
#define SAMPLE(image, u, v) read_imagef(image, BILINEAR, (float2)(u, v))
#define LOAD_PIXEL(image, x, y) read_imagef(image, (int2)(x, y))
#define STORE_PIXEL(image, x, y, value) write_imagef(image, (int2)(x, y), value)

#else
#ifdef __HIP__
#define TEXTURE hipTextureObject_t
#define IMAGE_IN hipSurfaceObject_t
#else
#define TEXTURE cudaTextureObject_t
#define IMAGE_IN cudaSurfaceObject_t
#endif
#define IMAGE_OUT IMAGE_IN
#define SAMPLE(image, u, v) tex2D<float4>(image, u, v)
#define LOAD_PIXEL(image, x, y) surf2Dread<float4>(image, 16 * (x), y)
#define STORE_PIXEL(image, x, y, value) surf2Dwrite(value, image, 16 * (x), y)
#endif
