// A binary tree over triangles, split where their sorted Morton codes first differ (Karras, 2012).
// Shape: a thread per triangle or node. A node covers a run of sorted triangles, and reads its
// children's boxes from a pyramid over that order, so no thread waits for another.
// Work: each triangle counts once.

#include "portable/bits.h"
#include "portable/bvh/layout.h"

#define FAR 1e30f
#define CODE_AXIS_BITS 16

typedef struct {
  REAL at[3][3];
} Corners;

typedef struct {
  REAL low[3];
  REAL high[3];
} Bounds;

// In grid steps.
typedef struct {
  uint4 low;
  uint4 high;
} Box;

FUNCTION Bounds no_bounds() {
  Bounds bounds;
  UNROLL
  for (uint axis = 0; axis < 3; axis++) {
    bounds.low[axis] = FAR;
    bounds.high[axis] = -FAR;
  }
  return bounds;
}

FUNCTION Bounds around_both(Bounds a, Bounds b) {
  UNROLL
  for (uint axis = 0; axis < 3; axis++) {
    a.low[axis] = LESSER(a.low[axis], b.low[axis]);
    a.high[axis] = GREATER(a.high[axis], b.high[axis]);
  }
  return a;
}

FUNCTION Corners corners_of(CONST_POINTER(REAL) vertices, CONST_POINTER(uint) faces, uint face) {
  Corners corners;
  UNROLL
  for (uint corner = 0; corner < 3; corner++) {
    const u64 vertex = faces[3 * face + corner];
    UNROLL
    for (uint axis = 0; axis < 3; axis++)
      corners.at[corner][axis] = vertices[3 * vertex + axis];
  }
  return corners;
}

FUNCTION Bounds bounds_of(Corners corners) {
  Bounds bounds;
  UNROLL
  for (uint axis = 0; axis < 3; axis++) {
    const REAL a = corners.at[0][axis], b = corners.at[1][axis], c = corners.at[2][axis];
    bounds.low[axis] = LESSER(LESSER(a, b), c);
    bounds.high[axis] = GREATER(GREATER(a, b), c);
  }
  return bounds;
}

// A macro, because OpenCL declares shared memory only in kernels. The result is in `held[0]`.
#define REDUCE_BOUNDS(held, bounds)                                                             \
  SHARED Bounds held[GROUP_SIZE];                                                               \
  held[LOCAL_ID] = bounds;                                                                      \
  for (uint width = GROUP_SIZE / 2; width > 0; width /= 2) {                                    \
    BARRIER();                                                                                  \
    if (LOCAL_ID < width) held[LOCAL_ID] = around_both(held[LOCAL_ID], held[LOCAL_ID + width]); \
  }

KERNEL bound_parts(IN(REAL) vertices, IN(uint) faces, OUT(Bounds) parts, VALUE(uint) count,
                   VALUE(uint) part_count) {
  Bounds bounds = no_bounds();
  for (uint face = GLOBAL_ID; face < count; face += part_count * GROUP_SIZE)
    bounds = around_both(bounds, bounds_of(corners_of(vertices, faces, face)));
  REDUCE_BOUNDS(held, bounds)
  if (LOCAL_ID == 0) parts[GROUP_ID] = held[0];
}

KERNEL choose_frame(IN(Bounds) parts, OUT(REAL) frame, VALUE(uint) part_count) {
  Bounds bounds = no_bounds();
  for (uint part = LOCAL_ID; part < part_count; part += GROUP_SIZE)
    bounds = around_both(bounds, parts[part]);
  REDUCE_BOUNDS(held, bounds)
  if (LOCAL_ID != 0) return;
  // The floors keep scaled coordinates finite when the mesh is a point, or nearly.
  float side = 1e-18f;
  for (uint axis = 0; axis < 3; axis++) {
    const REAL low = held[0].low[axis];
    frame[axis] = low;
    side = GREATER(side, (float)(held[0].high[axis] - low));
    side = GREATER(side, 1e-15f * (float)GREATER(low, -low));
  }
  const uint exponent_above = (AS_UINT(side) >> 23) + 1;
  frame[3] = AS_FLOAT((2 * 127 + SPAN_EXPONENT - exponent_above) << 23);
  frame[4] = AS_FLOAT((exponent_above - SPAN_EXPONENT) << 23);
}

