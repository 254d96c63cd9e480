"""Growing a workload to a good length, warming up, and sampling until the median is stable."""

import math
from dataclasses import dataclass
from statistics import median
from time import perf_counter

from gpukernels.backends.base import DeviceInfo, Timing
from gpukernels.errors import InvalidResult
from gpukernels.measure.case import Workload
from gpukernels.measure.sensors import Reading, Sensor, sensor_for
from gpukernels.measure.settings import Settings

# Long enough to hide a launch, and with any overshoot still clear of display watchdogs.
SUBMISSION_SECONDS = 0.02
_MIN_SAMPLES, _MAX_SAMPLES = 5, 50
_BUDGET_SECONDS, _QUICK_BUDGET_SECONDS = 0.5, 0.15
_STABLE_ERROR = 0.002
_WAKE_SECONDS = 5.0

_never_wakes: set[DeviceInfo] = set()


@dataclass(frozen=True)
class Sample:
    timing: Timing
    reading: Reading


def spread(values: list[float]) -> float:
    """The relative standard deviation, from the median deviation so that outliers do not count."""
    middle = median(values)
    return 1.4826 * median(abs(value - middle) for value in values) / middle


def grow(workload: Workload, seconds: float) -> int:
    """The number of rounds that takes about `seconds`, approached from one round."""
    # The first launch also pays for loading code and touching pages.
    workload.execute(1)
    rounds, long_enough = 1, 0.6 * seconds
    while rounds < workload.max_rounds:
        took = workload.execute(rounds).seconds
        if took > long_enough:
            # An interruption must not pass for a long kernel.
            took = min(took, workload.execute(rounds).seconds)
        if took > long_enough:
            break
        factor = min(seconds / max(took, 1e-9), 16)
        rounds = min(math.ceil(rounds * factor), workload.max_rounds)
    return rounds


def wake(workload: Workload, info: DeviceInfo) -> None:
    """Keep the device busy until its clock has risen. After a pause that can take seconds."""
    if info.kind == "cpu" or info in _never_wakes:
        return
    sensor, until = sensor_for(info), perf_counter() + _WAKE_SECONDS
    rounds = 0
    while sensor().dozing:
        if perf_counter() > until:
            # Labs lock clocks low on purpose, and should not wait for every case.
            _never_wakes.add(info)
            return
        rounds = rounds or grow(workload, SUBMISSION_SECONDS)
        workload.execute(rounds)


def warm_up(workload: Workload, rounds: int, settings: Settings) -> None:
    if settings.warmups is not None:
        for _ in range(settings.warmups):
            workload.execute(rounds)
        return
    until = perf_counter() + workload.warmup_seconds
    while perf_counter() < until:
        workload.execute(rounds)


def take_samples(
    workload: Workload, rounds: int, sensor: Sensor, settings: Settings
) -> list[Sample]:
    until = perf_counter() + (_QUICK_BUDGET_SECONDS if settings.quick else _BUDGET_SECONDS)
    samples: list[Sample] = []

    def enough() -> bool:
        if settings.trials is not None:
            return len(samples) >= settings.trials
        if len(samples) >= 3 and perf_counter() > until:
            return True
        if len(samples) < _MIN_SAMPLES:
            return False
        error = spread([sample.timing.seconds for sample in samples]) / math.sqrt(len(samples))
        return error < _STABLE_ERROR or len(samples) >= _MAX_SAMPLES

    while not enough():
        timing = workload.execute(rounds)
        if not timing.seconds > 0:
            raise InvalidResult("the device's timer did not advance")
        samples.append(Sample(timing, sensor()))
    return samples


def cross_check_timer(samples: list[Sample]) -> None:
    """The host waits a little longer than the device works: never less, and not far more."""
    timings = [sample.timing for sample in samples]
    # A busy host lengthens some waits, so the closest pair is the one to judge.
    closest = max(timings, key=lambda timing: timing.seconds / timing.wall_seconds)
    too_long = median(t.seconds - 1.05 * t.wall_seconds for t in timings) > 1e-4
    if too_long or closest.wall_seconds > 2 * closest.seconds + 0.01:
        raise InvalidResult(
            f"the device's timer gave {closest.seconds:.3g} s "
            f"where the wall clock gave {closest.wall_seconds:.3g} s"
        )
