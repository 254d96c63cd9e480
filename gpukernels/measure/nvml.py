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
