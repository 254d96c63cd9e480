"""What every backend offers. A backend knows no benchmark."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpukernels.backends import sources
from gpukernels.backends.host_memory import free_host_bytes
from gpukernels.backends.sources import Defines
from gpukernels.errors import Unsupported

Array = NDArray[Any]


@dataclass(frozen=True)
class DeviceInfo:
    """One backend's view of one device. What the driver does not tell is None."""

    backend: str
    index: int
    name: str
    kind: Literal["discrete", "integrated", "cpu"]
    driver: str
    memory_bytes: int
    max_buffer_bytes: int
    max_group_size: int
    shared_bytes: int
    features: tuple[str, ...]
    uuid: str | None = None
    pci: str | None = None
    arch: str | None = None
    compute_units: int | None = None
    cache_bytes: int | None = None
    subgroup_size: int | None = None

    def require(self, *features: str) -> None:
        if missing := [feature for feature in features if feature not in self.features]:
            where = f"{self.backend} on {self.name}"
            raise Unsupported("driver", f"{where} does not offer {', '.join(missing)}")


@dataclass(frozen=True)
class Timing:
    """One submission by the device's clock and by the host's, and the clock rate if counted."""

    seconds: float
    wall_seconds: float
    clock_mhz: float | None = None


@dataclass(eq=False)
class Buffer:
    """Device memory, freed with its last reference. `handle` belongs to the backend."""

    nbytes: int
    handle: Any


Argument = Buffer | np.generic


class Step(Protocol):
    """One entry of a submission. It sees everything that earlier steps wrote."""

    def enqueue(self) -> None: ...


@dataclass(frozen=True)
class Call:
    """A step made of driver calls, such as a copy or a library routine."""

    function: Callable[[], object]

    def enqueue(self) -> None:
        self.function()


class Kernel(ABC):
    def __call__(self, groups: int, *arguments: Argument) -> "Launch":
        """A step of `groups` work-groups. Scalars are NumPy scalars of the kernel's types."""
        return Launch(self, groups, arguments)

    @abstractmethod
    def enqueue(self, groups: int, arguments: Sequence[Argument]) -> None: ...


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    groups: int
    arguments: tuple[Argument, ...]

    def enqueue(self) -> None:
        if self.groups:
            self.kernel.enqueue(self.groups, self.arguments)


class Backend(ABC):
    """One device, opened through one API."""

    dialect: ClassVar[sources.Dialect]
    info: DeviceInfo

    def __init__(self, index: int) -> None:
        self._kernels: dict[tuple[object, ...], Kernel] = {}

    @classmethod
    @abstractmethod
    def list_devices(cls) -> list[DeviceInfo]:
        """Raises Unsupported, with the fix, when there is no driver."""

    @abstractmethod
    def _allocate(self, nbytes: int) -> Any:
        """Raises MemoryError when the device is full."""

    @abstractmethod
    def _write(self, buffer: Buffer, data: Array, offset: int) -> None: ...

    @abstractmethod
    def _read(self, buffer: Buffer, data: Array, offset: int) -> None: ...

    @abstractmethod
    def _build(self, source: str, entry: str, group_size: int, defines: Defines) -> Kernel: ...

    @abstractmethod
    def time(self, steps: Sequence[Step]) -> Timing:
        """Run the steps in order between two device timestamps, and wait for them."""

    def run(self, steps: Sequence[Step]) -> None:
        """Run the steps in order. It may return early; `download` waits."""
        self.time(steps)

    def round_trip(self, steps: Sequence[Step]) -> float:
        """Submit the steps and wait for them; the seconds that this took by the host's clock."""
        return self.time(steps).wall_seconds

    def batch(self, steps: Sequence[Step]) -> Step:
        """The steps as one, recorded ahead where the API can replay them without Python."""
        return Call(lambda: enqueue_all(steps))

    def free_bytes(self) -> int:
        """Memory that can be allocated now. Devices that share the host's are limited by both."""
        free = self._free_device_bytes()
        if self.info.kind == "discrete":
            return free
        return min(free, free_host_bytes())

    def _free_device_bytes(self) -> int:
        return self.info.memory_bytes

    @contextmanager
    def profiler_range(self, name: str) -> Iterator[None]:
        """Name what runs inside, for the API's profiler if it has one."""
        yield

    def require(self, *features: str) -> None:
        self.info.require(*features)

    def allocate(self, nbytes: int) -> Buffer:
        """Uninitialised memory."""
        if nbytes > self.info.max_buffer_bytes:
            raise MemoryError(
                f"{nbytes:,} bytes exceed the largest buffer of {self.info.name} "
                f"({self.info.max_buffer_bytes:,})"
            )
        # Most APIs refuse an empty allocation.
        return Buffer(nbytes, self._allocate(max(nbytes, 16)))

    def upload(self, buffer: Buffer, array: Array, offset: int = 0) -> None:
        """Copy `array`, in C order, to the byte `offset` of `buffer`."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        check_range(buffer.nbytes, offset, data.nbytes)
        if data.nbytes:
            self._write(buffer, data, offset)

    def download(
        self, buffer: Buffer, dtype: DTypeLike, count: int | None = None, offset: int = 0
    ) -> Array:
        """`count` elements from the byte `offset` on; by default all that remain."""
        if count is None:
            count = (buffer.nbytes - offset) // np.dtype(dtype).itemsize
        return self.download_into(np.empty(count, dtype), buffer, offset)

    def download_into(self, array: Array, buffer: Buffer, offset: int = 0) -> Array:
        """`array` is flat and contiguous."""
        check_range(buffer.nbytes, offset, array.nbytes)
        if array.size:
            self._read(buffer, array.view(np.uint8), offset)
        return array

    def to_device(self, array: Array) -> Buffer:
        buffer = self.allocate(array.nbytes)
        self.upload(buffer, array)
        return buffer

    def poison(self, buffer: Buffer) -> None:
        """Set every bit: NaN in each float format, and -1 as an integer."""
        self.upload(buffer, np.full(buffer.nbytes, 0xFF, np.uint8))

    def compile(
        self, source: str, entry: str, group_size: int, defines: Defines | None = None
    ) -> Kernel:
        """Build `entry` from the source called `source` in gpukernels_src, once per backend."""
        defines = {"GROUP_SIZE": group_size, **(defines or {})}
        key = (source, entry, *sorted(defines.items()))
        if key not in self._kernels:
            self._kernels[key] = self._build(source, entry, group_size, defines)
        return self._kernels[key]

    def forget_kernels(self) -> None:
        """Make `compile` start again from the source and whatever is cached on disk."""
        self._kernels.clear()


def enqueue_all(steps: Sequence[Step]) -> None:
    for step in steps:
        step.enqueue()


def offered(features: Mapping[str, object]) -> tuple[str, ...]:
    """The names whose value is true."""
    return tuple(name for name, present in features.items() if present)


def pci_address(domain: int, bus: int, device: int) -> str:
    return f"{domain:04x}:{bus:02x}:{device:02x}"


def check_range(capacity: int, offset: int, nbytes: int) -> None:
    if not 0 <= offset <= offset + nbytes <= capacity:
        raise ValueError(f"{nbytes} bytes at {offset} do not fit a buffer of {capacity}")
