"""Observers of clock, power and throttling. One is read after each sample, outside its time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from time import perf_counter

import numpy as np
import pynvml

from gpukernels.backends.base import DeviceInfo
from gpukernels.backends.cpu import jit
from gpukernels.measure import nvml

_THROTTLE_REASONS = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x20: "thermal limit",
    0x40: "thermal limit",
    0x80: "power brake",
}
_ADDS, _ADD_ROUNDS = 100, 2000


@dataclass(frozen=True)
class Reading:
    """`dozing`: the clock is far under its maximum, and nothing is holding it down."""

    clock_mhz: float | None = None
    watts: float | None = None
    throttle: str | None = None
    dozing: bool = False


Sensor = Callable[[], Reading]


def sensor_for(info: DeviceInfo) -> Sensor:
    return _read_cpu if info.kind == "cpu" else partial(_read_nvml, info)


def _read_nvml(info: DeviceInfo) -> Reading:
    milliwatts = nvml.ask(info, pynvml.nvmlDeviceGetPowerUsage)
    flags = nvml.ask(info, pynvml.nvmlDeviceGetCurrentClocksThrottleReasons) or 0
    reasons = sorted({reason for bit, reason in _THROTTLE_REASONS.items() if flags & bit})
    clock_mhz = nvml.ask(info, pynvml.nvmlDeviceGetClockInfo, pynvml.NVML_CLOCK_SM)
    top_mhz = nvml.ask(info, pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_SM)
    return Reading(
        clock_mhz=clock_mhz,
        dozing=bool(clock_mhz and top_mhz and not reasons and clock_mhz < 0.8 * top_mhz),
        watts=milliwatts and milliwatts / 1e3,
        throttle=", ".join(reasons) or None,
    )


@cache
def _add_chain() -> jit.MachineCode:
    return jit.compile_for_host("clock", "add_chain", {"ADDS": _ADDS})


def _read_cpu() -> Reading:
    """Time a chain of dependent adds. An interruption can only slow it, so the best run counts."""
    chain, total = _add_chain(), np.zeros(1, np.uint64)
    slots = np.array([total.ctypes.data, _ADD_ROUNDS, 1], np.uint64).tobytes()
    times = []
    for _ in range(5):
        began = perf_counter()
        chain.call(slots, 0, 1)
        times.append(perf_counter() - began)
    return Reading(clock_mhz=int(total[0]) / min(times) / 1e6)
