// A matrix in shared memory as the tensor cores of Hopper and Blackwell read it: in panels of 128
// bytes per row, with the 16-byte pieces of each row swizzled.

FUNCTION uint shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// Sixteen numbers of 6 bits move from a byte each into the first 12 bytes.
FUNCTION uint4 as_stored(uint4 piece) {
#if SIX_BITS
  const auto closed = [](uint w) {
    return (w & 0x3f) | (w >> 2 & 0xfc0) | (w >> 4 & 0x3f000) | (w >> 6 & 0xfc0000);
  };
  const uint x = closed(piece.x), y = closed(piece.y), z = closed(piece.z), w = closed(piece.w);
  return make_uint4(x | y << 24, y >> 8 | z << 16, z >> 16 | w << 8, 0);
#else
  return piece;
#endif
}

// The whole block copies the matrix. Returns its descriptor.
template <uint ROWS, uint ROW_BYTES>
FUNCTION u64 fill_panels(uint4* panels, const uint4* matrix) {
  constexpr uint pieces = ROW_BYTES / 16;
  for (uint i = LOCAL_ID; i < ROWS * pieces; i += GROUP_SIZE) {
    const uint row = i / pieces, piece = i % pieces;
    panels[(piece / 8 * ROWS + row) * 8 + (piece ^ row) % 8] = as_stored(matrix[i]);
  }
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  BARRIER();
  // Swizzled over 128 bytes, with 1024 from one eight of rows to the next.
  return 1ull << 62 | (1024ull >> 4) << 32 | 1ull << 16 | (shared_address(panels) & 0x3ffff) >> 4;
}

// The descriptor of the same rows, so many bytes along.
template <uint ROWS>
FUNCTION u64 advanced(u64 descriptor, uint bytes) {
  return descriptor + ((bytes / 128 * ROWS * 128 + bytes % 128) >> 4);
}
