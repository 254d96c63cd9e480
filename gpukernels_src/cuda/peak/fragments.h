// How NVIDIA's matrix instructions spread their operands over a warp. Counted in words, the layout
// is the same for every format: four neighbouring lanes share a row, and rows come in eights.

#define QUAD (LOCAL_ID % 32 / 4)
#define IN_QUAD (LOCAL_ID % 4)

// One instruction's share of a matrix whose rows hold DEPTH such shares. B is stored transposed.
template <uint ROWS, typename Word, uint WORDS>
FUNCTION void load_fragment(Word (&fragment)[WORDS], const Word* matrix, uint row, uint step) {
  constexpr uint eights = ROWS / 8, width = 4 * WORDS / eights;
  UNROLL
  for (uint i = 0; i < WORDS; i++) {
    const uint own_row = row + QUAD + 8 * (i % eights);
    fragment[i] = matrix[(own_row * DEPTH + step) * width + 4 * (i / eights) + IN_QUAD];
  }
}

// Which elements of 16 sparse rows are present. `pattern` has 4 bits for each group of a row.
FUNCTION uint load_pattern(const uint* pattern, uint row, uint step) {
  const uint upper = (row + QUAD) * DEPTH + step, lower = upper + 8 * DEPTH;
  if (ELEMENT_BITS <= 8) return pattern[2 * (IN_QUAD % 2 ? lower : upper) + IN_QUAD / 2];
  return __byte_perm(pattern[upper], pattern[lower], IN_QUAD % 2 ? 0x7632 : 0x5410);
}

// `corner` is the first element of a tile, 8 columns wide, in rows of `stride` elements.
template <uint COUNT>
FUNCTION void store_fragment(SUM* corner, uint stride, const SUM* fragment) {
  UNROLL
  for (uint i = 0; i < COUNT; i++)
    corner[(QUAD + 8 * (i / 2)) * stride + 2 * IN_QUAD + i % 2] = fragment[i];
}
