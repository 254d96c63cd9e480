from types import SimpleNamespace

import numpy as np
import pytest

from gpukernels.backends.base import DeviceInfo, Timing
from gpukernels.errors import InvalidResult, Unsupported
from gpukernels.measure import runner, sampling, tuning
from gpukernels.measure.case import Case, Workload
from gpukernels.measure.checks import expect_close
from gpukernels.measure.roofs import Roof
from gpukernels.measure.sensors import Reading
from gpukernels.measure.settings import Settings
from gpukernels.measure.units import MILLISECONDS, TFLOPS

INFO = DeviceInfo("cuda", 0, "Model", "discrete", "1.0", 1, 1, 1, 1, ())
BACKEND = SimpleNamespace(info=INFO, dialect="cuda", require=lambda *_: None)


def workload(seconds_per_round=1e-3, wall_factor=1.0, clock_mhz=None, **fields):
    def execute(rounds):
        seconds = rounds * seconds_per_round
        return Timing(seconds, seconds * wall_factor, clock_mhz)

    return Workload(execute, 1e9, lambda: None, lambda _: None, warmup_seconds=0, **fields)


def result_of(work, unit=TFLOPS):
    return runner.measure(Case("a.b", "", unit, lambda *_: work), BACKEND, "gpu", Settings())


def test_figures_follow_from_work_and_time():
    assert result_of(workload()).value == 1.0
    assert result_of(workload(), MILLISECONDS).value == 1e-9


def test_submissions_grow_to_their_length_and_no_further():
    assert 0.012 <= sampling.grow(workload(1e-6, max_rounds=10**9), 0.02) * 1e-6 <= 0.05
    assert sampling.grow(workload(1.0), 0.02) == 1


@pytest.mark.parametrize(
    ("share", "counted", "inferred", "status"),
    [
        (1.01, True, False, "ok"),
        (1.03, True, False, "invalid"),
        (1.03, False, False, "ok"),
        (1.06, False, False, "invalid"),
        (2.0, True, True, "ok"),
    ],
)
def test_a_figure_above_the_roof(monkeypatch, share, counted, inferred, status):
    monkeypatch.setattr(runner, "sensor_for", lambda _: lambda: Reading(clock_mhz=1000))
    roof = Roof(1000 / share, "", inferred=inferred)
    result = result_of(workload(roof=roof, clock_mhz=1000 if counted else None))
    assert (result.status, result.value is None) == (status, status != "ok")


@pytest.mark.parametrize("wall_factor", [0.5, 10])
def test_a_timer_that_disagrees_with_the_wall_clock_is_invalid(wall_factor):
    assert "wall clock" in result_of(workload(wall_factor=wall_factor)).reason


def test_throttled_samples_are_flagged_and_kept(monkeypatch):
    monkeypatch.setattr(runner, "sensor_for", lambda _: lambda: Reading(throttle="power cap"))
    result = result_of(workload())
    assert result.throttle == ["power cap"] * len(result.samples) != []


def test_a_dozing_device_is_worked_until_it_wakes(monkeypatch):
    readings = [Reading(dozing=True)] * 3 + [Reading()]
    monkeypatch.setattr(sampling, "sensor_for", lambda _: lambda: readings.pop(0))
    sampling.wake(workload(), INFO)
    assert readings == []


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (Unsupported("driver", "x"), "unsupported"),
        (MemoryError(), "unsupported"),
        (OSError(), "error"),
    ],
)
def test_failures_become_statuses(error, status):
    def prepare(*_):
        raise error

    result = runner.measure(Case("a.b", "", TFLOPS, prepare), BACKEND, "gpu", Settings())
    assert (result.status, result.value) == (status, None)
    assert result.reason


def test_nan_never_passes_a_check():
    with pytest.raises(InvalidResult):
        expect_close("x", [1.0, np.nan], [1.0, 1.0], np.inf)


def test_tuning_sweeps_once_and_remembers(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUKERNELS_CACHE", str(tmp_path))
    shapes = [3e-3, 1e-3, 2e-3]
    assert tuning.best_shape(BACKEND, "fma", "job", shapes, workload) == 1e-3
    assert tuning.best_shape(BACKEND, "fma", "job", shapes, pytest.fail) == 1e-3
