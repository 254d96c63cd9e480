"""Where in a machine's history its drivers changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from gpukernels.history.checkout import Commit
from gpukernels.history.journal import latest_results
from gpukernels.history.snapshots import MachineHistory, Pair

# Case and backend -> the driver that its figure came from.
Drivers = Mapping[Pair, str | None]


def differing(before: Drivers, after: Drivers) -> dict[str, tuple[str, str]]:
    """Backend -> its old and its new driver, where a case has figures from both."""
    return {
        backend: (old, new)
        for (case, backend), old in before.items()
        if old and (new := after.get((case, backend))) and old != new
    }


def describe(backend: str, old: str, new: str) -> str:
    return f"{backend} driver {old} → {new}"


class RecordedDrivers:
    """What the side files of results/ say of two commits of a machine."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._known: dict[tuple[str, str], Drivers] = {}

    def changes(self, machine: str, first: str, second: str) -> list[str]:
        found = differing(self._at(machine, first), self._at(machine, second))
        return [describe(backend, *drivers) for backend, drivers in found.items()]

    def change_in(self, series: Pair, machine: str, first: str, second: str) -> str | None:
        """A `time_` benchmark has no record, so the other cases of its backend answer for it."""
        before, backend = self._at(machine, first), series[1]
        own = {series: before[series]} if series in before else before
        drivers = differing(own, self._at(machine, second)).get(backend)
        return describe(backend, *drivers) if drivers else None

    def _at(self, machine: str, commit: str) -> Drivers:
        if (machine, commit) not in self._known:
            rows = latest_results(self._results / machine, commit)
            self._known[machine, commit] = {(row.case, row.backend): row.driver for row in rows}
        return self._known[machine, commit]


@dataclass(frozen=True)
class DriverChange:
    """`commit` is the first whose figures come from the driver `new`."""

    commit: Commit
    backend: str
    old: str
    new: str

    def __str__(self) -> str:
        return describe(self.backend, self.old, self.new)


def driver_changes(history: MachineHistory) -> list[DriverChange]:
    """Old commits may be measured under a new driver, so the side files decide, not the dates."""
    # Backend -> driver -> when it was first registered.
    registered: dict[str, dict[str, str]] = {}
    for entry in history.registrations:
        for backend, driver in entry["drivers"].items():
            registered.setdefault(backend, {}).setdefault(driver, entry["date"])
    changed = {backend: drivers for backend, drivers in registered.items() if len(drivers) > 1}
    if not changed or not history.commits:
        return []
    changes = []
    current: dict[str, str] = {}
    for commit in history.commits:
        path = history.folder / "records" / f"{commit.hash}.jsonl"
        # Searching the bytes is a hundred times quicker than parsing every commit's samples.
        content = path.read_bytes() if path.exists() else b""
        for backend, drivers in changed.items():
            place, driver = max((content.rfind(json.dumps(d).encode()), d) for d in drivers)
            if place >= 0:
                if current.setdefault(backend, driver) != driver:
                    changes.append(DriverChange(commit, backend, current[backend], driver))
                current[backend] = driver
    marked = {(change.backend, change.new) for change in changes}
    for backend, drivers in changed.items():
        for old, new in pairwise(drivers):
            if (backend, new) not in marked:
                changes.append(DriverChange(_first_after(history, drivers[new]), backend, old, new))
    return changes


def _first_after(history: MachineHistory, date: str) -> Commit:
    later = (commit for commit in history.commits if commit.date >= datetime.fromisoformat(date))
    return next(later, history.commits[-1])
