"""Running a selection of cases on one device, each backend in its own child process."""

import platform
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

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
    quick: bool = False,
) -> RunRecord:
    """Measure now. By default: the tracked cases, on the best device, on all its backends."""
    if selection is not None and len(selection) == 0:
        raise UsageError("the selection is empty; leave it out to run the tracked cases")
    planned = plan(_as_list(selection), _as_list(backend), device, Settings(quick=quick))
    record = new_record(planned.device)
    record.results.extend(execute(planned))
    return record


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def plan(
    selection: Sequence[str], backends: Sequence[str], device: str | None, settings: Settings
) -> Plan:
    cases = select(selection, Tier.HEADLINE if settings.quick else Tier.TRACKED)
    backends = list(dict.fromkeys(name.lower() for name in backends))
    for name in backends:
        check_backend_name(name)
    chosen = choose_device(devices(), device, backends)
    broken = {name for name, absence in chosen.unavailable.items() if absence.broken}
    backends = backends or [name for name in BACKENDS if name in chosen.backends or name in broken]
    pairs = [(case, name) for name in backends for case in cases if name in case.backends]
    # A case that none of these backends can express still gets a row, which says so.
    pairs += [(case, backends[0]) for case in cases if not set(case.backends) & set(backends)]
    return Plan(chosen, pairs, settings)


def new_record(device: Device) -> RunRecord:
    date = datetime.now(UTC).isoformat(timespec="seconds")
    return RunRecord(version(), commit(), platform.node(), date, [device.to_dict()])


def execute(planned: Plan) -> Generator[Result, None, None]:
    """One result for each pair of the plan, in its order."""
    device, previous = planned.device, None
    with Worker() as worker:
        for case, backend in planned.pairs:
            if backend != previous:
                worker.stop()
            previous = backend
            if obstacle := _obstacle(case, backend, device):
                yield no_figure(case, backend, device.id, *obstacle)
                continue
            job = (case.id, device.backends[backend], device.id, planned.settings)
            try:
                result = worker.call(_measure_in_worker, *job, deadline=CASE_DEADLINE_SECONDS)
            except Exception as error:
                result = no_figure(case, backend, device.id, "error", str(error))
            if result.status == "error":
                # A failed launch can leave the driver's context unusable.
                worker.stop()
            yield result


def _obstacle(case: Case, backend: str, device: Device) -> tuple[Status, str] | None:
    if backend not in case.backends:
        return "unsupported", f"driver: this case needs {' or '.join(case.backends)}"
    if absence := device.unavailable.get(backend):
        return "error" if absence.broken else "unsupported", absence.reason
    return None


def _measure_in_worker(case_id: str, info: DeviceInfo, device: str, settings: Settings) -> Result:
    case = find_case(case_id)
    assert case is not None
    return measure(case, shared_backend(info.backend, info.index), device, settings)
