"""Finding the cache levels in a curve of latency over the working set."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

# A plateau begins with so many points within _FLAT of each other, and ends past _DRIFT of them.
_POINTS, _FLAT, _DRIFT = 3, 1.25, 1.35
# The next level is at least so much slower. A TLB's reach or a far partition costs less.
_STEP = 1.6


@dataclass(frozen=True)
class Level:
    """At `nbytes` half of the loads miss, and `probe_bytes` is a set well inside it."""

    number: int
    nbytes: int
    probe_bytes: int
    reported_bytes: int | None

    @property
    def name(self) -> str:
        return f"L{self.number}"


def find_levels(latencies: Mapping[int, float], reported: Mapping[int, int]) -> list[Level]:
    """The plateaus that the curve is seen to leave. Its sizes ascend, two to an octave.

    A longer curve finds the same first plateaus, so a caller may stop at the one that it wants.
    `reported` sizes only name the plateaus: one that L1 could not hold is not called L1, and a
    second one within L1 is not called L2.
    """
    sizes = list(latencies)
    # A disturbance only ever slows a point, and a larger set is never faster.
    times = np.minimum.accumulate(list(latencies.values())[::-1])[::-1]
    levels: list[Level] = []
    first = number = 0
    while first + _POINTS < len(sizes):
        if times[first + _POINTS - 1] > _FLAT * times[first]:
            first += 1
            continue
        plateau = times[first + _POINTS // 2]
        last, beyond = np.searchsorted(times, [_DRIFT * plateau, _STEP * plateau], "right") - (1, 0)
        # The final point has no larger one to vouch for it.
        if beyond >= len(sizes) - 1:
            break
        probe = max(sizes[first], 1 << (sizes[last] // 2).bit_length() - 1)
        first = beyond
        if sizes[last] <= reported.get(number, 0):
            continue
        number += 1
        while reported.get(number, probe) < probe:
            number += 1
        halfway = (plateau + times[min(beyond + _POINTS, len(sizes) - 1)]) / 2
        edge = np.searchsorted(times, halfway, "right") - 1
        levels.append(Level(number, sizes[edge], probe, reported.get(number)))
    return levels
