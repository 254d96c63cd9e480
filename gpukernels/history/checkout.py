"""The checkout that asv works in: its results folder and its commits."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

CONFIGURATION = Path("asv.conf.json")


@dataclass(frozen=True)
class Commit:
    hash: str
    date: datetime
    subject: str


@dataclass
class Checkout:
    repo: Path
    results: Path
    branches: Sequence[str]

    @classmethod
    def here(cls) -> "Checkout | None":
        if not CONFIGURATION.exists():
            return None
        fields = json.loads(CONFIGURATION.read_text(encoding="utf-8"))
        return cls(Path(fields["repo"]), Path(fields["results_dir"]), fields["branches"])

    def machines(self) -> list[str]:
        return sorted(path.parent.name for path in self.results.glob("*/machine.json"))

    @cached_property
    def commits(self) -> list[Commit]:
        """Those of the tracked branches, oldest first."""
        options = ["--topo-order", "--reverse", "--ignore-missing", "--format=%H %ct %s", "-z"]
        entries = self._git("log", *options, "--end-of-options", *self.branches, "--").split("\0")
        return [
            Commit(commit, datetime.fromtimestamp(int(seconds), UTC), subject)
            for commit, seconds, subject in (entry.split(" ", 2) for entry in entries if entry)
        ]

    def resolve(self, revision: str) -> str | None:
        """The hash of a branch, a tag or any other name that git knows."""
        found = self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return found.strip() or None

    def _git(self, *arguments: str) -> str:
        command = ["git", "-C", str(self.repo), *arguments]
        return subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
