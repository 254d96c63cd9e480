"""Where in a machine's history its drivers changed."""

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from gpukernels.history.checkout import Commit
from gpukernels.history.snapshots import MachineHistory


@dataclass(frozen=True)
class DriverChange:
    """`commit` is the first whose figures come from the driver `new`."""

    commit: Commit
    backend: str
    old: str
    new: str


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
