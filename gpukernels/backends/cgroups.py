"""Linux's control groups, by which containers and batch schedulers limit a process."""

from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP, _ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def read(path: Path) -> str:
    """Empty where the file is missing or closed to this user."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def folders() -> Iterator[Path]:
    """Wherever a limit on this process may be set, in either version of control groups."""
    for line in read(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        # Ancestors limit it too, and inside a container the mount may begin at any of them.
        yield from (_ROOT / controllers / level for level in (own, *own.parents))
