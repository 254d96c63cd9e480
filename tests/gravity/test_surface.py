import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpukernels.kernels.meshes.surface import closed_surface
from tests.gravity.solids import CORNERS, QUADS, TRIANGLES, box, joined

CUBE = CORNERS, TRIANGLES
INWARD = TRIANGLES[:, ::-1]


def volume(vertices, faces):
    surface = closed_surface(vertices, faces)
    return surface.volume * surface.scale**3


@pytest.mark.parametrize(
    ("mesh", "expected"),
    [
        pytest.param((CORNERS, INWARD), 8, id="inward"),
        pytest.param((CORNERS, QUADS), 8, id="quads"),
        pytest.param(
            (CORNERS[TRIANGLES].reshape(-1, 3), np.arange(36).reshape(-1, 3)), 8, id="soup"
        ),
        pytest.param(joined(CUBE, (CORNERS / 2, INWARD)), 7, id="cavity"),
        pytest.param(joined((CORNERS, INWARD), (CORNERS / 2, TRIANGLES)), 7, id="inward cavity"),
        pytest.param(
            joined(CUBE, (CORNERS / 2, INWARD), (CORNERS / 4, TRIANGLES)), 7.125, id="island"
        ),
        pytest.param(joined(CUBE, (CORNERS + np.array([2, 0, 0]), TRIANGLES)), 16, id="touching"),
    ],
)
def test_solids_that_are_accepted(mesh, expected):
    assert volume(*mesh) == pytest.approx(expected)


def test_unused_vertices_do_not_move_the_centre():
    surface = closed_surface(np.vstack([[1e9, 0, 0], CORNERS]), TRIANGLES + 1)
    assert (surface.centre.tolist(), len(surface.vertices)) == ([0, 0, 0], 8)


@given(st.integers(0, 107))
def test_a_reversed_face_is_named_first(row):
    vertices, faces = box(side=3)
    faces[row] = faces[row, ::-1]
    with pytest.raises(ValueError, match=f"wound inconsistently.* faces {row}, "):
        closed_surface(vertices, faces)


@given(st.integers(0, 107))
def test_the_rim_of_a_hole_is_named(row):
    vertices, faces = box(side=3)
    rest = np.delete(faces, row, axis=0)
    rim = np.flatnonzero(np.isin(rest, faces[row]).sum(axis=1) == 2)
    with pytest.raises(ValueError, match=f"open.* faces {', '.join(map(str, rim))} "):
        closed_surface(vertices, rest)


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (joined(CUBE, (CORNERS / 2 + 5, INWARD)), "separate body.* faces 12, 13"),
        (joined(CUBE, (CORNERS / 2, TRIANGLES)), "cavity.* faces 12, 13"),
        (joined(CUBE, CUBE), "inconsistently|repeats"),
        ((CORNERS, np.vstack([TRIANGLES, TRIANGLES])), "repeats earlier faces at faces 12, 13"),
        ((CORNERS, [[0, 1, 2], [2, 1, 0]]), "no volume"),
        ((CORNERS * (1, 1, 0), TRIANGLES), "no volume"),
        ((CORNERS * 0, TRIANGLES), "no volume"),
        ((CORNERS, []), "no faces"),
    ],
)
def test_what_bounds_no_solid_is_refused(mesh, message):
    with pytest.raises(ValueError, match=message):
        closed_surface(*mesh)
