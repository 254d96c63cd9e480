// Closest hits of parallel rays, on the driver's ray-tracing pipeline.
// Shape: one launch index per point of a square lattice, so neighbours in a subgroup stay close.
// Work: every launched ray counts once, hit or miss. Each writes its own result; no counter.

struct Hit {
  float distance;
  int face;
};

struct Arguments {
  u64 scene;
  Hit* hits;
  float3 first_origin;
  float spacing;
  float length;
};

[[vk::push_constant]]
ConstantBuffer<Arguments> arguments;

[shader("raygeneration")]
void generate() {
  const uint2 point = DispatchRaysIndex().xy;
  RayDesc ray;
  ray.Origin = arguments.first_origin + float3(float2(point) * arguments.spacing, 0);
  ray.Direction = float3(0, 0, 1);
  ray.TMin = 0;
  ray.TMax = arguments.length;
  Hit hit;
  const uint flags = RAY_FLAG_FORCE_OPAQUE;
  TraceRay(RaytracingAccelerationStructure(arguments.scene), flags, 0xFF, 0, 0, 0, ray, hit);
  arguments.hits[point.y * DispatchRaysDimensions().x + point.x] = hit;
}

[shader("miss")]
void miss(inout Hit hit) {
  hit.distance = asfloat(0x7F800000);
  hit.face = -1;
}

[shader("closesthit")]
void closest_hit(inout Hit hit, BuiltInTriangleIntersectionAttributes attributes) {
  hit.distance = RayTCurrent();
  hit.face = PrimitiveIndex();
}
