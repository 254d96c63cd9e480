"""Measuring one case on one open backend, in this process."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from statistics import median

from gpukernels.backends.base import Backend, DeviceInfo, Timing
from gpukernels.backends.cpu import host
from gpukernels.backends.cpu.backend import CpuBackend
from gpukernels.backends.cpu.isa import choose_isa
from gpukernels.errors import InvalidResult, Unsupported
from gpukernels.measure import sampling
from gpukernels.measure.case import Case, Workload
from gpukernels.measure.record import Result, Status
from gpukernels.measure.sampling import Sample
from gpukernels.measure.sensors import sensor_for
from gpukernels.measure.settings import Settings
from gpukernels.measure.shortfall import shortfall

# How far above the roof a figure may stand, by whether the device itself counted the clock.
_COUNTED_MARGIN, _SAMPLED_MARGIN = 1.02, 1.05

log = logging.getLogger(__name__)


def no_figure(case: Case, backend: str, device: str, status: Status, reason: str) -> Result:
    unit = case.unit
    return Result(
        case.id, backend, device, status, unit.name, unit.higher_is_better, case.version, reason
    )


def _precheck(case: Case, info: DeviceInfo) -> None:
    info.require(*case.features)
    if case.precheck:
        case.precheck(info)


def refusal(case: Case, info: DeviceInfo, device: str) -> Result | None:
    """The result of a case that cannot run, where that is known without a driver."""
    try:
        _precheck(case, info)
    except Unsupported as error:
        result = no_figure(case, info.backend, device, "unsupported", str(error))
        return replace(result, driver=info.driver)
    except Exception:
        log.debug("%s has a faulty precheck, which `measure` reports", case.id, exc_info=True)
    return None


def measure(case: Case, backend: Backend, device: str, settings: Settings) -> Result:
    """Whatever goes wrong comes back as a status with a reason."""
    info = backend.info
    result = no_figure(case, info.backend, device, "ok", "")
    result = replace(result, reason=None, driver=info.driver)
    try:
        _precheck(case, info)
        backend = _confined(backend, settings)
        workload = case.prepare(backend, settings)
        rounds, samples = _sample(case, backend, workload, settings)
        workload.check(rounds)
        # A profiler makes the host wait far longer than the device works.
        if not settings.profile:
            sampling.cross_check_timer(samples)
        _fill_in(result, case, workload, rounds, samples)
    except Exception as error:
        status, reason = explain(case.id, error)
        return replace(result, status=status, reason=reason, value=None)
    return result


def explain(job: str, error: Exception) -> tuple[Status, str]:
    """The status and the reason of a job that raised `error`."""
    if isinstance(error, Unsupported):
        return "unsupported", str(error)
    if isinstance(error, MemoryError):
        return "unsupported", f"hardware: out of memory: {error}"
    if isinstance(error, InvalidResult):
        return "invalid", str(error)
    log.debug("%s failed", job, exc_info=error)
    return "error", f"{type(error).__name__}: {error}"


def _confined(backend: Backend, settings: Settings) -> Backend:
    if isinstance(backend, CpuBackend) and settings.confines_cpu:
        cpus = host.worker_cpus(settings.threads, settings.affinity)
        return backend.confined(cpus, choose_isa(settings.isa))
    return backend


def _sample(
    case: Case, backend: Backend, workload: Workload, settings: Settings
) -> tuple[int, list[Sample]]:
    sensor = sensor_for(backend.info)
    if settings.profile:
        workload.poison()
        with backend.profiler_range(case.id):
            return 1, sampling.take_samples(workload, 1, sensor, replace(settings, trials=1))
    # The first reading starts the sensor, which takes long enough for the device to go idle.
    sensor()
    sampling.wake(workload, backend.info)
    rounds = sampling.grow(workload, sampling.SUBMISSION_SECONDS)
    workload.poison()
    sampling.warm_up(workload, rounds, settings)
    return rounds, sampling.take_samples(workload, rounds, sensor, settings)


def _fill_in(
    result: Result, case: Case, workload: Workload, rounds: int, samples: list[Sample]
) -> None:
    counted_mhz = _counted_mhz([sample.timing for sample in samples])
    clock_mhz = counted_mhz or _median_of_known(sample.reading.clock_mhz for sample in samples)
    work = workload.work_per_round * rounds
    result.samples = [
        _rounded(case.unit.figure(work, sample.timing.seconds, clock_mhz)) for sample in samples
    ]
    result.value = _rounded(median(result.samples))
    result.spread = _rounded(sampling.spread(result.samples))
    result.clock_mhz = clock_mhz
    result.watts = _median_of_known(sample.reading.watts for sample in samples)
    seconds = median(sample.timing.seconds for sample in samples)
    result.joules = result.watts and _rounded(result.watts * seconds / work)
    result.crowded = samples[-1].reading.crowded
    result.throttle = [sample.reading.throttle for sample in samples]
    result.emulated = workload.emulated
    result.details = workload.details

    roof = workload.roof
    if roof is None or not (peak := roof.per_second(clock_mhz)):
        return
    result.roof = _rounded(case.unit.figure(peak, 1.0, clock_mhz))
    result.roof_formula, result.roof_inferred = roof.formula, roof.inferred
    # A CPU's clock comes with the timing, but is taken just after the work.
    sampled = not counted_mhz or result.backend == "cpu"
    margin = _SAMPLED_MARGIN if roof.clocked and sampled else _COUNTED_MARGIN
    if not roof.inferred and (result.share_of_roof or 0) > margin:
        raise InvalidResult(
            f"{result.value:g} {result.unit} is beyond the roof of {result.roof:g} ({roof.formula})"
        )
    top_mhz = samples[-1].reading.top_mhz
    if top := roof.per_second(top_mhz):
        result.data_sheet = _rounded(case.unit.figure(top, 1.0, top_mhz))
    result.note = shortfall(result, top_mhz if roof.clocked else None)


def _counted_mhz(timings: list[Timing]) -> float | None:
    """Median cycles over median seconds, so that a moving clock is the median figure's own."""
    cycles = [timing.seconds * timing.clock_mhz for timing in timings if timing.clock_mhz]
    seconds = [timing.seconds for timing in timings if timing.clock_mhz]
    return _rounded(median(cycles) / median(seconds)) if cycles else None


def _median_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return _rounded(median(known)) if known else None


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
