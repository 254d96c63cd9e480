// The suites' source of chance, and their shading. suites/families/rays/hashing.py is its twin.

FUNCTION uint churn(uint word, uint loops) {
  for (uint loop = 0; loop < loops; loop++)
    word = (word ^ (word >> 15)) * 0x2C1B3C6Du + 0x9E3779B9u;
  return word;
}

// 24 bits.
FUNCTION uint hashed(uint word) {
  return churn(word, 3) >> 8;
}
