// The device's part in checking hits: it lists every primitive whose box a sampled ray meets.
// Shape: a thread per primitive tries every sampled ray. There is no tree, and nothing in common
// with the code that is checked.
// Work: none is counted.

// A picked ray is its origin, its direction, and the greatest distance that it may go.
KERNEL pick_rays(IN(float) origins, IN(float) directions, IN(float) limits, IN(uint) chosen,
                 OUT(float) picked, VALUE(uint) count, VALUE(uint) limit_stride) {
  if (GLOBAL_ID >= count) return;
  const uint ray = chosen[GLOBAL_ID];
  for (uint axis = 0; axis < 3; axis++) {
    picked[7 * GLOBAL_ID + axis] = origins[3 * ray + axis];
    picked[7 * GLOBAL_ID + 3 + axis] = directions[3 * ray + axis];
  }
  picked[7 * GLOBAL_ID + 6] = limits[limit_stride * ray + 1];
}

// A primitive lies in the box of its three `corners`. `probes` are picked rays whose directions
// are inverted. `pairs` gets a ray and a primitive for each meeting, as long as it has room.
KERNEL list_meetings(IN(float) vertices, IN(uint) corners, IN(float) probes, OUT(uint) pair_count,
                     OUT(uint2) pairs, VALUE(uint) primitives, VALUE(uint) rays, VALUE(uint) room,
                     VALUE(float) margin) {
  if (GLOBAL_ID >= primitives) return;
  float low[3], high[3];
  UNROLL
  for (uint axis = 0; axis < 3; axis++) {
    const float a = vertices[3 * corners[3 * GLOBAL_ID] + axis];
    const float b = vertices[3 * corners[3 * GLOBAL_ID + 1] + axis];
    const float c = vertices[3 * corners[3 * GLOBAL_ID + 2] + axis];
    low[axis] = min(min(a, b), c) - margin;
    high[axis] = max(max(a, b), c) + margin;
  }
  for (uint ray = 0; ray < rays; ray++) {
    float enters = 0, leaves = probes[7 * ray + 6];
    UNROLL
    for (uint axis = 0; axis < 3; axis++) {
      const float to_low = (low[axis] - probes[7 * ray + axis]) * probes[7 * ray + 3 + axis];
      const float to_high = (high[axis] - probes[7 * ray + axis]) * probes[7 * ray + 3 + axis];
      enters = max(enters, min(to_low, to_high));
      leaves = min(leaves, max(to_low, to_high));
    }
    if (enters <= leaves) {
      const uint pair = ATOMIC_ADD(pair_count[0], 1);
      if (pair < room) pairs[pair] = MAKE(uint2, ray, GLOBAL_ID);
    }
  }
}