FUNCTION uint grid_step(REAL coordinate, CONST_POINTER(REAL) frame, uint axis) {
  const REAL scaled = (coordinate - frame[axis]) * frame[3];
  return LESSER((uint)(scaled * (1 / (GRID_UNIT * GRID_STEP))), CENTRE_MASK);
}

// The low 8 bits, moved to every third place.
FUNCTION uint spread(uint bits) {
  bits = ((bits & 0xFF) * 0x101) & 0x00F00F;
  bits = (bits * 0x11) & 0x0C30C3;
  return (bits * 0x5) & 0x249249;
}

KERNEL gather(IN(uint) values, IN(uint) order, OUT(uint) gathered, VALUE(uint) count) {
  if (GLOBAL_ID < count) gathered[GLOBAL_ID] = values[order[GLOBAL_ID]];
}

FUNCTION Box no_box() {
  Box box;
  box.low = MAKE(uint4, CENTRE_MASK, CENTRE_MASK, CENTRE_MASK, 0);
  box.high = MAKE(uint4, 0, 0, 0, 0);
  return box;
}

FUNCTION Box joined(Box a, Box b) {
  a.low = MAKE(uint4, min(a.low.x, b.low.x), min(a.low.y, b.low.y), min(a.low.z, b.low.z), 0);
  a.high =
      MAKE(uint4, max(a.high.x, b.high.x), max(a.high.y, b.high.y), max(a.high.z, b.high.z), 0);
  return a;
}

FUNCTION Box box_of(Bounds bounds, CONST_POINTER(REAL) frame) {
  Box box;
  box.low = MAKE(uint4, grid_step(bounds.low[0], frame, 0), grid_step(bounds.low[1], frame, 1),
                 grid_step(bounds.low[2], frame, 2), 0);
  box.high = MAKE(uint4, grid_step(bounds.high[0], frame, 0), grid_step(bounds.high[1], frame, 1),
                  grid_step(bounds.high[2], frame, 2), 0);
  return box;
}

// The coarse and the fine half of the Morton code of a box's centre. It has 48 bits, so that a
// detailed object in a vast scene is still told apart.
FUNCTION uint2 code_of(Box box) {
  const uint shift = CENTRE_BITS + 1 - CODE_AXIS_BITS;
  const uint x = (box.low.x + box.high.x) >> shift, y = (box.low.y + box.high.y) >> shift;
  const uint z = (box.low.z + box.high.z) >> shift;
  return MAKE(uint2, 4 * spread(x >> 8) + 2 * spread(y >> 8) + spread(z >> 8),
              4 * spread(x) + 2 * spread(y) + spread(z));
}

KERNEL encode(IN(REAL) vertices, IN(uint) faces, IN(REAL) frame, OUT(uint) fine, OUT(uint) coarse,
              VALUE(uint) count) {
  if (GLOBAL_ID >= count) return;
  const uint2 code = code_of(box_of(bounds_of(corners_of(vertices, faces, GLOBAL_ID)), frame));
  coarse[GLOBAL_ID] = code.x;
  fine[GLOBAL_ID] = code.y;
}

// The pyramid is a heap: box i joins 2i and 2i + 1, and the triangles' own begin at `base`.
FUNCTION Box load_box(CONST_POINTER(uint4) pyramid, uint i) {
  Box box;
  box.low = LOAD16(pyramid, 2 * i);
  box.high = LOAD16(pyramid, 2 * i + 1);
  return box;
}

FUNCTION void store_box(POINTER(uint4) pyramid, uint i, Box box) {
  STORE16(pyramid, 2 * i, box.low);
  STORE16(pyramid, 2 * i + 1, box.high);
}

// Stores the levels above a group's boxes, which are GROUP_SIZE of a level that is `base` wide.
#define RAISE_LEVELS(box)                                                    \
  SHARED Box level[2 * GROUP_SIZE];                                          \
  level[GROUP_SIZE + LOCAL_ID] = box;                                        \
  for (uint width = GROUP_SIZE / 2; width > 0; width /= 2) {                 \
    BARRIER();                                                               \
    const uint i = width + LOCAL_ID, above = base / (GROUP_SIZE / width);    \
    if (LOCAL_ID < width) level[i] = joined(level[2 * i], level[2 * i + 1]); \
    if (LOCAL_ID < width && LOCAL_ID < above)                                \
      store_box(pyramid, above + GROUP_ID * width + LOCAL_ID, level[i]);     \
  }

