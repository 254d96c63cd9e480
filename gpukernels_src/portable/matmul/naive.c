// C = A B for dense, row-major squares, as one would first write it. It is a yardstick.
// Shape: a thread makes one element, and reads its row and column from memory.
// Work: 2 n^3 operations.

KERNEL multiply(OUT(REAL) c, IN(REAL) a, IN(REAL) b, VALUE(uint) n) {
  const uint row = GLOBAL_ID / n, column = GLOBAL_ID % n;
  if (row >= n) return;
  REAL sum = 0;
  for (uint term = 0; term < n; term++)
    sum = FMA(a[row * n + term], b[term * n + column], sum);
  c[row * n + column] = sum;
}
