// The search for an atom's neighbours. The including file defines a struct Visitor, and
// `visit(visitor, first, last)` for a run of atoms. Every atom within reach is in exactly one run.

// The cells that an interval touches along one axis, each once.
STRUCT(Span) {
  int first;
  int first_folded;
  int length;
  // False if the interval is longer than the grid, so that one cell stands for several.
  bool unique;
};

FUNCTION Span span_around(REAL centre, REAL reach, Axis axis) {
  Span span;
  span.first = unfolded_cell(centre - reach, axis);
  span.first_folded = folded(span.first, axis);
  const int length = unfolded_cell(centre + reach, axis) - span.first + 1;
  span.length = min(length, axis.cells);
  span.unique = length <= axis.cells;
  return span;
}

FUNCTION int cell_in(Span span, int step, Axis axis) {
  const int cell = span.first_folded + step;
  return cell < axis.cells ? cell : cell - axis.cells;
}

// No more than the squared distance along this axis from `centre` to any atom of a cell.
FUNCTION REAL gap_squared(REAL centre, Span span, int step, Axis axis) {
  const REAL at = in_widths(centre, axis), inside = at - (REAL)(span.first + step);
  const REAL gap = (max(-inside, inside - 1) - 4 * EPSILON * (ABS(at) + 1)) * axis.width;
  return span.unique && gap > 0 && ABS(at) < 1e6f ? gap * gap : 0;
}

FUNCTION Visitor walk(Space space, CONST_POINTER(uint) starts, REAL4 centre, Visitor visitor) {
  const Span xs = span_around(centre.x, space.reach, space.x);
  const Span ys = span_around(centre.y, space.reach, space.y);
  const Span zs = span_around(centre.z, space.reach, space.z);
  NO_UNROLL
  for (int z = 0; z < zs.length; z++) {
    const REAL slice = space.reach * space.reach - gap_squared(centre.z, zs, z, space.z);
    NO_UNROLL
    for (int y = 0; y < ys.length; y++) {
      int from = 0, to = xs.length;
#if TRIM
      // Only the chord that the sphere cuts from this row can hold neighbours.
      const REAL chord_squared = slice - gap_squared(centre.y, ys, y, space.y);
      if (chord_squared < 0) continue;
      if (xs.unique) {
        const REAL chord = sqrt(chord_squared);
        from = max(unfolded_cell(centre.x - chord, space.x) - xs.first, 0);
        to = min(unfolded_cell(centre.x + chord, space.x) - xs.first + 1, to);
      }
#endif
      const int row = row_start(space, cell_in(ys, y, space.y), cell_in(zs, z, space.z));
      int cell = cell_in(xs, from, space.x), left = to - from;
      // A second run follows where the first meets the end of the row.
      NO_UNROLL
      while (left > 0) {
        const int cells = min(left, space.x.cells - cell);
        visitor = visit(visitor, starts[row + cell], starts[row + cell + cells]);
        left -= cells;
        cell = 0;
      }
    }
  }
  return visitor;
}

// Mesa's CPU driver ends all loops of a thread after 65,535 iterations, which would drop pairs.
// A loop that the compiler cannot see through finds out whether that has happened.
FUNCTION void report_cut_loops(POINTER(uint) status) {
#if LIMITED_LOOPS
  uint probe = 1;
  for (uint turn = 0; turn < 2 + status[CUT_SHORT]; turn++)
    probe = probe * probe + 1;
  if (probe < 5) status[CUT_SHORT] = 1;
#endif
}
