// What all Lennard-Jones kernels share. Sigma, epsilon and the mass are 1.
// Atoms are REAL4 whose w is unused. A PERIODIC box is centred on the origin, where floats are
// densest, and atoms stay inside it. After the last atom comes padding, so far away that its force
// on any atom is zero.

// One axis of the cell grid. Coordinates without end are folded onto `cells` cells, so the table
// stays small however empty space is; distant atoms that share a cell fail the distance test.
STRUCT(Axis) {
  REAL side;
  REAL width;
  REAL inverse_width;
  int cells;
};

STRUCT(Space) {
  Axis x;
  Axis y;
  Axis z;
  REAL cutoff_squared;
  // The radius of a neighbour search, with a margin for rounding.
  REAL reach;
  REAL half_skin_squared;
  uint rebuild_every;
};

// Words of the status buffer, through which steps steer each other while the host looks away.
#define STALE 0
#define AGE 1
#define REBUILDS 2
#define LONGEST_LIST 3
#define RUNAWAY 4
#define CUT_SHORT 5
#define NOBODY 0xFFFFFFFFu

#define ZERO MAKE(REAL4, 0, 0, 0, 0)

FUNCTION REAL offset_along(REAL from, REAL to, REAL side) {
  const REAL offset = to - from;
#if PERIODIC
  // Only the image across the face nearer to `to` can be closer, so a loop hoists the shift.
  const REAL shift = to < 0 ? side : -side;
  if (ABS(offset) > side / 2) return offset + shift;
#endif
  return offset;
}

// From the nearest image of `other` to `atom`, with the squared length in w.
FUNCTION REAL4 separation(Space space, REAL4 atom, REAL4 other) {
  const REAL x = offset_along(other.x, atom.x, space.x.side);
  const REAL y = offset_along(other.y, atom.y, space.y.side);
  const REAL z = offset_along(other.z, atom.z, space.z.side);
  return MAKE(REAL4, x, y, z, FMA(x, x, FMA(y, y, z * z)));
}
