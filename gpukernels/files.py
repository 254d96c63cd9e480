"""The sizes of the files that are read whole."""

from pathlib import Path

from gpukernels.errors import UsageError

MAX_MESH_BYTES = 2 << 30
MAX_RESULTS_BYTES = 256 << 20


def refuse_larger(path: Path, limit: int) -> None:
    if (size := path.stat().st_size) > limit:
        raise UsageError(f"{path} has {size:,} bytes, and the limit is {limit >> 20:,} MiB")
