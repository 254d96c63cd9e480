"""The CPU as a device: a group is one thread's piece of work, and threads are pinned."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

from gpukernels.backends.base import (
    Argument,
    Array,
    Backend,
    Buffer,
    DeviceInfo,
    Kernel,
    Step,
    Timing,
    enqueue_all,
)
from gpukernels.backends.cpu import host, jit
from gpukernels.backends.sources import Defines

_ALIGNMENT = 4096


@dataclass
class CpuKernel(Kernel):
    threads: list[ThreadPoolExecutor]
    code: jit.MachineCode

    def enqueue(self, groups: int, arguments: Sequence[Argument]) -> None:
        values = [
            np.uint64(a.handle.ctypes.data) if isinstance(a, Buffer) else a for a in arguments
        ]
        slots = b"".join(value.tobytes().ljust(8, b"\0") for value in values)
        count = min(groups, len(self.threads))
        # A fixed split keeps each thread on the pages that it touched first.
        pending = [
            thread.submit(self.code.call, slots, groups * i // count, groups * (i + 1) // count)
            for i, thread in enumerate(self.threads[:count])
        ]
        for future in pending:
            future.result()


class CpuBackend(Backend):
    """A buffer's handle is a page-aligned NumPy array of bytes."""

    dialect = "cpu"

    def __init__(self, index: int) -> None:
        super().__init__(index)
        self.info = self.list_devices()[index]
        self._threads = [
            ThreadPoolExecutor(1, initializer=_pin, initargs=(cpu,)) for cpu in host.worker_cpus()
        ]

    @classmethod
    def list_devices(cls) -> list[DeviceInfo]:
        memory_bytes = psutil.virtual_memory().total
        return [
            DeviceInfo(
                backend="cpu",
                index=0,
                name=host.model_name(),
                kind="cpu",
                driver=f"LLVM {jit.llvm_version()}",
                memory_bytes=memory_bytes,
                max_buffer_bytes=memory_bytes,
                max_group_size=1,
                shared_bytes=0,
                features=("fp64", "int64"),
                arch=jit.host_arch(),
                compute_units=len(host.worker_cpus()),
                cache_bytes=max(host.cache_sizes().values(), default=None),
            )
        ]

    def _allocate(self, nbytes: int) -> Any:
        padded = np.empty(nbytes + _ALIGNMENT, np.uint8)
        start = -padded.ctypes.data % _ALIGNMENT
        return padded[start : start + nbytes]

    def _write(self, buffer: Buffer, data: Array, offset: int) -> None:
        buffer.handle[offset : offset + data.nbytes] = data

    def _read(self, buffer: Buffer, data: Array, offset: int) -> None:
        data[:] = buffer.handle[offset : offset + data.nbytes]

    def _build(self, source: str, entry: str, group_size: int, defines: Defines) -> Kernel:
        return CpuKernel(self._threads, jit.compile_for_host(source, entry, defines))

    def time(self, steps: Sequence[Step]) -> Timing:
        began = time.perf_counter()
        enqueue_all(steps)
        seconds = time.perf_counter() - began
        return Timing(seconds, seconds)


def _pin(cpu: int) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {cpu})
