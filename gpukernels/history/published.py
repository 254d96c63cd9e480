"""What `asv publish` found: each series, and the regressions in them."""

import json
import re
import shlex
from ast import literal_eval
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gpukernels.history.snapshots import case_of


def backend_of(series: str) -> str:
    """From asv's name for a series, which ends in its parameter."""
    return series.partition("(")[2].strip(")'")


@dataclass(frozen=True)
class Regression:
    """A step for the worse that has not been made good. `good` is None if `bad` is its child.

    `date` is that of `bad`. `driver` says how the driver differs between the two, if it does.
    """

    machine: str
    benchmark: str
    params: str
    unit: str
    good: str | None
    bad: str
    before: float
    after: float
    date: datetime
    driver: str | None

    @property
    def backend(self) -> str:
        return backend_of(self.params)

    @property
    def name(self) -> str:
        return " on ".join(filter(None, (case_of(self.benchmark), self.backend)))

    @property
    def loss(self) -> float:
        """The share of the speed that was lost, whichever way the unit points."""
        return 1 - min(self.before, self.after) / max(self.before, self.after)

    @property
    def find_command(self) -> str:
        commits = f"{self.good[:10] if self.good else self.bad[:10] + '~'}..{self.bad[:10]}"
        # A dot stands for each quote, which keeps the shell's quoting plain.
        pattern = "^" + re.escape(self.benchmark + self.params).replace("'", ".") + "$"
        return shlex.join(["asv", "find", "-m", self.machine, commits, pattern])


class Published:
    """`graph_path` is asv's name for the file of a benchmark's series under given parameters."""

    def __init__(self, site: Path, graph_path: Callable[[dict[str, Any], str], str]) -> None:
        self._site, self._graph_path = site, graph_path
        self._index = json.loads((site / "index.json").read_bytes())
        self._hashes = {int(n): commit for n, commit in self._index["revision_to_hash"].items()}
        self.benchmarks = {case_of(name): name for name in self._index["benchmarks"]}

    def series(self, machine: str, case: str, backend: str) -> dict[str, float]:
        """Commit -> figure."""
        name = self.benchmarks[case]
        backends = [*map(literal_eval, self._index["benchmarks"][name]["params"][0])]
        figures = {}
        for params in self._index["graph_param_list"]:
            path = self._site / f"{self._graph_path(params, name)}.json"
            if params["machine"] == machine and backend in backends and path.exists():
                for revision, values in json.loads(path.read_bytes()):
                    if values and (value := values[backends.index(backend)]):
                        figures[self._hashes[revision]] = value
        return figures

    def regressions(self) -> list[Regression]:
        """Newest first."""
        machines = {
            Path(self._graph_path(params, "any")).parent: params["machine"]
            for params in self._index["graph_param_list"]
        }
        found = {}
        entries = json.loads((self._site / "regressions.json").read_bytes())["regressions"]
        for entry, path, *_, jumps in entries:
            name, machine = entry.partition("(")[0], machines[Path(path).parent]
            series = (
                machine,
                name,
                entry.removeprefix(name),
                self._index["benchmarks"][name]["unit"],
            )
            for good, bad, before, after, driver in jumps:
                commits = self._hashes.get(good), self._hashes[bad]
                date = datetime.fromtimestamp(self._index["revision_to_date"][str(bad)] / 1e3, UTC)
                found[Regression(*series, *commits, before, after, date, driver)] = bad
        return sorted(found, key=lambda regression: (-found[regression], -regression.loss))
