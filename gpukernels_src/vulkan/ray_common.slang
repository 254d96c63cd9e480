// What the ray-tracing pipeline and ray queries share: their arguments, rays and primitives.

#include "portable/rays/hash.h"

#define TRIANGLES 0
#define SPHERES 1
#define BOXES 2
#define MISSED asfloat(0x7F800000)
#define RAY_FLAGS (FIRST_HIT ? RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH : RAY_FLAG_NONE)

struct Arguments {
  u64 scene;
  // The lowest and highest corner of each sphere or box.
  float3* corners;
  float3* origins;
  float3* directions;
  float* limits;
  float* distances;
  int* faces;
  uint* shades;
  uint count;
  uint limit_stride;
  uint faces_per_instance;
  uint first_solid;
  uint solid_percent;
  uint coherence_percent;
};

[[vk::push_constant]]
ConstantBuffer<Arguments> arguments;

RayDesc load_ray(uint index) {
  RayDesc ray;
  ray.Origin = arguments.origins[index];
  ray.Direction = arguments.directions[index];
  ray.TMin = arguments.limits[arguments.limit_stride * index];
  ray.TMax = arguments.limits[arguments.limit_stride * index + 1];
  return ray;
}

bool is_solid(uint face) {
  return face >= arguments.first_solid && hashed(face) % 100 < arguments.solid_percent;
}

// Where a ray enters a sphere or a box; negative if it does not.
float entry_distance(uint primitive, float3 origin, float3 direction) {
  const float3 low = arguments.corners[2 * primitive] - origin;
  const float3 high = arguments.corners[2 * primitive + 1] - origin;
#if PRIMITIVE == SPHERES
  const float3 centre = (low + high) / 2;
  const float radius = (high.x - low.x) / 2, along = dot(centre, direction);
  const float3 aside = centre - along * direction;
  const float half_chord_squared = radius * radius - dot(aside, aside);
  return half_chord_squared < 0 ? -1 : along - sqrt(half_chord_squared);
#else
  const float3 slope = 1 / select(direction == 0, float3(1e-20), direction);
  const float3 near = min(low * slope, high * slope), far = max(low * slope, high * slope);
  const float enters = max(max(near.x, near.y), near.z);
  return enters <= min(min(far.x, far.y), far.z) ? enters : -1;
#endif
}
