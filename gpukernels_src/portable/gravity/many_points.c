// The direct sum for many points. A thread holds ITEMS points, and a group takes them through one
// slice of SLICE faces, a tile at a time: each thread prepares one face in shared memory, and all
// read it from there. Short slices balance the load and keep float32 sums accurate.
// Work: one face-point for each face and point. Output: sums[slice][point][component].
#include "portable/gravity/face.h"

// A CPU's compiler turns a plain loop over the items into vector instructions.
#if GROUP_SIZE == 1
#define EACH_ITEM for (int item = 0; item < ITEMS; item++)
#else
#define EACH_ITEM \
  UNROLL          \
  for (int item = 0; item < ITEMS; item++)
#endif

KERNEL many_points(IN(REAL) vertices, IN(uint) faces, OUT(REAL) partial, VALUE(REAL) on_plane,
                   VALUE(uint) face_count, VALUE(uint) slices, IN(REAL) points,
                   VALUE(uint) point_count) {
  SHARED Face tile[GROUP_SIZE];
  const uint slice = GROUP_ID % slices;
  const uint first_point = GROUP_ID / slices * (GROUP_SIZE * ITEMS) + LOCAL_ID;

  REAL x[ITEMS], y[ITEMS], z[ITEMS], sums[COMPONENTS][ITEMS];
  EACH_ITEM {
    const Vector point = row_of(points, min(first_point + item * GROUP_SIZE, point_count - 1));
    x[item] = point.x;
    y[item] = point.y;
    z[item] = point.z;
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
      sums[k][item] = ZERO;
  }

  const uint stop = min((slice + 1) * SLICE, face_count);
  for (uint first = slice * SLICE; first < stop; first += GROUP_SIZE) {
    CONST_POINTER(uint) corners = faces + 3 * (u64)min(first + LOCAL_ID, stop - 1);
    BARRIER();
    tile[LOCAL_ID] = face_of(row_of(vertices, corners[0]), row_of(vertices, corners[1]),
                             row_of(vertices, corners[2]));
    BARRIER();

    const uint filled = min((uint)GROUP_SIZE, stop - first);
    NO_UNROLL
    for (uint at = 0; at < filled; at++) {
      const Face face = tile[at];
      int any_near = 0;
      EACH_ITEM {
        const Vector point = vector_of(x[item], y[item], z[item]);
        const Share share = distant_share(face, point);
        ACCUMULATE(sums, item, face.normal, share)
        any_near |= is_near(face, point) ? 1 : 0;
      }
      if (any_near == 0) continue;
      EACH_ITEM {
        const Vector point = vector_of(x[item], y[item], z[item]);
        if (is_near(face, point)) {
          const Share share = near_share(tile[at], point, on_plane);
          ACCUMULATE(sums, item, face.normal, share)
        }
      }
    }
  }

  EACH_ITEM {
    const uint point = first_point + item * GROUP_SIZE;
    if (point < point_count) {
      UNROLL
      for (int k = 0; k < COMPONENTS; k++) {
        partial[(slice * point_count + point) * COMPONENTS + k] = sums[k][item];
      }
    }
  }
}
