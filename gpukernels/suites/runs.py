"""Running a selection of cases on one device, each backend in its own child process."""

import platform
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, Protocol, TypeVar

from gpukernels.backends import BACKENDS, check_backend_name
from gpukernels.backends.base import DeviceInfo
from gpukernels.errors import UsageError
from gpukernels.kernels.placement import shared_backend
from gpukernels.measure.case import Case, Tier
from gpukernels.measure.inventory import Device, choose_device, devices
from gpukernels.measure.isolation import Worker
from gpukernels.measure.record import Result, RunRecord, Status
from gpukernels.measure.runner import measure, no_figure
from gpukernels.measure.settings import Settings
from gpukernels.suites.registry import find_case, select
from gpukernels.version import commit, version

CASE_DEADLINE_SECONDS = 180.0


class Job(Protocol):
    """A case or a probe."""

    @property
    def id(self) -> str: ...

    @property
    def backends(self) -> tuple[str, ...]: ...


class Outcome(Protocol):
    status: Status


AnyJob = TypeVar("AnyJob", bound=Job)
AnyOutcome = TypeVar("AnyOutcome", bound=Outcome)


@dataclass(frozen=True)
class Plan:
    """What a run will measure, backend by backend."""

    device: Device
    pairs: list[tuple[Case, str]]
    settings: Settings


def run(
    selection: str | Sequence[str] | None = None,
    *,
    backend: str | Sequence[str] | None = None,
    device: str | None = None,
    **options: Any,
) -> RunRecord:
    """Measure now. By default: the tracked cases, on the best device, on all its backends.

    `options` are the fields of Settings, such as `quick`, `trials`, `threads` or `isa`.
    """
    if selection is not None and len(selection) == 0:
        raise UsageError("the selection is empty; leave it out to run the tracked cases")
    planned = plan(_as_list(selection), _as_list(backend), device, Settings(**options))
    record = new_record(planned.device)
    record.results.extend(execute(planned))
    return record


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def plan(
    selection: Sequence[str], backends: Sequence[str], device: str | None, settings: Settings
) -> Plan:
    cases = select(selection, Tier.HEADLINE if settings.quick else Tier.TRACKED)
    chosen, pairs = pair_up(cases, backends, device)
    if not selection:
        # Nobody asked for the cases that only other backends can express.
        pairs = [(case, backend) for case, backend in pairs if backend in case.backends]
    settings.check({backend for _, backend in pairs})
    return Plan(chosen, pairs, settings)


def pair_up(
    jobs: Sequence[AnyJob], backends: Sequence[str], device: str | None
) -> tuple[Device, list[tuple[AnyJob, str]]]:
    """The chosen device, and each job with each backend that can express it, backend by backend."""
    backends = list(dict.fromkeys(name.lower() for name in backends))
    for name in backends:
        check_backend_name(name)
    chosen = choose_device(devices(), device, backends or [b for job in jobs for b in job.backends])
    broken = {name for name, absence in chosen.unavailable.items() if absence.broken}
    backends = backends or [name for name in BACKENDS if name in chosen.backends or name in broken]
    pairs = [(job, name) for name in backends for job in jobs if name in job.backends]
    # A job that none of these backends can express still gets a row, which says so.
    pairs += [(job, backends[0]) for job in jobs if not set(job.backends) & set(backends)]
    return chosen, pairs


def new_record(device: Device) -> RunRecord:
    date = datetime.now(UTC).isoformat(timespec="seconds")
    return RunRecord(version(), commit(), platform.node(), date, [device.to_dict()])


def execute(planned: Plan) -> Generator[Result, None, None]:
    """One result for each pair of the plan, in its order."""
    with Worker() as worker:
        station = Station(planned.device, worker)
        for case, backend in planned.pairs:
            yield station.measure(case, backend, planned.settings)


@dataclass
class Station:
    """Runs jobs on one device, in a worker that starts afresh for each backend."""

    device: Device
    worker: Worker
    _backend: str | None = None

    def call(
        self,
        job: Job,
        backend: str,
        function: Callable[..., AnyOutcome],
        failure: Callable[[Status, str], AnyOutcome],
        *arguments: object,
    ) -> AnyOutcome:
        """`function(job id, device info, device id, *arguments)`, or else what `failure` makes."""
        if backend != self._backend:
            self.worker.stop()
        self._backend = backend
        if obstacle := obstacle_to(job, backend, self.device):
            return failure(*obstacle)
        where = self.device.backends[backend], self.device.id
        try:
            outcome = self.worker.call(
                function, job.id, *where, *arguments, deadline=CASE_DEADLINE_SECONDS
            )
        except Exception as error:
            outcome = failure("error", str(error))
        if outcome.status == "error":
            # A failed launch can leave the driver's context unusable.
            self.worker.stop()
        return outcome

    def measure(self, case: Case, backend: str, settings: Settings) -> Result:
        failure = partial(no_figure, case, backend, self.device.id)
        return self.call(case, backend, _measure_in_worker, failure, settings)


def obstacle_to(job: Job, backend: str, device: Device) -> tuple[Status, str] | None:
    if backend not in job.backends:
        hint = ", so run it with -d cpu" if job.backends == ("cpu",) else ""
        return "unsupported", f"driver: this case needs {' or '.join(job.backends)}{hint}"
    if absence := device.unavailable.get(backend):
        return "error" if absence.broken else "unsupported", absence.reason
    return None


def _measure_in_worker(case_id: str, info: DeviceInfo, device: str, settings: Settings) -> Result:
    case = find_case(case_id)
    assert case is not None
    return measure(case, shared_backend(info.backend, info.index), device, settings)
