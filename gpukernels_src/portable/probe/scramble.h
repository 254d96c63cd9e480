// Noise that the host can repeat: suites/families/probe/noise.py has the same function.
FUNCTION uint scramble(uint n) {
  n = (n + 0x68E31DA4u) * 0x7FEB352Du;
  n = (n ^ (n >> 16)) * 0x846CA68Bu;
  return n ^ (n >> 15);
}
