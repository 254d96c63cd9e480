"""The public ray caster: checks its input, and sends it to a device or to the reference."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gpukernels.backends.base import Array
from gpukernels.kernels.bvh.device import DeviceCaster
from gpukernels.kernels.bvh.reference import ReferenceCaster
from gpukernels.kernels.meshes.arrays import check_finite, real_rows, some_of, triangle_mesh
from gpukernels.kernels.placement import BackendChoice, place
from gpukernels.kernels.reals import Real, real_of
from gpukernels.kernels.threads import in_shares

# Within these, no intermediate result leaves the range of float32.
_LARGEST, _SHORTEST = 1e18, 1e-18


@dataclass(frozen=True)
class Hits:
    """For each ray, how far it went and which face it met: inf and -1 if it met none."""

    distance: Array
    face: Array


class _Caster(Protocol):
    def cast(
        self, origins: Array, directions: Array, limits: Array, any_hit: bool
    ) -> tuple[Array, Array]:
        """`limits` has one row of a least and a greatest distance, or one for each ray."""


class BVH:
    """A bounding volume hierarchy over triangles, through whose shared edges no ray slips.

    It computes in float32 if the vertices and the rays all are, and otherwise in float64, unless
    `dtype` says which.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        backend: BackendChoice = None,
        device: str | None = None,
    ) -> None:
        points, corners = triangle_mesh(vertices, faces)
        _check_size("vertices", points)
        # Copies, because a tree of the other precision may be built from them later.
        self._vertices, self._faces = points.copy(), corners.astype(np.uint32)
        self._dtype, self._choice = dtype, (backend, device)
        self._casters: dict[Real, _Caster] = {}
        self._caster(self._precision())

    def intersect(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        min_distance: ArrayLike = 0.0,
        max_distance: ArrayLike = np.inf,
    ) -> Hits:
        """The closest hit of each ray, on either side of a face.

        `origins` and `directions` have the shape (..., 3), and broadcast. Distances are in the
        mesh's units whatever the length of a direction. A limit is one number, or one per ray.
        """
        return self._cast(origins, directions, min_distance, max_distance, any_hit=False)

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        min_distance: ArrayLike = 0.0,
        max_distance: ArrayLike = np.inf,
    ) -> Array:
        """Whether each ray meets any face. It takes what `intersect` takes, and stops sooner."""
        return self._cast(origins, directions, min_distance, max_distance, any_hit=True).face >= 0

    def _precision(self, *rays: Array) -> Real:
        return real_of(
            np.result_type(self._vertices, *rays) if self._dtype is None else self._dtype
        )

    def _caster(self, real: Real) -> _Caster:
        if real not in self._casters:
            vertices = self._vertices.astype(real.scalar, copy=False)
            target = place(*self._choice, real.features)
            if target is None or target.dialect == "cpu" or not len(self._faces):
                self._casters[real] = ReferenceCaster(vertices, self._faces)
            else:
                self._casters[real] = DeviceCaster(target, vertices, self._faces)
        return self._casters[real]

    def _cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        least: ArrayLike,
        greatest: ArrayLike,
        any_hit: bool,
    ) -> Hits:
        starts, ways = _vectors("origins", origins), _vectors("directions", directions)
        _check_rays(starts.reshape(-1, 3), ways.reshape(-1, 3))
        try:
            starts, ways = np.broadcast_arrays(starts, ways)
        except ValueError:
            shapes = f"{starts.shape} and {ways.shape}"
            raise ValueError(
                f"origins and directions of the shapes {shapes} do not match"
            ) from None
        shape, real = starts.shape[:-1], self._precision(starts, ways)
        rays = (starts.reshape(-1, 3), ways.reshape(-1, 3), _limits(least, greatest, shape))
        starts, ways, limits = (array.astype(real.scalar, copy=False) for array in rays)
        distance, face = self._caster(real).cast(starts, ways, limits, any_hit)
        return Hits(distance.reshape(shape), face.reshape(shape))


def _vectors(name: str, values: ArrayLike) -> Array:
    """As `real_rows`, but with any shape before the last axis."""
    array = np.asarray(values)
    if array.shape[-1:] != (3,) and array.shape != (0,):
        raise ValueError(f"{name} must have the shape (..., 3), not {array.shape}")
    rows = real_rows(name, array.reshape(-1, 3))
    return rows.reshape(array.shape) if array.shape != (0,) else rows


def _check_rays(origins: Array, directions: Array) -> None:
    _check_size("origins", origins)
    _check_size("directions", directions)
    if any(short.any() for short in in_shares(_too_short, directions)):
        raise ValueError(
            f"directions must not be zero, or shorter than {_SHORTEST:g}, "
            f"and these rows are: {some_of(np.flatnonzero(_too_short(directions)))}"
        )


def _too_short(directions: Array) -> Array:
    return np.einsum("ij,ij->i", directions, directions) < _SHORTEST**2


def _in_range(rows: Array) -> bool:
    """False for NaN too."""
    return bool(rows.min(initial=0) >= -_LARGEST and rows.max(initial=0) <= _LARGEST)


def _check_size(name: str, rows: Array) -> None:
    if not all(in_shares(_in_range, rows)):
        check_finite(name, rows)
        large = some_of(np.flatnonzero(np.abs(rows).max(axis=1) > _LARGEST))
        raise ValueError(
            f"{name} must lie within {_LARGEST:g} of 0, and these rows do not: {large}"
        )


def _limits(least: ArrayLike, greatest: ArrayLike, shape: tuple[int, ...]) -> Array:
    given = {"min_distance": np.asarray(least, float), "max_distance": np.asarray(greatest, float)}
    shared = all(values.ndim == 0 for values in given.values())
    columns = []
    for name, values in given.items():
        if not (values >= 0).all():
            raise ValueError(f"{name} must not be negative or NaN")
        try:
            columns.append(np.broadcast_to(values, () if shared else shape).reshape(-1))
        except ValueError:
            raise ValueError(f"{name} has the shape {values.shape}, and the rays {shape}") from None
    # Nothing lies farther, and float32 can hold this.
    return np.minimum(np.stack(columns, axis=1), 4 * _LARGEST)
