"""What the operating system says about the processor and this process's share of it."""

import math
import os
import platform
import re
from pathlib import Path

_CPUS = Path("/sys/devices/system/cpu")


def _read(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""


def model_name() -> str:
    found = re.search(r"^model name\s*: (.+)$", _read(Path("/proc/cpuinfo")), re.MULTILINE)
    return found[1].strip() if found else platform.processor() or platform.machine()


def allowed_cpus() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def physical_cores(cpus: list[int]) -> list[int]:
    """One of `cpus` from each core."""
    first_of_core: dict[str, int] = {}
    for cpu in cpus:
        siblings = _read(_CPUS / f"cpu{cpu}/topology/thread_siblings_list")
        first_of_core.setdefault(siblings or str(cpu), cpu)
    return list(first_of_core.values())


def worker_cpus() -> list[int]:
    """Where to put threads: one per core, and no more than a container's quota pays for."""
    cores = physical_cores(allowed_cpus())
    quota, _, period = _read(Path("/sys/fs/cgroup/cpu.max")).partition(" ")
    if quota.isdigit():
        return cores[: math.ceil(int(quota) / int(period))]
    return cores


def _data_caches(cpus: str) -> dict[tuple[int, str], int]:
    """(Level, the CPUs that share it) -> bytes, for the CPUs whose numbers match a glob."""
    instances: dict[tuple[int, str], int] = {}
    for cache in _CPUS.glob(f"cpu{cpus}/cache/index[0-9]"):
        size = _read(cache / "size")
        if size and _read(cache / "type") != "Instruction":
            key = int(_read(cache / "level")), _read(cache / "shared_cpu_list")
            instances[key] = int(size.removesuffix("K")) * 1024
    return instances


def cache_sizes() -> dict[int, int]:
    """Level -> bytes in all the data caches of that level."""
    sizes: dict[int, int] = {}
    for (level, _), nbytes in sorted(_data_caches("[0-9]*").items()):
        sizes[level] = sizes.get(level, 0) + nbytes
    return sizes


def core_cache_sizes() -> dict[int, int]:
    """Level -> bytes in the data cache that the first worker's core reaches."""
    return {level: nbytes for (level, _), nbytes in _data_caches(str(worker_cpus()[0])).items()}
