"""NumPy work on large host arrays, shared among the host's threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from gpukernels.backends.base import Array
from gpukernels.backends.cpu import host

Answer = TypeVar("Answer")

# Less than this is not worth starting a thread for.
THREAD_BYTES = 8 << 20


def in_shares(function: Callable[..., Answer], *arrays: Array, axis: int = 0) -> list[Answer]:
    """`function` of matching parts of the arrays, which are cut along `axis`."""
    if arrays[0].nbytes < 2 * THREAD_BYTES:
        return [function(*arrays)]
    count = min(len(host.allowed_cpus()), arrays[0].nbytes // THREAD_BYTES)
    # A pool that outlived the call would hang in a forked process.
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(function, *(np.array_split(x, count, axis) for x in arrays)))
