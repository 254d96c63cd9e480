// The rays of every suite and path, written to memory before anything is timed.
// Shape: a thread per ray. Rays come tile by tile, so that a subgroup's lie close together.
// Work: none is counted.

#include "portable/rays/hash.h"

// A ray that leaves a surface starts this far before it.
#define STAND_OFF 0.02f

typedef struct {
  float x, y, z;
} Vector;

FUNCTION Vector vector_of(float x, float y, float z) {
  Vector v;
  v.x = x;
  v.y = y;
  v.z = z;
  return v;
}

FUNCTION Vector scaled(float factor, Vector v) {
  return vector_of(factor * v.x, factor * v.y, factor * v.z);
}

// a + factor * b
FUNCTION Vector moved(Vector a, float factor, Vector b) {
  return vector_of(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z);
}

FUNCTION float inner(Vector a, Vector b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

FUNCTION Vector unit(Vector v) {
  return scaled(RSQRT(inner(v, v)), v);
}

// A point of the unit sphere, added to the normal, gives a cosine-weighted direction. The sphere
// is a little smaller here, so that the sum is never zero.
FUNCTION Vector diffuse(Vector normal, uint ray) {
  const float z = (float)hashed(2 * ray) / (1 << 23) - 1, radius = sqrt(1 - z * z);
  const float angle = 3.14159265f * ((float)hashed(2 * ray + 1) / (1 << 23) - 1);
  return unit(moved(normal, 0.9999f, unit(vector_of(radius * cos(angle), radius * sin(angle), z))));
}

// From -1 up to 1. Tiles run down the columns of a strip, and strips down the square.
FUNCTION Vector lattice_point(uint ray, uint side) {
  const uint tile = ray / (TILE * TILE), per_strip = STRIP * side / TILE;
  const uint column = tile % per_strip / STRIP * TILE + ray % TILE;
  const uint row = (tile / per_strip * STRIP + tile % STRIP) * TILE + ray / TILE % TILE;
  return vector_of((float)column * 2 / side - 1, (float)row * 2 / side - 1, 0);
}

KERNEL from_lattice(OUT(Vector) origins, OUT(Vector) directions, VALUE(uint) side,
                    VALUE(uint) scattered) {
  if (GLOBAL_ID >= side * side) return;
  const Vector ahead = vector_of(0, 0, 1);
  origins[GLOBAL_ID] = moved(vector_of(0, 0, -10), 100, lattice_point(GLOBAL_ID, side));
  directions[GLOBAL_ID] = ahead;
  if (scattered != 0) directions[GLOBAL_ID] = diffuse(ahead, GLOBAL_ID);
}

// It looks along +z with y up, and sees 90 degrees.
KERNEL from_camera(OUT(Vector) origins, OUT(Vector) directions, VALUE(uint) side, VALUE(float) x,
                   VALUE(float) y, VALUE(float) z) {
  if (GLOBAL_ID >= side * side) return;
  origins[GLOBAL_ID] = vector_of(x, y, z);
  directions[GLOBAL_ID] = unit(moved(vector_of(0, 0, 1), -1, lattice_point(GLOBAL_ID, side)));
}

// From where the arriving rays hit: towards the light if `to_light`, or else a diffuse bounce.
KERNEL from_hits(IN(Vector) vertices, IN(uint) corners, IN(Vector) arriving_origins,
                 IN(Vector) arriving_directions, IN(float) distances, IN(int) faces,
                 OUT(Vector) origins, OUT(Vector) directions, OUT(float2) limits, VALUE(uint) count,
                 VALUE(uint) to_light, VALUE(float) x, VALUE(float) y, VALUE(float) z) {
  const uint ray = GLOBAL_ID;
  if (ray >= count) return;
  const Vector arriving = arriving_directions[ray];
  const Vector origin = moved(arriving_origins[ray], distances[ray] - STAND_OFF, arriving);
  origins[ray] = origin;
  if (to_light != 0) {
    const Vector way = moved(vector_of(x, y, z), -1, origin);
    directions[ray] = unit(way);
    limits[ray] = MAKE(float2, 0, sqrt(inner(way, way)));
    return;
  }
  const Vector first = vertices[corners[3 * faces[ray]]];
  const Vector u = moved(vertices[corners[3 * faces[ray] + 1]], -1, first);
  const Vector v = moved(vertices[corners[3 * faces[ray] + 2]], -1, first);
  const Vector normal =
      vector_of(u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x);
  directions[ray] = diffuse(unit(scaled(inner(normal, arriving) < 0 ? 1.0f : -1.0f, normal)), ray);
}
