"""Work that the pipeline's shaders do on a ray's payload, and what it must come to."""

from dataclasses import dataclass

import numpy as np

from gpukernels.backends.base import Array
from gpukernels.suites.families.rays.hashing import churn, hashed

FOUR_SHADERS = (10, 30, 75, 150)
MISS_LOOPS = 1
_HIT_BYTES = 8


@dataclass(frozen=True)
class Shading:
    """There is a hit shader for each of `loops`, and the first is the usual one.

    With `coherence_percent`, the other rays pick one at random. With `mixed`, each instance does.
    """

    payload_bytes: int = _HIT_BYTES
    loops: tuple[int, ...] = (1,)
    coherence_percent: int | None = None
    mixed: bool = False

    @property
    def words(self) -> int:
        """Those of the payload that do not hold the hit."""
        return (self.payload_bytes - _HIT_BYTES) // 4

    def instance_shaders(self, instances: Array) -> Array:
        return hashed(instances) % (len(self.loops) if self.mixed else 1)

    def shades(self, rays: Array, faces: Array, faces_per_instance: int) -> Array:
        shaders = self.instance_shaders(faces // faces_per_instance)
        if self.coherence_percent is not None:
            strays = hashed(rays) % 100 >= self.coherence_percent
            shaders = np.where(strays, hashed(~rays) % len(self.loops), 0)
        loops = np.where(faces < 0, MISS_LOOPS, np.array(self.loops)[shaders])
        words = (rays * self.words + faces)[:, None] + np.arange(self.words)
        shades = np.empty(len(rays), np.uint32)
        for count in np.unique(loops):
            shades[loops == count] = churn(words[loops == count], count).sum(1, dtype=np.uint32)
        return shades
