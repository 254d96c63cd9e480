// From coordinates to cells. Cells are numbered x first, so neighbours along x are one run of
// atoms.

// In cell widths. It never decreases with x, whatever the rounding, which searches rely on.
FUNCTION REAL in_widths(REAL x, Axis axis) {
  return min(max(x * axis.inverse_width, (REAL)(-1e9f)), (REAL)1e9f);
}

FUNCTION int unfolded_cell(REAL x, Axis axis) {
  return (int)floor(in_widths(x, axis));
}

// Vulkan leaves the remainder of a negative number undefined.
FUNCTION int folded(int cell, Axis axis) {
  const int rest = (int)((uint)(cell < 0 ? ~cell : cell) % (uint)axis.cells);
  return cell < 0 ? axis.cells - 1 - rest : rest;
}

FUNCTION int row_start(Space space, int y, int z) {
  return (z * space.y.cells + y) * space.x.cells;
}

FUNCTION int cell_of(Space space, REAL4 atom) {
  const int y = folded(unfolded_cell(atom.y, space.y), space.y);
  const int z = folded(unfolded_cell(atom.z, space.z), space.z);
  return row_start(space, y, z) + folded(unfolded_cell(atom.x, space.x), space.x);
}
