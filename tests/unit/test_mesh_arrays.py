import numpy as np
import pytest

from gpukernels.kernels.meshes.arrays import coordinates, polygon_mesh, triangle_mesh

CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


def test_lists_and_whole_floats_are_accepted():
    vertices, faces = triangle_mesh(CORNERS, [[0.0, 1.0, 2.0]])
    assert (vertices.dtype, faces.dtype, faces.tolist()) == (np.float64, np.int64, [[0, 1, 2]])


def test_float32_is_kept_and_no_rows_are_fine():
    assert coordinates("points", np.float32(CORNERS)).dtype == np.float32
    assert [array.shape for array in triangle_mesh([], [])] == [(0, 3), (0, 3)]


def test_quads_only_where_asked_for():
    assert polygon_mesh(CORNERS, [[0, 1, 2, 2]])[1].shape == (1, 4)
    with pytest.raises(ValueError, match=r"shape \(n, 3\), not \(1, 4\)"):
        triangle_mesh(CORNERS, [[0, 1, 2, 2]])


@pytest.mark.parametrize(
    ("vertices", "faces", "message"),
    [
        ([[0, 0, 0], [1, np.nan, 0]], [], "vertices must be finite.*: 1$"),
        ([[0, 0], [1, 0]], [], r"vertices must have the shape \(n, 3\)"),
        ([["a", "b", "c"]], [], "real numbers"),
        (CORNERS, [[0, 1, 2], [0, 1]], "the rows differ"),
        (CORNERS, [[0, 1, 2], [0, 1, -1]], "do not: 1$"),
        (CORNERS, [[0, 1, 1.5]], "whole numbers"),
        (CORNERS, [[1, 2, 3]], "count from 1"),
        (CORNERS, [[0, 1, 7]] * 20, "7 and 12 more"),
    ],
)
def test_bad_arrays_are_refused_by_name(vertices, faces, message):
    with pytest.raises((ValueError, TypeError), match=message):
        triangle_mesh(vertices, faces)
