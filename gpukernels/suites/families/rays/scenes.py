"""Scenes and rays. Their sizes follow GPUBench 1.1, so that figures can be compared."""

from dataclasses import dataclass

import numpy as np

from gpukernels.backends.base import Array


@dataclass(frozen=True)
class Lattice:
    """`side` x `side` rays along +z, from z = -10 over x and y in [-100, 100]."""

    side: int
    first_origin = (-100.0, -100.0, -10.0)
    length = 100.0

    @property
    def spacing(self) -> np.float32:
        return np.float32(200 / self.side)

    def rays(self, indices: Array) -> tuple[Array, Array]:
        """Origins and directions."""
        rows, columns = np.divmod(indices, self.side)
        offsets = np.stack([columns, rows, np.zeros_like(rows)], axis=1) * float(self.spacing)
        return offsets + self.first_origin, np.broadcast_to([0.0, 0.0, 1.0], offsets.shape)


def scattered_triangles(count: int) -> Array:
    """Right triangles with legs of 2 along x and y, in a cube of side 200 about the origin."""
    corners = np.random.default_rng(1).uniform(-100, 100, (count, 1, 3))
    return (corners + np.array([[0, 0, 0], [2, 0, 0], [0, 2, 0]])).astype(np.float32)
