"""Theoretical peaks. A chip that is missing from the tables has no roof, and still runs."""

from dataclasses import dataclass

import pynvml

from gpukernels.backends.base import DeviceInfo
from gpukernels.backends.cpu import host, jit
from gpukernels.measure import nvml

# Multiply-adds per SM and cycle, by compute capability. Where GeForce cards are slower than
# others of their generation, these are the faster ones.
_NVIDIA_LANES = {
    50: {"fp64": 4, "fp32": 128},
    52: {"fp64": 4, "fp32": 128},
    60: {"fp64": 32, "fp32": 64, "fp16": 128},
    61: {"fp64": 4, "fp32": 128, "int8": 512},
    70: {"fp64": 32, "fp32": 64, "fp16": 128, "int32": 64, "int8": 256},
    75: {"fp64": 2, "fp32": 64, "fp16": 128, "int32": 64, "int8": 256},
    80: {"fp64": 32, "fp32": 64, "fp16": 256, "bf16": 128, "int32": 64, "int8": 256},
    86: {"fp64": 2, "fp32": 128, "fp16": 128, "bf16": 128, "int32": 64, "int8": 256},
    89: {"fp64": 2, "fp32": 128, "fp16": 128, "bf16": 128, "int32": 64, "int8": 256},
    90: {"fp64": 64, "fp32": 128, "fp16": 256, "bf16": 256, "int32": 64, "int8": 256},
    100: {"fp64": 64, "fp32": 128},
    120: {"fp64": 2, "fp32": 128, "fp16": 128, "bf16": 128},
}
_NVIDIA_TENSOR_LANES = {
    70: {"fp16": 512},
    75: {"fp16": 512, "int8": 1024, "int4": 2048},
    80: {"fp64": 64, "tf32": 512, "fp16": 1024, "bf16": 1024, "int8": 2048, "int4": 4096},
    86: {"tf32": 256, "fp16": 512, "bf16": 512, "int8": 1024, "int4": 2048},
    89: {"tf32": 256, "fp16": 512, "bf16": 512, "fp8": 1024, "int8": 1024, "int4": 2048},
    90: {"fp64": 128, "tf32": 1024, "fp16": 2048, "bf16": 2048, "fp8": 4096, "int8": 4096},
    100: {"tf32": 2048, "fp16": 4096, "bf16": 4096, "fp8": 8192, "fp6": 8192, "fp4": 16384},
    120: {"tf32": 256, "fp16": 512, "bf16": 512, "fp8": 1024, "fp6": 1024, "fp4": 2048},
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
    if info.kind != "cpu":
        return _nvidia_roof(info, _NVIDIA_LANES, number_format, "lanes")
    cores = len(host.physical_cores(host.allowed_cpus()))
    lanes = _CPU_FMA_BITS.get(jit.host_arch(), 0) // int(number_format[2:])
    return Roof(cores * lanes * 2, f"{cores} cores x {lanes} lanes x 2 x clock") if lanes else None


def tensor_roof(info: DeviceInfo, number_format: str, sparse: bool = False) -> Roof | None:
    """The matrix units' peak for inputs in this format, such as "tf32", "bf16" or "int8"."""
    roof = _nvidia_roof(info, _NVIDIA_TENSOR_LANES, number_format, "tensor lanes")
    if roof and sparse:
        return Roof(2 * roof.work, f"{roof.formula} x 2 for sparsity")
    return roof


def _nvidia_roof(
    info: DeviceInfo, table: dict[int, dict[str, int]], number_format: str, name: str
) -> Roof | None:
    major, minor = nvml.ask(info, pynvml.nvmlDeviceGetCudaComputeCapability) or (0, 0)
    units, lanes = info.compute_units, table.get(10 * major + minor, {}).get(number_format)
    if not (units and lanes):
        return None
    return Roof(units * lanes * 2, f"{units} SMs x {lanes} {name} x 2 x clock")


def memory_roof(info: DeviceInfo) -> Roof | None:
    clock_mhz = nvml.ask(info, pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_MEM)
    bus_bits = nvml.ask(info, pynvml.nvmlDeviceGetMemoryBusWidth)
    if not (clock_mhz and bus_bits):
        return None
    formula = f"{clock_mhz} MHz x 2 x {bus_bits // 8} bytes"
    return Roof(clock_mhz * 1e6 * 2 * bus_bits / 8, formula, clocked=False)
