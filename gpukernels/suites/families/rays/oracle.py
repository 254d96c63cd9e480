"""Checking closest hits against brute force in float64."""

import numpy as np

from gpukernels.backends.base import Array
from gpukernels.measure.checks import expect_all, expect_close

# float32 places a ray within 1e-5 in these scenes, so a graze this near an edge may go either way.
_EDGE_SLACK = 1e-4
_DISTANCE_ERROR = 1e-5


def _distances(triangles: Array, origins: Array, directions: Array, slack: float) -> Array:
    """How far each ray goes to its own triangle, grown by `slack`; inf on a miss."""
    first = triangles[:, 0].astype(np.float64)
    edge_u, edge_v, offset = triangles[:, 1] - first, triangles[:, 2] - first, origins - first
    p, q = np.cross(directions, edge_v), np.cross(offset, edge_u)
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v, t = np.array(
            [np.vecdot(offset, p), np.vecdot(directions, q), np.vecdot(edge_v, q)]
        ) / (np.vecdot(edge_u, p))
        inside = (u >= -slack) & (v >= -slack) & (u + v <= 1 + slack) & (t >= 0)
    return np.where(inside, t, np.inf)


def check_reported_hits(
    triangles: Array, origins: Array, directions: Array, distance: Array, face: Array
) -> None:
    """Each ray meets the face that it names, where it says; a miss has no distance."""
    hit = (face >= 0) & (face < len(triangles))
    expect_all("misses", hit | ((face == -1) & (distance == np.inf)), distance, np.inf)
    expected = _distances(triangles[face[hit]], origins[hit], directions[hit], _EDGE_SLACK)
    bound = _DISTANCE_ERROR * (np.abs(triangles).max() + distance[hit])
    expect_close("distances to the reported faces", distance[hit], expected, bound)


def check_nothing_nearer(
    triangles: Array, origins: Array, directions: Array, length: float, distance: Array
) -> None:
    """No triangle at all lies before the reported hit, or on the way of a reported miss."""
    centres = triangles.mean(axis=1, dtype=np.float64)
    radii = np.linalg.norm(triangles - centres[:, None], axis=2).max(axis=1)
    # Only a ray that meets a triangle's bounding sphere needs the full test.
    clearance = np.vecdot(centres, centres) - (1.01 * radii) ** 2
    nearest = np.full(len(origins), np.inf)
    for ray, (origin, direction) in enumerate(zip(origins, directions, strict=True)):
        along = centres @ direction - origin @ direction
        near = triangles[clearance - 2 * (centres @ origin) + origin @ origin <= along**2]
        nearest[ray] = _distances(near, origin, direction, -_EDGE_SLACK).min(initial=np.inf)
    allowed = nearest + _DISTANCE_ERROR * (np.abs(triangles).max() + length)
    expect_all("closest hits", np.minimum(distance, length) <= allowed, distance, nearest)
