// The direct sum for a few points. `slices` groups share one point, and their threads stride over
// the faces. A face is prepared from its indices and corners, 18 bytes in float32, since memory
// bounds a single point. With ONE_POINT the point arrives as arguments, which spares an upload.
// Work: one face-point for each face and point. Output: sums[slice][point][component].
#include "portable/gravity/face.h"

KERNEL few_points(IN(REAL) vertices, IN(uint) faces, OUT(REAL) partial, VALUE(REAL) on_plane,
                  VALUE(uint) face_count, VALUE(uint) slices,
#if ONE_POINT
                  VALUE(REAL) x, VALUE(REAL) y, VALUE(REAL) z) {
  const uint slice = GROUP_ID, row = slice;
  const Vector point = vector_of(x, y, z);
#else
                  IN(REAL) points, VALUE(uint) point_count) {
  const uint slice = GROUP_ID / point_count, row = GROUP_ID;
  const Vector point = row_of(points, GROUP_ID % point_count);
#endif
  SHARED REAL totals[COMPONENTS][GROUP_SIZE];
  REAL sums[COMPONENTS][1];
  UNROLL
  for (int k = 0; k < COMPONENTS; k++)
    sums[k][0] = ZERO;

  // Indices are fetched one turn ahead, so that a turn waits for memory once and not twice.
  uint at = slice * GROUP_SIZE + LOCAL_ID;
  CONST_POINTER(uint) corners = faces + 3 * (u64)min(at, face_count - 1);
  uint a = corners[0], b = corners[1], c = corners[2];
  while (at < face_count) {
    const Vector first = row_of(vertices, a), second = row_of(vertices, b);
    const Vector third = row_of(vertices, c);
    at += slices * GROUP_SIZE;
    corners = faces + 3 * (u64)min(at, face_count - 1);
    a = corners[0];
    b = corners[1];
    c = corners[2];

    const Face face = face_of(first, second, third);
    Share share;
    if (is_near(face, point)) {
      share = near_share(face, point, on_plane);
    } else {
      share = distant_share(face, point);
    }
    ACCUMULATE(sums, 0, face.normal, share)
  }

  UNROLL
  for (int k = 0; k < COMPONENTS; k++)
    totals[k][LOCAL_ID] = sums[k][0];
  for (uint width = GROUP_SIZE / 2; width > 0; width /= 2) {
    BARRIER();
    if (LOCAL_ID < width) {
      UNROLL
      for (int k = 0; k < COMPONENTS; k++) {
        totals[k][LOCAL_ID] += totals[k][LOCAL_ID + width];
      }
    }
  }
  if (LOCAL_ID == 0) {
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
      partial[row * COMPONENTS + k] = totals[k][0];
  }
}
