// The multipole series, one point to a thread. With D(n, m) = (d/dx + i d/dy)^m (d/dz)^(n - m) 1/r,
// every component is a sum of weights times the real and imaginary parts of D, up to n = DEGREE.
// The weights come as [m][n from m][part][component]. Output: sums[point][component].
#include "portable/gravity/face.h"

KERNEL far_points(IN(REAL) weights, OUT(REAL) partial, IN(REAL) points, VALUE(uint) point_count) {
  if (GLOBAL_ID >= point_count) return;
  const Vector point = row_of(points, GLOBAL_ID);
  const REAL over_square = inverse(inner(point, point));
  const Vector mirrored = times(over_square, point);
  REAL sums[COMPONENTS];
  UNROLL
  for (int k = 0; k < COMPONENTS; k++)
    sums[k] = ZERO;

  uint at = 0;
  REAL real = root(over_square), imaginary = ZERO;
  for (int m = 0; m <= DEGREE; m++) {
    // D(n, m) is D(m, m) times a real factor.
    REAL factor = ONE, previous = ZERO;
    for (int n = m; n <= DEGREE; n++, at += 2 * COMPONENTS) {
      UNROLL
      for (int k = 0; k < COMPONENTS; k++) {
        sums[k] += factor * real * weights[at + k];
        sums[k] += factor * imaginary * weights[at + COMPONENTS + k];
      }
      const REAL next =
          (REAL)(-2 * n - 1) * mirrored.z * factor - (REAL)(n * n - m * m) * over_square * previous;
      previous = factor;
      factor = next;
    }
    const REAL turned = (REAL)(-2 * m - 1) * (real * mirrored.x - imaginary * mirrored.y);
    imaginary = (REAL)(-2 * m - 1) * (real * mirrored.y + imaginary * mirrored.x);
    real = turned;
  }
  UNROLL
  for (int k = 0; k < COMPONENTS; k++)
    partial[GLOBAL_ID * COMPONENTS + k] = sums[k];
}
