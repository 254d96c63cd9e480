// Rays on the driver's ray-tracing pipeline.
// Shape: one launch index per ray. A payload carries WORDS words beside the hit; every shader that
// ends a ray changes each of them, LOOPS times over, and the caller folds them all into a shade.
// Work: every launched ray counts once, hit or miss. Each writes its own result; no counter.

#include "vulkan/ray_common.slang"

struct Payload {
  float distance;
  int face;
#if WORDS
  uint words[WORDS];
#endif
};

void finish(inout Payload payload, float distance, int face) {
  payload.distance = distance;
  payload.face = face;
#if WORDS
  UNROLL
  for (uint i = 0; i < WORDS; i++)
    payload.words[i] = churn(payload.words[i] + face, LOOPS);
#endif
}

[shader("raygeneration")]
void generate() {
  const uint index = DispatchRaysIndex().x;
  Payload payload;
#if WORDS
  UNROLL
  for (uint i = 0; i < WORDS; i++)
    payload.words[i] = index * WORDS + i;
#endif
  uint hit_group = 0;
#if RAY_PICKS_SHADER
  if (hashed(index) % 100 >= arguments.coherence_percent) hit_group = hashed(~index) % 4;
#endif
  const RaytracingAccelerationStructure scene = RaytracingAccelerationStructure(arguments.scene);
  TraceRay(scene, RAY_FLAGS, 0xFF, hit_group, 0, 0, load_ray(index), payload);
  arguments.distances[index] = payload.distance;
  arguments.faces[index] = payload.face;
#if WORDS
  uint shade = 0;
  UNROLL
  for (uint i = 0; i < WORDS; i++)
    shade += payload.words[i];
  arguments.shades[index] = shade;
#endif
}

[shader("miss")]
void miss(inout Payload payload) {
  finish(payload, MISSED, -1);
}

[shader("closesthit")]
void closest_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes unused) {
  finish(payload, RayTCurrent(), InstanceIndex() * arguments.faces_per_instance + PrimitiveIndex());
}

[shader("anyhit")]
void any_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes unused) {
  if (!is_solid(PrimitiveIndex())) IgnoreHit();
}

[shader("intersection")]
void intersect() {
  const float distance = entry_distance(PrimitiveIndex(), ObjectRayOrigin(), ObjectRayDirection());
  BuiltInTriangleIntersectionAttributes unused = {};
  if (distance >= 0) ReportHit(distance, 0, unused);
}
