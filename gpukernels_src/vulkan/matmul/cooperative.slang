// C = A B from split operands, with cooperative matrices of M by N by K.
// Shape: a group makes the square of one panel each way, from slices of DEPTH terms in shared
// memory. Its subgroups stand DOWN by ACROSS. Matrix units may round toward zero, so they sum only
// one slice at a time, and ordinary additions gather the slices.
// Work: 2 m n k operations, for which the matrix units do three times as many if PARTS is 2.
#include "portable/matmul/panels.h"
#include "portable/matmul/tiles.h"

using namespace linalg;
typealias Left = CoopMat<half, MemoryScope.Subgroup, M, K, CoopMatMatrixUse.MatrixA>;
typealias Right = CoopMat<half, MemoryScope.Subgroup, K, N, CoopMatMatrixUse.MatrixB>;
typealias Sums = CoopMat<float, MemoryScope.Subgroup, M, N, CoopMatMatrixUse.MatrixAccumulator>;
#define BY_ROWS CoopMatMatrixLayout.RowMajor
#define BY_COLUMNS CoopMatMatrixLayout.ColumnMajor

#define LANES (GROUP_SIZE / (DOWN * ACROSS))
#define ROWS (PANEL / DOWN / M)
#define COLUMNS (PANEL / ACROSS / N)
#define STEPS (DEPTH / K)
// Lengths in memory are in units of 16 bytes, or eight terms.
#define WIDTH (DEPTH / 8)
#define PITCH (WIDTH + 1)
#define FETCHES (PARTS * PANEL * WIDTH / GROUP_SIZE)
#define B_SLICE (PARTS * PANEL * PITCH)
#define TILE_UNITS (M * N / 4)
#define RESULT_UNITS (DOWN * ACROSS * 2 * TILE_UNITS)
#define LARGER(x, y) ((x) > (y) ? (x) : (y))

groupshared uint4 slices[LARGER(2 * B_SLICE, RESULT_UNITS + PANEL)];

FUNCTION Sums multiply_add(Left left, Right right, Sums sums) {
  return coopMatMulAdd<float, false>(left, right, sums);
}

// The part, unit and line of a slice that are this thread's `f`th.
FUNCTION uint3 fetched_place(uint f) {
  const uint index = LOCAL_ID + f * GROUP_SIZE;
  return uint3(index / (PANEL * WIDTH), index / PANEL % WIDTH, index % PANEL);
}

FUNCTION uint4 fetch(uint4* panel, uint slice, uint f) {
  const uint per_block = BLOCK_TERMS / DEPTH;
  const uint3 place = fetched_place(f);
  uint4* start =
      panel + (u64)(slice / per_block) * (BLOCK_BYTES / 16) + slice % per_block * (WIDTH * PANEL);
  return LOAD16(start, place.x * (PART_BYTES / 16) + place.y * PANEL + place.z);
}

// Where a matrix begins in a slice. `s` counts the first part's steps, then the second's.
FUNCTION uint matrix_at(uint line, uint s) {
  return (s / STEPS * PANEL + line) * PITCH + s % STEPS * (K / 8);
}

FUNCTION void load_lefts(out Left lefts[ROWS], uint top, uint s) {
  UNROLL
  for (uint i = 0; i < ROWS; i++)
    lefts[i] = Left.Load<BY_ROWS>(slices, matrix_at(top + i * M, s), PITCH);
}

FUNCTION void load_rights(out Right rights[COLUMNS], uint left, uint s) {
  UNROLL
  for (uint j = 0; j < COLUMNS; j++)
    rights[j] = Right.Load<BY_COLUMNS>(slices, B_SLICE + matrix_at(left + j * N, s), PITCH);
}

#define EACH_TILE(statement)           \
  UNROLL                               \
  for (uint i = 0; i < ROWS; i++) {    \
    UNROLL                             \
    for (uint j = 0; j < COLUMNS; j++) \
      statement;                       \
  }

