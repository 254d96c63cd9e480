// Moving atoms: in time, and between the caller's order and that of the cells.
// An atom's tag holds the box lengths that wrapping took off x, y and z, and its number in w.
// Shape: one thread an atom. Work: `advance` reads four vectors and writes two.

#include "portable/nbody/space.h"

// By its bits, because some compilers assume that NaN does not occur.
FUNCTION bool is_below(REAL value, float limit) {
  return (AS_UINT((float)value) & 0x7FFFFFFFu) < AS_UINT(limit);
}

FUNCTION REAL size_of(REAL4 v) {
  return ABS(v.x) + ABS(v.y) + ABS(v.z);
}

FUNCTION REAL4 plus_scaled(REAL4 a, REAL4 b, REAL scale) {
  return MAKE(REAL4, FMA(b.x, scale, a.x), FMA(b.y, scale, a.y), FMA(b.z, scale, a.z), 0);
}

FUNCTION bool is_outside(REAL x, Axis axis) {
  return ABS(x) > axis.side / 2;
}

FUNCTION REAL laps_of(REAL x, Axis axis) {
  return floor(x / axis.side + (REAL)0.5f);
}

FUNCTION REAL wrapped(REAL x, REAL laps, Axis axis) {
  return min(max(FMA(-laps, axis.side, x), -axis.side / 2), axis.side / 2);
}

// The half kick that ends a step, then the half kick and the drift of the next; either may last 0.
// The kicks are not added up, so that a run rounds the same wherever it is paused. An atom whose
// force reaches `force_limit` is reported and left alone, so positions stay finite.
KERNEL advance(IN(Space) spaces, OUT(uint) status, OUT(REAL4) positions, OUT(REAL4) velocities,
               OUT(int4) tags, IN(REAL4) forces, IN(REAL4) anchors, VALUE(REAL) last_kick,
               VALUE(REAL) drift, VALUE(float) force_limit, VALUE(uint) count) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  const Space space = spaces[0];
  const REAL4 force = LOAD16(forces, i);
  const REAL4 velocity =
      plus_scaled(plus_scaled(LOAD16(velocities, i), force, last_kick), force, drift / 2);
  REAL4 atom = plus_scaled(LOAD16(positions, i), velocity, drift);
#if LISTS
  const REAL4 anchor = LOAD16(anchors, i);
#endif
  if (!is_below(size_of(force), force_limit) || !is_below(size_of(atom), FARTHEST)) {
    if (status[RUNAWAY] == NOBODY) ATOMIC_MIN(status[RUNAWAY], (uint)tags[i].w);
    return;
  }
#if PERIODIC
  if (is_outside(atom.x, space.x) || is_outside(atom.y, space.y) || is_outside(atom.z, space.z)) {
    const REAL x = laps_of(atom.x, space.x), y = laps_of(atom.y, space.y),
               z = laps_of(atom.z, space.z);
    atom = MAKE(REAL4, wrapped(atom.x, x, space.x), wrapped(atom.y, y, space.y),
                wrapped(atom.z, z, space.z), 0);
    const int4 tag = tags[i];
    tags[i] = MAKE(int4, tag.x + (int)x, tag.y + (int)y, tag.z + (int)z, tag.w);
  }
#endif
#if LISTS
  if (separation(space, atom, anchor).w > space.half_skin_squared) status[STALE] = 1;
#endif
  STORE16(velocities, i, velocity);
  STORE16(positions, i, atom);
}

KERNEL copy_atoms(IN(REAL4) positions, IN(REAL4) velocities, IN(int4) tags,
                  OUT(REAL4) new_positions, OUT(REAL4) new_velocities, OUT(int4) new_tags,
                  VALUE(uint) count) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  STORE16(new_positions, i, LOAD16(positions, i));
  STORE16(new_velocities, i, LOAD16(velocities, i));
  STORE16(new_tags, i, LOAD16(tags, i));
}

// From rows of three, or zeros if none are `given`.
KERNEL unpack(IN(REAL) rows, OUT(REAL4) vectors, OUT(int4) tags, VALUE(uint) given,
              VALUE(uint) count) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  REAL4 vector = ZERO;
  if (given != 0) vector = MAKE(REAL4, rows[3 * i], rows[3 * i + 1], rows[3 * i + 2], 0);
  STORE16(vectors, i, vector);
  STORE16(tags, i, MAKE(int4, 0, 0, 0, (int)i));
}

// To rows of three in the caller's order.
KERNEL pack(IN(REAL4) vectors, IN(int4) tags, OUT(REAL) rows, VALUE(uint) count) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  const REAL4 vector = LOAD16(vectors, i);
  const uint first = 3 * (uint)tags[i].w;
  rows[first] = vector.x;
  rows[first + 1] = vector.y;
  rows[first + 2] = vector.z;
}

KERNEL pack_laps(IN(int4) tags, OUT(int) rows, VALUE(uint) count) {
  const uint i = GLOBAL_ID;
  if (i >= count) return;
  const int4 tag = LOAD16(tags, i);
  rows[3 * tag.w] = tag.x;
  rows[3 * tag.w + 1] = tag.y;
  rows[3 * tag.w + 2] = tag.z;
}
