"""Fused multiply-adds on the vector units."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from gpukernels.backends.base import Backend
from gpukernels.backends.cpu.jit import host_features
from gpukernels.kernels.reals import FP32, FP64, Real
from gpukernels.measure.case import Case, Tier, Workload, looped
from gpukernels.measure.checks import expect_close
from gpukernels.measure.roofs import vector_roof
from gpukernels.measure.settings import Settings
from gpukernels.measure.tuning import tuned
from gpukernels.measure.units import TFLOPS

# Mesa's CPU driver ends any loop after 65,535 iterations.
_MAX_ROUNDS = 60_000
_UNITS_IF_UNKNOWN = 512


@dataclass(frozen=True)
class Shape:
    group_size: int
    groups_per_unit: int
    chains: int
    steps: int
    lanes: int = 1


def _shapes(backend: Backend, real: Real) -> list[Shape]:
    if backend.info.kind != "cpu":
        return [
            Shape(256, groups, chains, fmas // (2 * chains))
            for groups, chains in [(4, 4), (4, 8)]
            for fmas in (512, 1024)
        ]
    if backend.dialect == "vulkan":
        # This driver fills its vectors with neighbouring threads.
        return [Shape(64, 1, 8, 4)]
    features = host_features()
    vector_bytes = 64 if "avx512f" in features else 32 if "avx" in features else 16
    return [Shape(1, 4, chains, 16, vector_bytes // real.nbytes) for chains in (7, 8, 12)]


def _workload(backend: Backend, real: Real, shape: Shape) -> Workload:
    groups = shape.groups_per_unit * (backend.info.compute_units or _UNITS_IF_UNKNOWN)
    threads = groups * shape.group_size
    random = np.random.default_rng(1)
    start = random.random((shape.chains, 2, threads * shape.lanes), real.scalar) + real.scalar(0.5)
    forward, back = (random.uniform(0.4, 0.8, 2) * (1, -1)).astype(real.scalar)
    starts, ends = backend.to_device(start), backend.allocate(start.nbytes)
    defines: dict[str, int | str] = {
        "REAL": real.c_type,
        "VECTOR": real.c_type + (str(shape.lanes) if shape.lanes > 1 else ""),
        "LANES": shape.lanes,
        "CHAINS": shape.chains,
        "STEPS": shape.steps,
    }
    kernel = backend.compile("fma", "fma_chains", shape.group_size, defines)
    launch = partial(kernel, groups, starts, ends, forward, back, np.uint32(threads))

    def check(rounds: int) -> None:
        steps, a, b = rounds * shape.steps, float(forward), float(back)
        expected = np.linalg.matrix_power(np.array([[1, a], [b, 1 + a * b]]), steps) @ start
        # The kernel's rounding errors walk at random; the closed form's add up. Orbits stay
        # within a radius of 4, and one step too few moves a point by about 1.
        bound = 4 * (8 * math.sqrt(steps) * real.epsilon + 2 * steps * FP64.epsilon)
        found = backend.download(ends, real.scalar).reshape(start.shape)
        expect_close("ends of the chains", found, expected, bound)

    return Workload(
        execute=looped(backend, lambda rounds: [launch(np.uint32(rounds))]),
        work_per_round=2 * start.size * shape.steps,
        poison=lambda: backend.poison(ends),
        check=check,
        roof=vector_roof(backend.info, real.name),
        max_rounds=_MAX_ROUNDS,
    )


def _prepare(real: Real, backend: Backend, settings: Settings) -> Workload:
    shapes = _shapes(backend, real)
    return tuned(backend, "fma", real.name, shapes, partial(_workload, backend, real))


CASES = [
    Case(
        f"compute.vector.{real.name}",
        f"Peak {real.name} rate of independent multiply-add chains; an FMA counts as 2",
        TFLOPS,
        partial(_prepare, real),
        tier=Tier.HEADLINE,
        features=real.features,
    )
    for real in (FP32, FP64)
]
