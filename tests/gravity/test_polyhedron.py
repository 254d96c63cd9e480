import numpy as np
import pytest

from gpukernels.errors import Unsupported, UsageError
from gpukernels.kernels.gravity import Polyhedron
from tests.gravity.solids import box, box_field, directions, errors

POINT = [0.3, 2.0, -1.0]


@pytest.mark.parametrize(
    ("units", "constant"), [("m", 6.6743e-11), ("km", 6.6743e-20), ("unitless", 1)]
)
def test_units_and_density_scale_the_field(units, constant):
    half, points = [300, 200, 100], 500 * directions(5)
    body = Polyhedron(*box(half), density=2670, units=units)
    assert max(errors(body.gravity(points), box_field(half, points) * constant * 2670)) < 1e-12
    assert (body.volume, body.mass) == pytest.approx((48e6, 48e6 * 2670))


@pytest.mark.parametrize(
    ("points", "count"),
    [(POINT, 1), ([POINT], 1), ([1, 2, 300], 1), ([], 0), (np.ones((4, 3), "f4"), 4)],
)
def test_shapes_of_the_field(points, count):
    field = Polyhedron(*box(), 1.0).gravity(points)
    shapes = field.potential.shape, field.acceleration.shape, field.tensor.shape
    assert shapes == ((count,), (count, 3), (count, 6))


def test_a_later_call_leaves_an_earlier_result_alone():
    body = Polyhedron(*box(), 1.0)
    first = body.gravity(POINT)
    kept = first.potential.copy()
    assert body.gravity([0, 0, 0]).potential != kept == first.potential


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([0, np.nan, 0], "finite"),
        ([POINT, [np.inf, 0, 0]], "finite.*: 1"),
        ([[1, 2]], r"shape \(n, 3\)"),
        ([POINT, [1e200, 0, 0]], "points 1 are over"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(ValueError, match=message):
        Polyhedron(*box(), 1.0).gravity(points)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"units": "miles"}, UsageError, "unknown units"),
        ({"dtype": "int32"}, TypeError, "float32 or float64"),
        ({"density": np.nan}, ValueError, "density"),
        ({"density": 1e-30, "dtype": "float32"}, ValueError, "range of float32"),
        ({"backend": "cpu"}, Unsupported, "not on cpu"),
    ],
)
def test_bad_options_are_refused(options, kind, message):
    with pytest.raises(kind, match=message):
        Polyhedron(*box(), **{"density": 1.0, **options})


def test_esa_agrees_on_a_rough_body():
    esa = pytest.importorskip("polyhedral_gravity")
    vertices, faces = box(side=6)
    vertices *= np.random.default_rng(1).uniform(0.9, 1.1, (len(vertices), 1))
    points = directions(50) * np.linspace(0.1, 10, 50)[:, None]
    theirs = esa.Polyhedron(
        (vertices, faces),
        2.67e12,
        integrity_check=esa.PolyhedronIntegrity.DISABLE,
        metric_unit=esa.MetricUnit.KILOMETER,
    )
    expected = np.array([np.hstack(row) for row in esa.evaluate(theirs, points)])
    ours = Polyhedron(vertices, faces, 2.67e12, units="km").gravity(points)
    assert max(errors(ours, expected)) < 1e-8
