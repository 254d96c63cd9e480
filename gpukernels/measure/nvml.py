"""NVIDIA's management library. It is only ever read: no setting of a device is changed."""

from collections.abc import Callable
from typing import Any

import pynvml

from gpukernels.backends.base import DeviceInfo
from gpukernels.backends.nvidia import handle_of


def ask(info: DeviceInfo, query: Callable[..., Any], *arguments: object) -> Any:
    """The answer, or None where this card has no such sensor."""
    handle = handle_of(info)
    try:
        return None if handle is None else query(handle, *arguments)
    except pynvml.NVMLError:
        return None


def watts(info: DeviceInfo) -> float | None:
    """The latest reading where the card gives one; its usual figure is a mean over a second."""
    fields = ask(info, pynvml.nvmlDeviceGetFieldValues, [pynvml.NVML_FI_DEV_POWER_INSTANT])
    if fields is not None and fields[0].nvmlReturn == pynvml.NVML_SUCCESS:
        return fields[0].value.uiVal / 1e3
    milliwatts = ask(info, pynvml.nvmlDeviceGetPowerUsage)
    return milliwatts and milliwatts / 1e3


def has_other_processes(info: DeviceInfo) -> bool:
    """For a process that has the card open. It counts, since a container hides process ids."""
    queries = (
        pynvml.nvmlDeviceGetComputeRunningProcesses,
        pynvml.nvmlDeviceGetGraphicsRunningProcesses,
    )
    return len({process.pid for query in queries for process in ask(info, query) or ()}) > 1
