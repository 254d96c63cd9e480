"""Host arrays on their way through pinned memory, in pieces, so that all copies overlap."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from gpukernels.backends.base import Array, Backend, Buffer, Step
from gpukernels.backends.cpu import host
from gpukernels.backends.transfers import Copy, HostMemory, transfers_of

PIECE_BYTES = 32 << 20
# Less than this is not worth waking a thread for.
SHARE_BYTES = 8 << 20
_MAX_THREADS = 16
# Pinned pieces for each array: threads work on two while the device has the third.
_DEPTH = 3

# A backend has one queue and one set of pinned pieces, so callers' threads take turns.
turn = threading.RLock()

# A flat array of bytes, and the buffer that holds all of it or else one piece at a time.
Route = tuple[Array, Buffer]


class _Leg(NamedTuple):
    """A piece of a host array, its slot of pinned memory, and the copy from or to the device."""

    part: Array
    slot: tuple[int, int]
    copy: Copy


class Staging:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._transfers = backend, transfers_of(backend)
        self._pinned: dict[tuple[int, int], HostMemory] = {}
        self._threads = ThreadPoolExecutor(min(len(host.allowed_cpus()), _MAX_THREADS))

    def pump(
        self,
        inbound: Sequence[Route],
        outbound: Sequence[Route],
        work: Callable[[int], Step] | None = None,
    ) -> None:
        """The arrays are of one length. `work(its bytes)` runs between a piece's two crossings."""
        routes = [*inbound, *outbound]
        ups, downs = range(len(inbound)), range(len(inbound), len(routes))
        pieces = range(-(-routes[0][0].nbytes // PIECE_BYTES))
        copying: dict[tuple[int, int], list[Future[None]]] = {}

        def legs(lanes: range, piece: int) -> list[_Leg]:
            return [self._leg(routes[lane], lane, piece) for lane in lanes if piece in pieces]

        try:
            for stage in range(len(pieces) + _DEPTH):
                for leg in legs(ups, stage):
                    copying[leg.slot] = self._copy(leg.copy.host_bytes, leg.part)
                sent, fetched = legs(ups, stage - _DEPTH + 1), legs(downs, stage - _DEPTH)
                _finish(copying.pop(leg.slot, []) for leg in sent + fetched)
                copies = ([leg.copy for leg in side] for side in (sent, fetched))
                steps = [self._crossing(up, down) for up, down in zip_longest(*copies)]
                if sent and work:
                    steps.append(work(sent[0].part.nbytes))
                if steps:
                    self._backend.time(steps)
                for leg in fetched:
                    copying[leg.slot] = self._copy(leg.part, leg.copy.host_bytes)
        finally:
            _finish(copying.values())

    def _leg(self, route: Route, lane: int, piece: int) -> _Leg:
        (array, buffer), start, slot = route, piece * PIECE_BYTES, (lane, piece % _DEPTH)
        if slot not in self._pinned:
            self._pinned[slot] = self._transfers.pinned(PIECE_BYTES)
        part = array[start : start + PIECE_BYTES]
        device_at = start if buffer.nbytes >= array.nbytes else 0
        return _Leg(part, slot, Copy(self._pinned[slot], buffer, part.nbytes, 0, device_at))

    def _crossing(self, up: Copy | None, down: Copy) -> Step:
        if up is None:
            return self._transfers.download(down)
        return self._transfers.exchange(up, down) if down else self._transfers.upload(up)

    def _copy(self, target: Array, source: Array) -> list[Future[None]]:
        shares = [slice(at, at + SHARE_BYTES) for at in range(0, source.nbytes, SHARE_BYTES)]
        return [self._threads.submit(np.copyto, target[share], source[share]) for share in shares]


_staging_of = cache(Staging)


def _finish(copies: Iterable[list[Future[None]]]) -> None:
    for share in chain.from_iterable(copies):
        share.result()


def _worth_staging(backend: Backend, nbytes: int) -> bool:
    return backend.info.kind == "discrete" and nbytes >= SHARE_BYTES


def _bytes_of(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def upload(backend: Backend, array: Array) -> Buffer:
    """`array` in C order, in a buffer of whole words."""
    buffer = backend.allocate(array.nbytes + -array.nbytes % 4)
    if _worth_staging(backend, array.nbytes):
        _staging_of(backend).pump([(_bytes_of(array), buffer)], [])
    else:
        backend.upload(buffer, array)
    return buffer


def download(backend: Backend, buffer: Buffer, dtype: np.dtype[np.generic]) -> Array:
    if not _worth_staging(backend, buffer.nbytes):
        return backend.download(buffer, dtype)
    out = np.empty(buffer.nbytes, np.uint8)
    _staging_of(backend).pump([], [(out, buffer)])
    return out.view(dtype)


def elementwise(backend: Backend, a: Array, b: Array, step: Callable[..., Step]) -> Array:
    """What `step(count, a's buffer, b's, the result's)` makes of two arrays, flat, in C order."""
    if not _worth_staging(backend, a.nbytes):
        result = backend.allocate(a.nbytes)
        steps = [step(a.size, backend.to_device(a), backend.to_device(b), result)]
        backend.run(steps)
        return backend.download(result, a.dtype)
    out = np.empty(a.size, a.dtype)
    # A piece's result leaves before the next one's is made, so one set of buffers is enough.
    buffers = [backend.allocate(min(a.nbytes, PIECE_BYTES)) for _ in range(3)]
    routes = list(zip(map(_bytes_of, (a, b, out)), buffers, strict=True))
    _staging_of(backend).pump(
        routes[:2], routes[2:], lambda nbytes: step(nbytes // a.itemsize, *buffers)
    )
    return out
