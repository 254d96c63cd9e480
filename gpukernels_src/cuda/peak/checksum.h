// What one element of a product adds to its thread's checksum: its 32-bit words.

FUNCTION uint words_of(int value) {
  return value;
}
FUNCTION uint words_of(float value) {
  return AS_UINT(value);
}
FUNCTION uint words_of(double value) {
  return __double2hiint(value) + (uint)__double2loint(value);
}
