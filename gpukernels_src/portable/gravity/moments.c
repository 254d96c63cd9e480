// The sums behind the series' weights, as kernels/gravity/multipole.py defines them; in float64.
// Shape: a thread takes one of the ANGLES null vectors, and every `slices`th face.
// Work: none is counted. Output: sums[slice][angle][degree], as complex numbers.

FUNCTION double2 product(double2 a, double2 b) {
  return MAKE(double2, a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

FUNCTION double2 total(double2 a, double2 b) {
  return MAKE(double2, a.x + b.x, a.y + b.y);
}

// `bearings` holds the cosine and the sine of each angle.
KERNEL moments(IN(REAL) vertices, IN(uint) faces, IN(double2) bearings, OUT(double2) partial,
               VALUE(uint) face_count, VALUE(uint) slices) {
  if (GLOBAL_ID >= slices * ANGLES) return;
  const double2 bearing = bearings[GLOBAL_ID % ANGLES];
  double2 sums[ORDER + 1];
  UNROLL
  for (uint n = 0; n <= ORDER; n++)
    sums[n] = MAKE(double2, 0, 0);

  for (uint face = GLOBAL_ID / ANGLES; face < face_count; face += slices) {
    double x[3], y[3], z[3];
    double2 values[3];
    UNROLL
    for (uint i = 0; i < 3; i++) {
      CONST_POINTER(REAL) corner = vertices + 3 * (u64)faces[3 * face + i];
      x[i] = corner[0];
      y[i] = corner[1];
      z[i] = corner[2];
      values[i] = MAKE(double2, -z[i], -(x[i] * bearing.x + y[i] * bearing.y));
    }
    // From the edges, which lose no digits on a small face.
    const double ux = x[1] - x[0], uy = y[1] - y[0], uz = z[1] - z[0];
    const double vx = x[2] - x[0], vy = y[2] - y[0], vz = z[2] - z[0];
    const double determinant =
        x[0] * (uy * vz - uz * vy) + y[0] * (uz * vx - ux * vz) + z[0] * (ux * vy - uy * vx);
    double2 one = MAKE(double2, determinant, 0), two = one, three = one;
    UNROLL
    for (uint n = 0; n <= ORDER; n++) {
      sums[n] = total(sums[n], three);
      one = product(one, values[0]);
      two = total(product(two, values[1]), one);
      three = total(product(three, values[2]), two);
    }
  }
  UNROLL
  for (uint n = 0; n <= ORDER; n++)
    partial[GLOBAL_ID * (ORDER + 1) + n] = sums[n];
}