// `by_fine` and `by_coarse` are the orders that the two sorts gave.
KERNEL place_triangles(IN(REAL) vertices, IN(uint) faces, IN(REAL) frame, IN(uint) by_fine,
                       IN(uint) by_coarse, OUT(uint2) codes, OUT(uint) order, OUT(ROW) rows,
                       OUT(uint4) pyramid, VALUE(uint) count, VALUE(uint) base) {
  Box box = no_box();
  if (GLOBAL_ID < count) {
    const uint face = by_fine[by_coarse[GLOBAL_ID]];
    const Corners corners = corners_of(vertices, faces, face);
    box = box_of(bounds_of(corners), frame);
    codes[GLOBAL_ID] = code_of(box);
    order[GLOBAL_ID] = face;
    UNROLL
    for (uint axis = 0; axis < 3; axis++) {
      STORE_ROW(rows, 3 * GLOBAL_ID + axis, corners.at[0][axis] * frame[3],
                corners.at[1][axis] * frame[3], corners.at[2][axis] * frame[3]);
    }
    store_box(pyramid, base + GLOBAL_ID, box);
  }
  RAISE_LEVELS(box)
}

KERNEL raise_pyramid(OUT(uint4) pyramid, VALUE(uint) count, VALUE(uint) base) {
  Box box = no_box();
  if (GLOBAL_ID < count) box = load_box(pyramid, base + GLOBAL_ID);
  RAISE_LEVELS(box)
}

// Orders the lengths of the prefix that `other` shares with triangle i, whose code is `own`.
// Equal codes go on with the triangles' positions. Outside the array it is -1.
FUNCTION int shared_prefix(CONST_POINTER(uint2) codes, int count, uint2 own, int i, int other) {
  if (other < 0 || other >= count) return -1;
  const uint2 code = codes[other];
  if (code.x != own.x) return (int)LEADING_ZEROS(code.x ^ own.x);
  if (code.y != own.y) return 32 + (int)LEADING_ZEROS(code.y ^ own.y);
  return 64 + (int)LEADING_ZEROS(i ^ other);
}

// The child over the triangles `first` to `last`, which is `node` unless it is one triangle.
FUNCTION uint4 child(CONST_POINTER(uint4) pyramid, uint base, uint first, uint last, uint node) {
  Box box = no_box();
  uint begin = base + first, end = base + last + 1;
  while (begin < end) {
    if (begin % 2 == 1) box = joined(box, load_box(pyramid, begin));
    if (end % 2 == 1) box = joined(box, load_box(pyramid, end - 1));
    begin = (begin + 1) / 2;
    end /= 2;
  }
  return MAKE(uint4, slab_word(box.low.x, box.high.x), slab_word(box.low.y, box.high.y),
              slab_word(box.low.z, box.high.z), first == last ? ~first : node);
}

// Node i has triangle i at one end of its run. A lone triangle is both children of the root.
KERNEL link_nodes(IN(uint2) codes, IN(uint4) pyramid, OUT(uint4) nodes, VALUE(int) count,
                  VALUE(uint) base) {
  const int i = (int)GLOBAL_ID;
  if (i > 0 && i >= count - 1) return;
  const uint2 own = codes[i];
#define PREFIX(steps) shared_prefix(codes, count, own, i, i + (steps))
  const int way = PREFIX(1) >= PREFIX(-1) ? 1 : -1;
  const int outside = PREFIX(-way);
  int reach = 2;
  while (PREFIX(way * reach) > outside)
    reach *= 2;
  int run = 0;
  for (int stride = reach / 2; stride > 0; stride /= 2) {
    if (PREFIX(way * (run + stride)) > outside) run += stride;
  }
  const int common = PREFIX(way * run);
  int own_side = 0;
  for (int stride = reach / 2; stride > 0; stride /= 2) {
    if (PREFIX(way * (own_side + stride)) > common) own_side += stride;
  }
  const int first = min(i, i + way * run), last = max(i, i + way * run);
  const int left = i + way * own_side + min(way, 0), right = min(left + 1, last);
  STORE16(nodes, 2 * i, child(pyramid, base, first, left, left));
  STORE16(nodes, 2 * i + 1, child(pyramid, base, right, last, right));
}
