"""How much of the host's memory this process can still take."""

import resource
from collections.abc import Iterator

import psutil

from gpukernels.backends import cgroups

# In versions 2 and 1 of control groups: the limit, the usage, and its part that can be dropped.
_CGROUP_NAMES = [
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]


def free_host_bytes() -> int:
    """The least that the machine, a container or batch job, and `ulimit -v` or `-d` leave."""
    rooms = [psutil.virtual_memory().available, *_cgroup_rooms()]
    used = psutil.Process().memory_info()
    for kind, counter in (resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data"):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            rooms.append(limit - getattr(used, counter, 0))
    return max(min(rooms), 0)


def _cgroup_rooms() -> Iterator[int]:
    for folder in cgroups.folders():
        for limit_file, usage_file, droppable in _CGROUP_NAMES:
            if (limit := cgroups.read(folder / limit_file)).isdigit():
                usage = int(cgroups.read(folder / usage_file) or 0)
                counters = dict(map(str.split, cgroups.read(folder / "memory.stat").splitlines()))
                yield int(limit) - usage + int(counters.get(droppable, 0))
