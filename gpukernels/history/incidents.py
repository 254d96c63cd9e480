"""Regressions that have one cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gpukernels.history.checkout import Commit
from gpukernels.history.published import Regression


@dataclass(frozen=True)
class Incident:
    """The series of one machine that got worse over the same commits, worst first.

    Either all of them changed their driver there, or none did.
    """

    regressions: list[Regression]
    suspects: Sequence[Commit]

    @property
    def worst(self) -> Regression:
        return self.regressions[0]

    @property
    def drivers(self) -> list[str]:
        return sorted({row.driver for row in self.regressions if row.driver})

    @property
    def title(self) -> str:
        machine, good, bad = self.worst.machine, self.worst.good, self.worst.bad
        if self.drivers:
            return f"{machine}, with the {'; '.join(self.drivers)}"
        return f"{machine}, in {good[:8]}..{bad[:8]}" if good else f"{machine}, at {bad[:8]}"


def incidents_of(regressions: Iterable[Regression], commits: Sequence[Commit]) -> list[Incident]:
    """In the order of `regressions`. `commits` are those of the tracked branches, oldest first."""
    groups: dict[tuple[str, str | None, str, bool], list[Regression]] = {}
    for row in regressions:
        groups.setdefault((row.machine, row.good, row.bad, bool(row.driver)), []).append(row)
    places = {commit.hash: place for place, commit in enumerate(commits)}

    def suspects(good: str | None, bad: str) -> Sequence[Commit]:
        last = places.get(bad, -1)
        return commits[places.get(good or "", last - 1) + 1 : last + 1]

    return [Incident(rows, suspects(good, bad)) for (_, good, bad, _), rows in groups.items()]
