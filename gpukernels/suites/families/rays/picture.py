"""A picture of the closed room, from the very rays that the room's cases time."""

import numpy as np

from gpukernels.backends.base import Array
from gpukernels.errors import Unsupported, UsageError
from gpukernels.kernels.placement import BackendChoice, place
from gpukernels.suites.families.rays import emitters, scenes
from gpukernels.suites.families.rays.paths import PATHS
from gpukernels.suites.families.rays.suites import seen_by_camera

# A pixel is the mean of 2 x 2 rays.
_PIXELS = 800
_LEAK = (1.0, 0.0, 1.0)
# The walls at -z, -x, -y, +z, +x and +y, and then the balls.
_WHITE = (0.8, 0.8, 0.75)
_WALLS = [_WHITE, (0.2, 0.6, 0.25), _WHITE, _WHITE, (0.75, 0.2, 0.15), _WHITE]
_BALLS = [(0.9, 0.65, 0.2), (0.25, 0.45, 0.85), (0.85, 0.85, 0.85)]
_COLOURS = np.array([*_WALLS, *np.repeat(_BALLS, 6, axis=0)], np.float32)


def room_picture(path_name: str, backend: BackendChoice, device: str | None) -> Array:
    """Rows of 8-bit RGB, lit by shadow rays and one bounce. A bounce that escapes is magenta."""
    if path_name not in PATHS:
        raise UsageError.unknown("path", path_name, PATHS)
    path_type = PATHS[path_name]
    target = place(backend, device, path_type.features, path_type.backends)
    if target is None:
        apis = ", ".join(path_type.backends)
        raise Unsupported("driver", f"no device here can trace by {path_name}, which needs {apis}")
    path = path_type(target, scenes.room(small=False))
    mesh = path.scene.flattened
    primary, hits, faces = seen_by_camera(path, 2 * _PIXELS)
    shadow, bounce = (
        emitters.onward(target, mesh, primary, hits, light) for light in (True, False)
    )

    a, b, c = mesh.vertices[mesh.faces.T]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    colours = _COLOURS.repeat(len(normals) // len(_COLOURS), axis=0)
    to_light = target.download(shadow.directions, np.float32).reshape(-1, 3)
    lit = np.abs(np.vecdot(normals[faces], to_light)) * (path.cast(shadow, True)[1] < 0)
    _, bounced = path.cast(bounce)
    light = colours[faces] * (0.85 * lit[:, None] + 0.3 * colours[bounced])
    light[bounced < 0] = _LEAK

    pixels = emitters.as_image(light, 2 * _PIXELS).reshape(_PIXELS, 2, _PIXELS, 2, 3).mean((1, 3))
    return (255 * np.minimum(pixels, 1) ** (1 / 2.2)).astype(np.uint8)
