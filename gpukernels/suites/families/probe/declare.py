"""Declaring a timed probe. There are hundreds, so a quick run takes them in short launches."""

from collections.abc import Callable

from gpukernels.backends import GPU_APIS
from gpukernels.backends.base import Backend
from gpukernels.measure.case import Case, Tier, Workload
from gpukernels.measure.sampling import grow, wake
from gpukernels.measure.settings import Settings
from gpukernels.measure.units import Unit

_LAUNCH_SECONDS = 0.004
_UNITS_IF_UNKNOWN = 128
_HEADLINE = {"texture.lookup.scale_100"}
_TRACKED = {
    "rates.fp32.add",
    "rates.fp16x2.multiply",
    "paths.32bit.1to1",
    "costs.divide",
    "costs.sin",
    "branching.branches.divergent",
    "texture.cache.16kib",
    "storage.compute.image.rows",
    "storage.fragment.attachment",
    "compression.rgba8.block_4",
    "circles.small.fan",
    "draws.direct",
    "draws.multi_indirect",
    "fill.rgba8",
    "fill.rgba16f",
    "fill.rgba8_blended",
}


def timed_probe(
    name: str,
    description: str,
    unit: Unit,
    workload_of: Callable[[Backend], Workload],
    backends: tuple[str, ...] = GPU_APIS,
    features: tuple[str, ...] = (),
) -> Case:
    def prepare(backend: Backend, settings: Settings) -> Workload:
        workload = workload_of(backend)
        if settings.quick and not settings.profile:
            wake(workload, backend.info)
            workload.max_rounds = grow(workload, _LAUNCH_SECONDS)
            workload.warmup_seconds = _LAUNCH_SECONDS
        return workload

    tier = Tier.HEADLINE if name in _HEADLINE else Tier.TRACKED if name in _TRACKED else Tier.SWEEP
    return Case(f"probe.{name}", description, unit, prepare, 1, tier, backends, features)


def filling_launch(backend: Backend) -> tuple[int, int]:
    """Groups, and their size, that keep every unit of the device busy."""
    if backend.info.kind == "cpu":
        return 64, 64
    return 4 * (backend.info.compute_units or _UNITS_IF_UNKNOWN), 256


def picture_side(backend: Backend) -> int:
    """A power of two. On a GPU, 16 bytes for each pixel are several times the last cache."""
    return {"discrete": 4096, "integrated": 2048, "cpu": 256}[backend.info.kind]


def numbered(prefix: str, names: list[str]) -> dict[str, int | str]:
    """Defines that give a kernel's switch the positions of `names`."""
    return {f"{prefix}_{name.upper()}": position for position, name in enumerate(names)}
