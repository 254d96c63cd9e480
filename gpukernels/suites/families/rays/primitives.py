"""What scenes are made of, and where a ray meets each in float64.

`meet` takes one primitive for each ray, grown by `slack`. It gives the distance at which the ray
enters, or inf, and the cosine between the ray and the surface's normal there.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gpukernels.backends.base import Array


@dataclass(frozen=True)
class Triangles:
    vertices: Array
    faces: Array
    name: ClassVar[str] = "TRIANGLES"

    def meet(self, ids: Array, origins: Array, ways: Array, slack: float) -> tuple[Array, Array]:
        corners = self.vertices[self.faces[ids]] - origins[:, None]
        edges = np.roll(corners, -1, axis=1) - corners
        normals = np.cross(edges[:, 0], edges[:, 1])
        facing = np.vecdot(normals, ways)
        inwards = np.cross(ways[:, None], edges) * np.sign(facing)[:, None, None]
        inside = -np.vecdot(inwards, corners) >= -slack * np.linalg.norm(inwards, axis=2)
        distances = np.vecdot(normals, corners[:, 0]) / facing
        cosines = np.abs(facing) / np.linalg.norm(normals, axis=1)
        return np.where(inside.all(axis=1), distances, np.inf), cosines


@dataclass(frozen=True)
class _Boxed:
    """`vertices` holds each one's lowest corner, then its highest."""

    vertices: Array

    @property
    def faces(self) -> Array:
        """Three vertices that span each, as a triangle's do."""
        return np.arange(len(self.vertices), dtype=np.uint32).reshape(-1, 2).take([0, 1, 1], axis=1)

    def _corners(self, ids: Array, origins: Array) -> tuple[Array, Array]:
        return self.vertices[2 * ids] - origins, self.vertices[2 * ids + 1] - origins


class Spheres(_Boxed):
    name = "SPHERES"

    def meet(self, ids: Array, origins: Array, ways: Array, slack: float) -> tuple[Array, Array]:
        low, high = self._corners(ids, origins)
        centres, radii = (low + high) / 2, (high - low)[:, 0] / 2
        aside = np.linalg.norm(np.cross(centres, ways), axis=1)
        half_chords = np.sqrt(np.maximum(radii**2 - aside**2, 0))
        distances = np.vecdot(centres, ways) - half_chords
        return np.where(aside <= radii + slack, distances, np.inf), half_chords / radii


class Boxes(_Boxed):
    name = "BOXES"

    def meet(self, ids: Array, origins: Array, ways: Array, slack: float) -> tuple[Array, Array]:
        low, high = self._corners(ids, origins)
        near, far = np.sort([(low - slack) / ways, (high + slack) / ways], axis=0)
        cosines = np.abs(ways)[np.arange(len(ids)), near.argmax(axis=1)]
        met = near.max(axis=1) <= far.min(axis=1)
        return np.where(met, near.max(axis=1) + slack / cosines, np.inf), cosines


Primitives = Triangles | Spheres | Boxes
