// Rays by inline queries, from a compute shader.
// Shape: a thread per ray, which judges the candidates that the driver cannot.
// Work: every launched ray counts once, hit or miss. Each writes its own result; no counter.

#include "vulkan/ray_common.slang"

KERNEL query() {
  if (GLOBAL_ID >= arguments.count) return;
  const RayDesc ray = load_ray(GLOBAL_ID);
  RayQuery<RAY_FLAGS> search;
  search.TraceRayInline(RaytracingAccelerationStructure(arguments.scene), 0, 0xFF, ray);
  float nearest = ray.TMax;
  while (search.Proceed()) {
    const uint primitive = search.CandidatePrimitiveIndex();
#if PRIMITIVE == TRIANGLES
    if (is_solid(primitive)) search.CommitNonOpaqueTriangleHit();
#else
    const float distance = entry_distance(primitive, ray.Origin, ray.Direction);
    if (distance >= ray.TMin && distance <= nearest && is_solid(primitive)) {
      nearest = distance;
      search.CommitProceduralPrimitiveHit(distance);
    }
#endif
  }
  const bool missed = search.CommittedStatus() == COMMITTED_NOTHING;
  arguments.distances[GLOBAL_ID] = missed ? MISSED : search.CommittedRayT();
  arguments.faces[GLOBAL_ID] = missed ? -1 : int(search.CommittedPrimitiveIndex());
}
