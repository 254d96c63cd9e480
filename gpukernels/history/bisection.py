"""Finding the commit at which a noisy series got worse, or that there is none."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, variance

# Smaller steps are not reported; ones of half the size are still looked at twice.
SMALLEST_DROP = 0.025
# Commits spread over the range before any step is trusted, and before giving up.
_FIRST_LOOK, _LAST_LOOK = 5, 9
_REPEATS = 5
_STANDARD_ERRORS = 3

# A commit's position -> one score per series, higher being better; None where there is no figure.
Measure = Callable[[int], Sequence[float | None]]


@dataclass(frozen=True)
class Drop:
    """Between two positions. Unless they are neighbours, those between have no figure."""

    good: int
    bad: int
    series: int
    log_ratio: float

    @property
    def share(self) -> float:
        return 1 - math.exp(-self.log_ratio)


class _Observations:
    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self.visits: dict[int, int] = {}
        self.logs: dict[int, dict[int, list[float]]] = {}

    def take(self, position: int) -> None:
        self.visits[position] = self.visits.get(position, 0) + 1
        for series, score in enumerate(self._measure(position)):
            if score is not None and 0 < score < math.inf:
                self.logs.setdefault(series, {}).setdefault(position, []).append(math.log(score))

    def drops(self) -> list[Drop]:
        """Between neighbouring figures of each series, largest first."""
        found = [
            Drop(good, bad, series, fmean(logs[good]) - fmean(logs[bad]))
            for series, logs in self.logs.items()
            for good, bad in pairwise(sorted(logs))
        ]
        return sorted(found, key=lambda drop: -drop.log_ratio)

    def widest_gap(self, first: int, last: int) -> int | None:
        """The middle of the longest unvisited stretch."""
        visited = sorted(position for position in self.visits if first <= position <= last)
        low, high = max(pairwise(visited), key=lambda pair: pair[1] - pair[0])
        return (low + high) // 2 if high - low > 1 else None

    def is_significant(self, drop: Drop) -> bool:
        sides = [self.logs[drop.series][position] for position in (drop.good, drop.bad)]
        if min(map(len, sides)) < 2:
            return False
        error = math.sqrt(sum(variance(side) / len(side) for side in sides))
        return drop.share >= SMALLEST_DROP and drop.log_ratio > _STANDARD_ERRORS * error


def find_drop(count: int, measure: Measure) -> Drop | None:
    """The largest drop among `count` commits. Raises LookupError if under two have a figure."""
    seen = _Observations(measure)
    seen.take(0)
    seen.take(count - 1)
    dismissed: set[Drop] = set()
    while True:
        unexplored = seen.widest_gap(0, count - 1)
        suspects = [d for d in seen.drops() if d.share >= SMALLEST_DROP / 2 and d not in dismissed]
        if unexplored is not None and len(seen.visits) < (_FIRST_LOOK if suspects else _LAST_LOOK):
            seen.take(unexplored)
            continue
        if not suspects:
            if not seen.drops():
                raise LookupError("fewer than two of the commits that were tried have a figure")
            return None
        drop = suspects[0]
        less_seen = min(drop.good, drop.bad, key=seen.visits.__getitem__)
        between = seen.widest_gap(drop.good, drop.bad)
        if between is not None and drop.share >= SMALLEST_DROP:
            seen.take(between)
        elif seen.visits[less_seen] < _REPEATS:
            seen.take(less_seen)
        elif seen.is_significant(drop):
            return drop
        else:
            dismissed.add(drop)
