"""The per-user disk cache: compiled kernels, tuned shapes and the site's scripts."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "GPUKERNELS_CACHE"


def cache_dir() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("gpukernels"))


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(data)
        draft.replace(path)


def cached(kind: str, key: object, make: Callable[[], bytes]) -> bytes:
    """`make()`, remembered under the repr of `key`."""
    path = cache_dir() / kind / hashlib.sha256(repr(key).encode()).hexdigest()
    if path.exists():
        return path.read_bytes()
    data = make()
    write_atomically(path, data)
    return data
