"""How many threads a peak kernel gets, and how long it may loop."""

from gpukernels.backends.base import Backend
from gpukernels.errors import Unsupported
from gpukernels.measure.settings import Settings

_UNITS_IF_UNKNOWN = 512
# Mesa's CPU driver ends a thread's loops after 65,535 iterations in all.
_MESA_ITERATIONS = 60_000
# The host draws and checks every thread's numbers.
_MAX_CHECKED_BYTES = 512 << 20


def group_count(backend: Backend, settings: Settings, groups_per_unit: int) -> int:
    if settings.blocks and backend.dialect != "cpu":
        return settings.blocks
    return groups_per_unit * (backend.info.compute_units or _UNITS_IF_UNKNOWN)


def group_size(backend: Backend, settings: Settings, default: int) -> int:
    if not settings.block_threads or backend.dialect == "cpu":
        return default
    if settings.block_threads > backend.info.max_group_size:
        raise Unsupported("hardware", f"a block has at most {backend.info.max_group_size} threads")
    return settings.block_threads


def max_rounds(backend: Backend, iterations_per_round: int = 1) -> int:
    on_mesa = backend.dialect == "vulkan" and backend.info.kind == "cpu"
    return _MESA_ITERATIONS // iterations_per_round if on_mesa else 2**19


def refuse_beyond_checking(nbytes: int) -> None:
    if nbytes > _MAX_CHECKED_BYTES:
        limit = _MAX_CHECKED_BYTES >> 20
        raise MemoryError(
            f"so many threads write {nbytes >> 20:,} MiB; at most {limit} are checked"
        )
