// Three ways to turn a direction toward one of a cube's six faces.
//
// Each thread starts at its own face and moves on by one at each turn, so neighbours that start
// alike stay alike. A drift after each turn makes the end depend on their number, and all values
// are integers, so the end is exact. `method` is uniform and chooses a loop.
// Work: TURNS x rounds for each thread.

#define FACES(FACE)  \
  FACE(0, z, y, -x); \
  FACE(1, -z, y, x); \
  FACE(2, x, z, -y); \
  FACE(3, x, -z, y); \
  FACE(4, x, y, z);  \
  FACE(5, -x, y, -z);

#define WEIGHT(number, to_x, to_y, to_z)               \
  {                                                    \
    const float weight = face == number ? 1.0f : 0.0f; \
    u += weight * to_x;                                \
    v += weight * to_y;                                \
    w += weight * to_z;                                \
  }

#define BRANCH(number, to_x, to_y, to_z) \
  case number:                           \
    u += to_x;                           \
    v += to_y;                           \
    w += to_z;                           \
    break

#define ROW(sum, number)                                    \
  {                                                         \
    const float4 row = LOAD16(matrices, 3 * face + number); \
    sum += row.x * x + row.y * y + row.z * z;               \
  }

#define TURN_BY(body)                                   \
  NO_UNROLL                                             \
  for (uint left = TURNS * rounds; left != 0; left--) { \
    float u = drift_x, v = drift_y, w = drift_z;        \
    body;                                               \
    x = u;                                              \
    y = v;                                              \
    z = w;                                              \
    face = face == 5 ? 0 : face + 1;                    \
  }

KERNEL branching(IN(float4) starts, IN(float4) matrices, OUT(float4) ends, VALUE(float) drift_x,
                 VALUE(float) drift_y, VALUE(float) drift_z, VALUE(uint) method,
                 VALUE(uint) rounds) {
  const float4 start = starts[GLOBAL_ID];
  float x = start.x, y = start.y, z = start.z;
  uint face = (uint)start.w;
  if (method == METHOD_WEIGHTS) {
    TURN_BY(FACES(WEIGHT))
  } else if (method == METHOD_BRANCHES) {
    TURN_BY(switch (face){FACES(BRANCH)})
  } else {
    TURN_BY(ROW(u, 0) ROW(v, 1) ROW(w, 2))
  }
  ends[GLOBAL_ID] = MAKE(float4, x, y, z, (float)face);
}
