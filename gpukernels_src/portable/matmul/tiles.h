// The order of the tiles of C. They run down bands of BAND rows of tiles, so that those in flight
// share their operands in the cache.
#define BAND 16

FUNCTION uint2 tile_at(uint index, uint rows, uint columns) {
  const uint top = index / (BAND * columns) * BAND;
  const uint height = min(rows - top, (uint)BAND);
  const uint within = index - top * columns;
  return MAKE(uint2, top + within % height, within / height);
}

FUNCTION uint pieces(uint length, uint piece) {
  return (length + piece - 1) / piece;
}
