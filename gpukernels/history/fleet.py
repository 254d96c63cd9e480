"""Spreading commits over a Slurm cluster, and gathering what the jobs measured.

Each job has a folder with its own asv configuration, environment and results, so jobs share
nothing that they write. Only the submitting process touches the checkout's results.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from gpukernels.cache import write_atomically
from gpukernels.errors import Unsupported, UsageError
from gpukernels.history import journal, machines
from gpukernels.measure.inventory import choose_device, devices
from gpukernels.version import IMPORT_ROOT

_MINUTES_PER_COMMIT = 20
_POLL_SECONDS = 3


@dataclass(frozen=True)
class Request:
    """`targets` holds sbatch options for each kind of device; each gets every commit."""

    targets: Sequence[str]
    jobs_per_target: int
    commits: Sequence[str]
    device: str | None
    asv_arguments: Sequence[str]


@dataclass(frozen=True)
class Outcome:
    job_id: str
    failure: str | None
    log: Path


def commits_in(checkout: Path, revisions: str) -> list[str]:
    command = ["git", "rev-list", "--first-parent", "--end-of-options", revisions, "--"]
    listed = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    if not listed.stdout:
        raise UsageError(f"there are no commits in {revisions!r}. {listed.stderr.strip()}")
    return listed.stdout.split()


def sbatch_options(target: str) -> dict[str, str | bool]:
    """`--partition=gpu --gpus=1 --exclusive`, with or without the dashes."""
    words = [word.removeprefix("--").partition("=") for word in shlex.split(target)]
    if short := [name for name, _, _ in words if name.startswith("-")]:
        raise UsageError(f"write sbatch options in their long form, as --name=value: {short[0]}")
    return {name: value if equals else True for name, equals, value in words}


class Fleet:
    def __init__(self, checkout: Path, configuration: dict[str, Any]) -> None:
        try:
            import submitit
        except ImportError as error:
            raise Unsupported("package", "no submitit; install the extra slurm") from error
        if shutil.which("sbatch") is None:
            raise Unsupported("package", "there is no sbatch here; submit from a login node")
        self._submitit = submitit
        self._checkout, self._configuration = checkout, configuration
        self._results = checkout / configuration["results_dir"]
        self.folder = checkout / ".asv" / "fleet"
        self.folder.mkdir(parents=True, exist_ok=True)

    def submit(self, request: Request) -> Iterator[str]:
        """Yields each job's id."""
        for options in [sbatch_options(target) for target in request.targets]:
            count = min(request.jobs_per_target, len(request.commits))
            for commits in (request.commits[first::count] for first in range(count)):
                folder = Path(mkdtemp(dir=self.folder, prefix="job-"))
                self._configure(folder, commits)
                executor = self._submitit.SlurmExecutor(folder / "slurm", max_num_timeout=0)
                executor.update_parameters(
                    job_name="gpukernels",
                    time=_MINUTES_PER_COMMIT * len(commits),
                    additional_parameters=options,
                )
                job = (folder, self._results, request.device, request.asv_arguments)
                try:
                    job_id = executor.submit(_run_job, *job).job_id
                except self._submitit.core.utils.FailedJobError as error:
                    shutil.rmtree(folder)
                    raise UsageError(f"Slurm refused the job: {error}") from error
                (folder / "id").write_text(job_id)
                yield job_id

    def _configure(self, folder: Path, commits: Sequence[str]) -> None:
        benchmarks = self._checkout / self._configuration["benchmark_dir"]
        own = {"env_dir": "env", "results_dir": "results"}
        shared = {"repo": str(self._checkout), "benchmark_dir": str(benchmarks)}
        (folder / "asv.conf.json").write_text(json.dumps(self._configuration | own | shared))
        (folder / "commits").write_text("\n".join(commits))

    def gather(self) -> Iterator[Outcome]:
        """Wait for each job not yet gathered, an earlier submitter's too, and take its results."""
        for marker in sorted(self.folder.glob("job-*/id")):
            folder, job_id = marker.parent, marker.read_text()
            job = self._submitit.SlurmJob(folder / "slurm", job_id)
            while _is_queued(job_id):
                time.sleep(_POLL_SECONDS)
            # A job that failed or ran out of time still has results worth keeping.
            for machine in (folder / "results").glob("*/"):
                _merge(machine, self._results / machine.name)
            finished = job.paths.result_pickle.exists()
            failure = job.exception() if finished else "it was cancelled or ran out of time"
            if failure is None:
                shutil.rmtree(folder)
            else:
                marker.unlink()
            cause = None if failure is None else _last_error_line(str(failure))
            yield Outcome(job_id, cause, folder / "slurm")


def _is_queued(job_id: str) -> bool:
    # squeue, because the accounting that submitit asks is optional in Slurm.
    command = ["squeue", "--noheader", "--me", "--format=%i"]
    return (
        job_id in subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    )


def _last_error_line(message: str) -> str:
    errors = [line for line in message.splitlines() if "Error: " in line]
    return errors[-1] if errors else message


def _run_job(folder: Path, results: Path, device: str | None, arguments: Sequence[str]) -> None:
    # Nodes come and go, so a series belongs to the cluster and the model.
    os.environ.setdefault(machines.HOST_VARIABLE, os.environ.get("SLURM_CLUSTER_NAME", "cluster"))
    machine = machines.machine_of(choose_device(devices(), device))
    _seed(results / machine.name, folder / "results" / machine.name, folder / "commits")
    command = [sys.executable, "-m", "asv", "run", "HASHFILE:commits", "--machine", machine.name]
    path = os.pathsep.join(filter(None, [str(IMPORT_ROOT), os.environ.get("PYTHONPATH")]))
    status = subprocess.run(
        [*command, "--skip-existing-successful", "--show-stderr", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path},
    ).returncode
    if status:
        raise RuntimeError(f"asv run on {machine.name} ended with status {status}")


def _seed(known: Path, own: Path, commits: Path) -> None:
    """Give a job what is already known of its commits, so that it measures only the rest."""
    prefixes = {commit[:8] for commit in commits.read_text().split()}
    for path in known.rglob("*.json*"):
        if path.name[:8] in prefixes or path.name in ("machine.json", machines.REGISTRATIONS):
            write_atomically(own / path.relative_to(known), path.read_bytes())


def _merge(measured: Path, kept: Path) -> None:
    for path in measured.rglob("*.json"):
        write_atomically(kept / path.relative_to(measured), path.read_bytes())
    for path in measured.rglob("*.jsonl"):
        journal.merge_lines(path, kept / path.relative_to(measured))
