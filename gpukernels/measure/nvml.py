"""NVIDIA's management library. It is only ever read: no setting of a device is changed."""

from collections.abc import Callable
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


def ask(info: DeviceInfo, query: Callable[..., Any], *arguments: object) -> Any:
    """The answer, or None where this card has no such sensor."""
    handle = handle_of(info)
    try:
        return None if handle is None else query(handle, *arguments)
    except pynvml.NVMLError:
        return None
