"""What is known of one device at one time, read from a saved run or from results/."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from gpukernels.backends import BACKENDS
from gpukernels.errors import UsageError
from gpukernels.files import MAX_RESULTS_BYTES, refuse_larger
from gpukernels.history import journal
from gpukernels.history.checkout import Checkout, Commit
from gpukernels.history.machines import registrations
from gpukernels.measure.record import Result, RunRecord
from gpukernels.measure.runner import no_figure
from gpukernels.suites.registry import find_case

# A commit may have measured only some cases, so a machine's figures come from this many.
RECENT_COMMITS = 50
_LOST = "it crashed, hung or did not build; `asv run -e` shows the output"

Pair = tuple[str, str]


@dataclass
class Snapshot:
    """`results` and `commits` are by case and backend; `probes` by probe and backend."""

    machine: str
    device: dict[str, Any]
    commit: str | None = None
    date: str = ""
    results: dict[Pair, Result] = field(default_factory=dict)
    commits: dict[Pair, str | None] = field(default_factory=dict)
    probes: dict[Pair, dict[str, Any]] = field(default_factory=dict)

    @property
    def model(self) -> str:
        return self.device["name"]

    @property
    def short_commit(self) -> str:
        """Still marked if the checkout had edits."""
        commit, *edits = (self.commit or "").partition("-")
        return commit[:8] + "".join(edits)

    def add(self, commit: str | None, date: str, results: Iterable[Result]) -> None:
        """Take in a later measurement."""
        self.commit, self.date = commit, date[:10]
        for row in results:
            self.results[row.case, row.backend] = row
            self.commits[row.case, row.backend] = commit

    def add_probes(self, probes: Iterable[dict[str, Any]]) -> None:
        self.probes.update({(entry["probe"], entry["backend"]): entry for entry in probes})


def read_run(path: Path) -> RunRecord:
    try:
        refuse_larger(path, MAX_RESULTS_BYTES)
        record = RunRecord.from_json(path.read_text(encoding="utf-8-sig"))
        _check_contents(record)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UsageError:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise UsageError(f"{path} is not a run saved by `run --json`: {error}") from error
    return record


def _check_contents(record: RunRecord) -> None:
    for row in record.results:
        figures = [row.value, *row.samples] if row.status == "ok" else []
        if not all(isinstance(figure, int | float) and 0 < figure < math.inf for figure in figures):
            raise ValueError(f"{row.case} on {row.backend} has a figure that is no positive number")
        if row.status != "ok" and row.value is not None:
            raise ValueError(f"{row.case} on {row.backend} is {row.status}, yet has a value")
    if not all({"id", "name"} <= set(device) for device in record.devices):
        raise ValueError("a device lacks its id or its name")


def of_runs(records: Iterable[RunRecord]) -> list[Snapshot]:
    """One for each device. Where several runs measured the same thing, the latest counts."""
    found: dict[tuple[str, str], Snapshot] = {}
    for record in sorted(records, key=lambda record: record.date):
        described = {device["id"]: device for device in record.devices}
        measured = [row.device for row in record.results] + [p["device"] for p in record.probes]
        for name in dict.fromkeys(measured):
            device = described.get(name, {"id": name, "name": name})
            machine = f"{record.host}-{name}"
            snapshot = found.setdefault((machine, device["name"]), Snapshot(machine, device))
            snapshot.device = device
            snapshot.add(
                record.commit, record.date, (r for r in record.results if r.device == name)
            )
            snapshot.add_probes(entry for entry in record.probes if entry["device"] == name)
    return list(found.values())


class MachineHistory:
    """One machine's folder of results/."""

    def __init__(self, checkout: Checkout, name: str) -> None:
        self.checkout, self.name, self.folder = checkout, name, checkout.results / name
        self.registrations = registrations(checkout.results, name)
        # asv names a file after the first eight digits of its commit.
        self._files = {path.name[:8]: path for path in sorted(self.folder.glob("*-*.json"))}

    def measured(self, revision: str) -> Commit | None:
        """The commit with this hash, or the start of it, if it has results."""
        files = [path for start, path in self._files.items() if start.startswith(revision[:8])]
        commit = _commit_of(files[0]) if len(files) == 1 else None
        return commit if commit and commit.hash.startswith(revision) else None

    @cached_property
    def commits(self) -> list[Commit]:
        """Those measured, oldest first. Others than the tracked branches' are the last resort."""
        tracked = [commit for commit in self.checkout.commits if commit.hash[:8] in self._files]
        return tracked or sorted(
            filter(None, map(_commit_of, self._files.values())), key=lambda commit: commit.date
        )

    def latest(self) -> Snapshot:
        return self.at(self.commits[-RECENT_COMMITS:])

    def at(self, commits: Sequence[Commit]) -> Snapshot:
        """The last figure of each case and backend among these commits."""
        snapshot = Snapshot(self.name, self._device)
        for commit in commits:
            snapshot.add(commit.hash, commit.date.isoformat(), self._results(commit.hash))
        until = self._end_of_drivers({row.driver for row in snapshot.results.values()})
        entries = journal.read_lines(self.folder / "probes.jsonl")
        snapshot.add_probes(entry for entry in entries if not until or entry["date"] < until)
        return snapshot

    def _end_of_drivers(self, drivers: set[str | None]) -> str | None:
        """When these drivers were replaced. Behaviour belongs to a driver, and not to a commit."""
        until = None
        for entry in reversed(self.registrations):
            if drivers - {None} <= set(entry["drivers"].values()):
                return until
            until = entry["date"]
        return None

    @cached_property
    def _device(self) -> dict[str, Any]:
        if self.registrations:
            return self.registrations[-1]["device"]
        identity = _read_asv_file(self.folder / "machine.json")
        return {"id": self.name, "name": identity.get("device", self.name)}

    def _results(self, commit: str) -> list[Result]:
        """A crash, a hang or a failed build writes no side file, and shows in asv's file alone."""
        rows = {(r.case, r.backend): r for r in journal.latest_results(self.folder, commit)}
        for case_id, backend, version, value in self._asv_figures(commit):
            recorded = rows.get((case_id, backend))
            if recorded and (recorded.failed or value is not None):
                continue
            if case := find_case(case_id):
                row = no_figure(case, backend, self._device["id"], "error", _LOST)
                found = replace(row, status="ok", reason=None, value=value, case_version=version)
                rows[case_id, backend] = row if value is None else found
        return list(rows.values())

    def _asv_figures(self, commit: str) -> Iterator[tuple[str, str, int, float | None]]:
        """Case, backend, version and figure, which is None for a failure."""
        expected = self.registrations[-1]["expected"] if self.registrations else BACKENDS
        for name, columns in _read_asv_file(self._files[commit[:8]]).get("results", {}).items():
            values, params, version = columns[:3]
            if len(params) != 1 or not str(version).isdigit():
                continue
            for param, value in zip(params[0], values or [None] * len(params[0]), strict=True):
                skipped = value is not None and not math.isfinite(value)
                if not skipped and (backend := param.strip("'")) in expected:
                    yield case_of(name), backend, int(version), value


def case_of(benchmark_name: str) -> str:
    return benchmark_name.partition(".track_")[0]


def _read_asv_file(path: Path) -> dict[str, Any]:
    """Empty if a killed run left it missing or cut short, which asv itself only warns of."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, json.JSONDecodeError):
        return {}


def _commit_of(path: Path) -> Commit | None:
    if not (fields := _read_asv_file(path)):
        return None
    return Commit(fields["commit_hash"], datetime.fromtimestamp(fields["date"] / 1000, UTC), "")
