"""Theoretical peaks. A chip that is missing from the tables has no roof, and still runs."""

from dataclasses import dataclass

import pynvml

from gpukernels.backends.base import DeviceInfo
from gpukernels.backends.cpu import host, jit
from gpukernels.measure import nvml

# FMA lanes per SM, by compute capability.
_NVIDIA_LANES = {
    "fp32": {
        60: 64,
        61: 128,
        70: 64,
        75: 64,
        80: 64,
        86: 128,
        89: 128,
        90: 128,
        100: 128,
        120: 128,
    },
    "fp64": {60: 32, 61: 4, 70: 32, 75: 2, 80: 32, 86: 2, 89: 2, 90: 64, 100: 64, 120: 2},
}
# Bits of FMA issued per core and cycle, by LLVM's name for the chip.
_CPU_FMA_BITS = {
    **dict.fromkeys(["haswell", "broadwell", "skylake", "znver2", "znver3", "znver4"], 512),
    **dict.fromkeys(["icelake-server", "sapphirerapids", "emeraldrapids", "znver5"], 1024),
}


@dataclass(frozen=True)
class Roof:
    """Work per cycle, or per second if not `clocked`. An inferred roof invalidates nothing."""

    work: float
    formula: str
    clocked: bool = True
    inferred: bool = False

    def per_second(self, clock_mhz: float | None) -> float | None:
        if not self.clocked:
            return self.work
        return clock_mhz and self.work * clock_mhz * 1e6


def vector_roof(info: DeviceInfo, number_format: str) -> Roof | None:
    if info.kind == "cpu":
        units, name = len(host.physical_cores(host.allowed_cpus())), "cores"
        lanes = _CPU_FMA_BITS.get(jit.host_arch(), 0) // int(number_format[2:])
    else:
        major, minor = nvml.ask(info, pynvml.nvmlDeviceGetCudaComputeCapability) or (0, 0)
        units, name = info.compute_units or 0, "SMs"
        lanes = _NVIDIA_LANES[number_format].get(10 * major + minor, 0)
    if not units * lanes:
        return None
    return Roof(units * lanes * 2, f"{units} {name} x {lanes} lanes x 2 x clock")


def memory_roof(info: DeviceInfo) -> Roof | None:
    clock_mhz = nvml.ask(info, pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_MEM)
    bus_bits = nvml.ask(info, pynvml.nvmlDeviceGetMemoryBusWidth)
    if not (clock_mhz and bus_bits):
        return None
    formula = f"{clock_mhz} MHz x 2 x {bus_bits // 8} bytes"
    return Roof(clock_mhz * 1e6 * 2 * bus_bits / 8, formula, clocked=False)
