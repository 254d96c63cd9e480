"""The hardware of this host: every backend's devices, matched into pieces of hardware."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from gpukernels.backends import BACKENDS, check_backend_name, list_devices, open_backend
from gpukernels.backends.base import DeviceInfo
from gpukernels.backends.cpu import host
from gpukernels.errors import CompileError, Unsupported, UsageError
from gpukernels.measure.isolation import Worker

PROBE_DEADLINE_SECONDS = 60.0
_BRAND_WORDS = {"nvidia", "geforce", "tesla", "amd", "radeon", "intel", "r", "tm"}


@dataclass(frozen=True)
class Absence:
    """Why a backend does not work on a device; `broken` if its driver crashed or hung."""

    reason: str
    broken: bool = False


@dataclass
class Device:
    """One piece of hardware. Its id, such as `h100-0` or `cpu`, is its model and position."""

    id: str
    name: str
    kind: str
    backends: dict[str, DeviceInfo] = field(default_factory=dict)
    unavailable: dict[str, Absence] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


Survey = list[DeviceInfo] | Absence


def devices() -> list[Device]:
    """Every device, best first. Each driver is probed once, in a child process."""
    return survey_devices(BACKENDS)


def survey_devices(backends: Sequence[str]) -> list[Device]:
    with ThreadPoolExecutor(len(backends)) as pool:
        return match_devices(dict(zip(backends, pool.map(_survey, backends), strict=True)))


@cache
def _survey(backend: str) -> Survey:
    try:
        with Worker() as worker:
            return worker.call(_working_devices, backend, deadline=PROBE_DEADLINE_SECONDS)
    except Unsupported as error:
        return Absence(str(error))
    except Exception as error:
        return Absence(f"driver: probing {backend} failed: {error}", broken=True)


def _working_devices(backend: str) -> list[DeviceInfo]:
    listed = list_devices(backend)
    if backend != "opencl":
        return listed
    # Some CPU drivers list a processor that their compiler does not know.
    working = [info for info in listed if info.kind != "cpu" or _builds(info)]
    if not working:
        raise Unsupported(
            "driver", f"{listed[0].driver} cannot build for this CPU; use a newer one"
        )
    return working


def _builds(info: DeviceInfo) -> bool:
    try:
        open_backend(info.backend, info.index).compile(
            "add", "add", 1, {"REAL": "float", "ITEMS": 1}
        )
    except CompileError:
        return False
    return True


def match_devices(surveys: dict[str, Survey]) -> list[Device]:
    cpu = Device("cpu", host.model_name(), "cpu")
    gpus: list[Device] = []
    for info in (info for found in surveys.values() if isinstance(found, list) for info in found):
        if info.kind == "cpu":
            cpu.backends.setdefault(info.backend, info)
            continue
        same = next((gpu for gpu in gpus if _is_same_hardware(gpu, info)), None)
        if same is None:
            gpus.append(same := Device("", info.name, info.kind))
        same.backends.setdefault(info.backend, info)

    gpus.sort(key=lambda gpu: max(info.pci or "" for info in gpu.backends.values()))
    visible = _visible(gpus)
    positions: Counter[str] = Counter()
    # Slurm hands a job any card of a kind, so there the position among the others means nothing.
    for gpu in visible if "SLURM_JOB_ID" in os.environ else gpus:
        model = _model_slug(gpu.name)
        gpu.id = f"{model}-{positions[model]}"
        positions[model] += 1
    ranked = [*sorted(visible, key=_rank), cpu]
    for device in ranked:
        for backend, found in surveys.items():
            if backend not in device.backends:
                device.unavailable[backend] = _absence(device, backend, found)
    return ranked


def _visible(gpus: list[Device]) -> list[Device]:
    """Applies CUDA_VISIBLE_DEVICES, which CUDA and OpenCL honour and Vulkan does not."""
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return gpus
    words = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    named = {word[4:].replace("-", "") if word.startswith("GPU-") else word for word in words}
    nvidia = [gpu for gpu in gpus if _is_nvidia(gpu)]
    allowed = [gpu for gpu in nvidia if gpu.backends.keys() - {"vulkan"}] or [
        gpu
        for position, gpu in enumerate(nvidia)
        if {str(position), gpu.backends["vulkan"].uuid} & named
    ]
    return [gpu for gpu in gpus if gpu in allowed or gpu not in nvidia]


def _is_nvidia(gpu: Device) -> bool:
    return any(i.backend == "cuda" or i.driver.startswith("NVIDIA") for i in gpu.backends.values())


def _is_same_hardware(device: Device, info: DeviceInfo) -> bool:
    known = device.backends.values()
    for identity in ("uuid", "pci"):
        ours, theirs = getattr(info, identity), {getattr(other, identity) for other in known}
        if ours and any(theirs):
            return ours in theirs
    return info.name == device.name and info.backend not in device.backends


def _model_slug(name: str) -> str:
    """The model's words up to its number: h100, rtx-4090, instinct-mi210."""
    words = [word for word in re.findall("[a-z0-9]+", name.lower()) if word not in _BRAND_WORDS]
    numbered = next((i for i, word in enumerate(words) if not word.isalpha()), len(words))
    return "-".join(words[: numbered + 1]) or "gpu"


def _rank(gpu: Device) -> tuple[bool, int, int, str]:
    gibibytes = max(info.memory_bytes for info in gpu.backends.values()) >> 30
    return gpu.kind != "discrete", -len(gpu.backends), -gibibytes, gpu.id


def _absence(device: Device, backend: str, found: Survey) -> Absence:
    if isinstance(found, Absence):
        return found
    if backend == "cpu":
        return Absence("hardware: this is not the CPU")
    if device.kind == "cpu" and backend in ("cuda", "hip"):
        return Absence("hardware: this backend runs on GPUs only")
    return Absence(f"driver: no {backend} driver lists this device; install its vendor's")


def choose_device(
    candidates: list[Device], device: str | None, backends: Sequence[str] = ()
) -> Device:
    """The device with this id, or else the best on which one of `backends` works."""
    for backend in backends:
        check_backend_name(backend)
    if device is None:
        able = (found for found in candidates if set(backends) & set(found.backends))
        return next(able, candidates[0])
    by_id = {found.id: found for found in candidates}
    if device.lower() not in by_id:
        raise UsageError.unknown("device", device, by_id)
    return by_id[device.lower()]
