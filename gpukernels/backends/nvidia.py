"""Finding a device in NVIDIA's management library, whichever API opened it."""

from functools import cache
from typing import Any

import pynvml

from gpukernels.backends.base import DeviceInfo


@cache
def handle_of(info: DeviceInfo) -> Any:
    """None unless this is an NVIDIA GPU."""
    if info.pci is None:
        return None
    try:
        pynvml.nvmlInit()
        return pynvml.nvmlDeviceGetHandleByPciBusId(f"{info.pci}.0")
    except pynvml.NVMLError:
        return None


def free_bytes(info: DeviceInfo) -> int:
    """What all processes leave free, or the whole memory where the library cannot tell."""
    handle = handle_of(info)
    try:
        return pynvml.nvmlDeviceGetMemoryInfo(handle).free if handle else info.memory_bytes
    except pynvml.NVMLError:
        return info.memory_bytes


def driver_version() -> str | None:
    try:
        pynvml.nvmlInit()
        return pynvml.nvmlSystemGetDriverVersion()
    except pynvml.NVMLError:
        return None
