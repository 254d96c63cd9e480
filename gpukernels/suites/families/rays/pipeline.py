"""Rays on Vulkan's ray-tracing pipeline."""

from typing import TYPE_CHECKING, cast

import numpy as np

from gpukernels.backends.base import Backend
from gpukernels.measure.case import Case, Tier, Workload, repeated
from gpukernels.measure.checks import expect_equal
from gpukernels.measure.settings import Settings
from gpukernels.measure.units import GRAYS_PER_S
from gpukernels.suites.families.rays import oracle
from gpukernels.suites.families.rays.scenes import Lattice, scattered_triangles

if TYPE_CHECKING:
    from gpukernels.backends.vulkan.backend import VulkanBackend

_HIT = np.dtype([("distance", np.float32), ("face", np.int32)])


def _coherent(any_backend: Backend, settings: Settings) -> Workload:
    from gpukernels.backends.vulkan.acceleration import top_level, triangle_structure
    from gpukernels.backends.vulkan.ray_pipeline import RayPipeline

    backend = cast("VulkanBackend", any_backend)
    # A CPU is an asv machine of its own, so its smaller scene never joins a GPU's series.
    count, side = (50_000, 200) if backend.info.kind == "cpu" else (200_000, 2000)
    triangles, lattice = scattered_triangles(count), Lattice(side)
    bottom = triangle_structure(backend, triangles)
    scene = top_level(backend, bottom)
    backend.run([bottom.build(), scene.build()])
    hits = backend.allocate(side**2 * _HIT.itemsize)
    geometry = np.array([*lattice.first_origin, lattice.spacing, lattice.length], np.float32)
    arguments = [scene.as_argument(), hits, *geometry]
    pipeline = RayPipeline(backend, "ray_pipeline", {})
    details: dict[str, float] = {"triangles": count, "rays": side**2}

    def check(rounds: int) -> None:
        found = backend.download(hits, _HIT)
        expect_equal("rays left untraced", np.isnan(found["distance"]), False)
        sample = np.random.default_rng(2).integers(side**2, size=20_000)
        distance, face = found["distance"][sample], found["face"][sample]
        oracle.check_reported_hits(triangles, *lattice.rays(sample), distance, face)
        few = lattice.rays(sample[:256])
        oracle.check_nothing_nearer(triangles, *few, lattice.length, distance[:256])
        details["hit_share"] = float(np.mean(found["face"] >= 0))

    return Workload(
        execute=repeated(backend, pipeline.trace(side, side, arguments)),
        work_per_round=side**2,
        poison=lambda: backend.poison(hits),
        check=check,
        details=details,
    )


CASES = [
    Case(
        "rays.pipeline.coherent",
        "Closest hits of parallel rays among scattered triangles; each launched ray counts once",
        GRAYS_PER_S,
        _coherent,
        tier=Tier.HEADLINE,
        backends=("vulkan",),
        features=("ray_pipeline",),
    )
]