KERNEL multiply(OUT(float) c, OUT(uint) marks, IN(uint4) panels, IN(uint) notes, VALUE(uint) m,
                VALUE(uint) n, VALUE(uint) k) {
  const uint a_panels = pieces(m, PANEL), b_panels = pieces(n, PANEL);
  const uint2 tile = tile_at(GROUP_ID, a_panels, b_panels);
  const u64 panel_units = (u64)pieces(k, BLOCK_TERMS) * (BLOCK_BYTES / 16);
  uint4* a = panels + tile.x * panel_units;
  uint4* b = panels + (a_panels + tile.y) * panel_units;
  const uint subgroup = LOCAL_ID / LANES;
  const uint top = subgroup % DOWN * (ROWS * M), left = subgroup / DOWN * (COLUMNS * N);

  Sums sums[ROWS][COLUMNS];
  EACH_TILE(sums[i][j] = Sums(0.0f))
  uint4 a_next[FETCHES], b_next[FETCHES];
#define FETCH(slice)                   \
  UNROLL                               \
  for (uint f = 0; f < FETCHES; f++) { \
    a_next[f] = fetch(a, slice, f);    \
    b_next[f] = fetch(b, slice, f);    \
  }
  const uint count = pieces(k, DEPTH);
  FETCH(0)
  NO_UNROLL
  for (uint slice = 0; slice < count; slice++) {
    BARRIER();
    UNROLL
    for (uint f = 0; f < FETCHES; f++) {
      const uint3 place = fetched_place(f);
      const uint at = (place.x * PANEL + place.z) * PITCH + place.y;
      slices[at] = a_next[f];
      slices[B_SLICE + at] = b_next[f];
    }
    BARRIER();
    FETCH(min(slice + 1, count - 1))
#if PARTS == 2
    Sums fresh[ROWS][COLUMNS];
    EACH_TILE(fresh[i][j] = Sums(0.0f))
    UNROLL
    for (uint s = 0; s < STEPS; s++) {
      Left highs[ROWS], lows[ROWS];
      Right rights[COLUMNS], others[COLUMNS];
      load_lefts(highs, top, s);
      load_rights(others, left, STEPS + s);
      EACH_TILE(fresh[i][j] = multiply_add(highs[i], others[j], fresh[i][j]))
      load_lefts(lows, top, STEPS + s);
      load_rights(rights, left, s);
      EACH_TILE(fresh[i][j] = multiply_add(lows[i], rights[j], fresh[i][j]))
      EACH_TILE(fresh[i][j] = multiply_add(highs[i], rights[j], fresh[i][j]))
    }
    EACH_TILE(sums[i][j] = sums[i][j] + fresh[i][j])
#else
    UNROLL
    for (uint s = 0; s < STEPS; s++) {
      Left lefts[ROWS];
      Right rights[COLUMNS];
      load_lefts(lefts, top, s);
      load_rights(rights, left, s);
      EACH_TILE(sums[i][j] = multiply_add(lefts[i], rights[j], sums[i][j]))
    }
#endif
  }

  // The guard's second number is the sum over one step of the last slice.
  Left last_lefts[ROWS];
  Right last_rights[COLUMNS];
  load_lefts(last_lefts, top, 0);
  load_rights(last_rights, left, 0);
  BARRIER();
  for (uint line = LOCAL_ID; line < PANEL; line += GROUP_SIZE) {
    uint* row = notes + 2 * (tile.x * PANEL + line);
    uint* column = notes + 2 * ((a_panels + tile.y) * PANEL + line);
    slices[RESULT_UNITS + line] = uint4(row[0], row[1], column[0], column[1]);
  }
  BARRIER();

  // Only memory tells which element of a matrix is which, so the results pass through it.
  const uint mine = subgroup * 2 * TILE_UNITS;
  bool sound = true;
  UNROLL
  for (uint i = 0; i < ROWS; i++) {
    UNROLL
    for (uint j = 0; j < COLUMNS; j++) {
      sums[i][j].Store<BY_ROWS>(slices, mine, N / 4);
      multiply_add(last_lefts[i], last_rights[j], Sums(0.0f))
          .Store<BY_ROWS>(slices, mine + TILE_UNITS, N / 4);
      GroupMemoryBarrierWithWaveSync();
      NO_UNROLL
      for (uint unit = LOCAL_ID % LANES; unit < TILE_UNITS; unit += LANES) {
        const uint y = top + i * M + 4 * unit / N, x = left + j * N + 4 * unit % N;
        const uint row = tile.x * PANEL + y, column = tile.y * PANEL + x;
        const float4 totals = AS_FLOAT(slices[mine + unit]),
                     lasts = AS_FLOAT(slices[mine + TILE_UNITS + unit]);
        const uint2 row_notes = slices[RESULT_UNITS + y].xy;
        UNROLL
        for (uint e = 0; e < 4; e++) {
          const uint2 column_notes = slices[RESULT_UNITS + x + e].zw;
          if (!trusted(totals[e] - lasts[e], lasts[e], row_notes, column_notes)) sound = false;
          if (row < m && column + e < n)
            c[(u64)row * n + column + e] = unscaled(totals[e], row_notes, column_notes);
        }
      }
      GroupMemoryBarrierWithWaveSync();
    }
  }
  if (!sound) marks[tile.x * b_panels + tile.y] = 1;
}
