// The search for one ray's closest hit, or with ANY_HIT for the first that is found.

#include "portable/bvh/ray.h"

// The face of a ray that is still to be traced.
#define UNTRACED (-2)

// `limits` holds the least and the greatest distance; `limit_stride` is 0 if all rays share them.
// clang-format off
#define TRACE_PARAMETERS                                            \
  IN(uint4) nodes, IN(ROW) rows, IN(uint) order, IN(REAL) frame,    \
  IN(REAL) origins, IN(REAL) directions, IN(REAL) limits,           \
  OUT(REAL) distances, OUT(int) faces, VALUE(uint) count, VALUE(uint) limit_stride
// clang-format on
#define BEGIN_SEARCH(index)                                                      \
  search_along(aim(frame, origins + 3 * (u64)index, directions + 3 * (u64)index, \
                   limits + limit_stride * index))
#define REPORT(search, index) report(search, order, frame, distances + index, faces + index)

typedef struct {
  Ray ray;
  // The depth beyond which no box is of interest.
  int farthest;
  int triangle;
} Search;

FUNCTION Search search_along(Ray ray) {
  Search search;
  search.ray = ray;
  search.farthest = DEPTH_BITS(ray.farthest);
  search.triangle = -1;
  return search;
}

FUNCTION int2 own_passage(Search search, uint4 child) {
  return passage(search.ray.line, search.ray.line, child, search.farthest);
}

FUNCTION Search after_triangle(Search search, CONST_POINTER(ROW) rows, int triangle) {
  const REAL depth = triangle_depth(search.ray, rows, triangle), best = search.ray.farthest;
  // Of faces at one depth the first wins, so the order of the visits does not show.
  const bool nearer = (depth < best) | ((depth == best) & ((uint)triangle < (uint)search.triangle));
  if (nearer & (depth >= search.ray.nearest)) {
    search.ray.farthest = depth;
    search.farthest = ANY_HIT != 0 ? -1 : DEPTH_BITS(ABS(depth));
    search.triangle = triangle;
  }
  return search;
}

FUNCTION void report(Search search, CONST_POINTER(uint) order, CONST_POINTER(REAL) frame,
                     POINTER(REAL) distance, POINTER(int) face) {
  const REAL reached = (search.ray.skipped + search.ray.farthest * frame[4]) * search.ray.stretch;
  distance[0] = search.triangle < 0 ? AS_FLOAT(0x7F800000u) : reached;
  face[0] = search.triangle < 0 ? -1 : (int)order[search.triangle];
}
