"""The clock of the core that the calling thread is on, from a chain of dependent adds."""

import time
from functools import cache

import numpy as np

from gpukernels.backends.cpu import jit
from gpukernels.backends.cpu.isa import choose_isa

# Some 30 microseconds a run: over before a core leaves the clock that it had under load.
_ADDS, _ROUNDS, _RUNS = 100, 1000, 3


@cache
def add_chain() -> jit.MachineCode:
    arm = int(choose_isa(None).name == "neon")
    return jit.compile_for_host("clock", "add_chain", {"ADDS": _ADDS, "ARM": arm})


def clock_mhz() -> float:
    """An interruption can only slow a run, so the best one counts."""
    times = np.zeros((_RUNS, 2, 2), np.int64)
    slots = np.array([times.ctypes.data, _ROUNDS, 1, time.CLOCK_MONOTONIC], np.uint64)
    add_chain().call(slots.tobytes(), 0, _RUNS)
    nanoseconds = (times[:, 1] - times[:, 0]) @ (10**9, 1)
    return 1e3 * _ADDS * _ROUNDS / int(nanoseconds.min())
