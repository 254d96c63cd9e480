"""Lennard-Jones dynamics."""

from collections.abc import Callable, Iterator
from functools import partial

from gpukernels.backends import GPU_APIS
from gpukernels.backends.base import Backend
from gpukernels.kernels.lennard_jones.system import Method
from gpukernels.kernels.reals import FP32, FP64, Real
from gpukernels.measure.case import Case, Tier, Workload
from gpukernels.measure.settings import Settings
from gpukernels.measure.units import Unit
from gpukernels.suites.families.nbody import liquid, sparse
from gpukernels.suites.families.nbody.timing import Problem, from_host, on_device

GPAIRS_PER_S = Unit("Gpairs/s", 1e9)
MATOM_STEPS_PER_S = Unit("Matom-steps/s", 1e6)

_TIERS = {
    "nbody.all_pairs.1e5": Tier.HEADLINE,
    "nbody.melt.verlet.1e6": Tier.HEADLINE,
    "nbody.melt.verlet.fp64.1e6": Tier.TRACKED,
    "nbody.melt.cells.1e6": Tier.TRACKED,
    "nbody.sparse.cells.1e5": Tier.TRACKED,
    "nbody.sparse.verlet.1e5": Tier.TRACKED,
}
_SEARCHES: dict[Method, str] = {"cells": "linked cells", "verlet": "Verlet lists"}
# Lattice cells along the box, of four atoms each.
_MELT_SIZES = {"3e4": 20, "1e5": 30, "1e6": 64, "1e7": 136}

Timer = Callable[[Backend, Problem], Workload]
# The variants of a problem: what each adds to the id, how it is timed, and in which type.
Variants = dict[str, tuple[Timer, Real]]
_DEVICE_FIRST: Variants = {
    "": (on_device, FP32),
    "fp64.": (on_device, FP64),
    "host.": (from_host, FP32),
}
_HOST_FIRST: Variants = {"": (from_host, FP32), "device.": (on_device, FP32)}


def _prepare(
    timer: Timer, pose: Callable[[Backend], Problem], backend: Backend, settings: Settings
) -> Workload:
    return timer(backend, pose(backend))


def _cases(
    name: str, size: str, about: str, unit: Unit, variants: Variants, pose: Callable[..., Problem]
) -> Iterator[Case]:
    for variant, (timer, real) in variants.items():
        case_id = f"nbody.{name}.{variant}{size}"
        timed = "whole steps on the device" if timer is on_device else "a whole run with transfers"
        yield Case(
            case_id,
            f"{about}; {real.name}; {timed}",
            unit,
            partial(_prepare, timer, partial(pose, real)),
            tier=_TIERS.get(case_id, Tier.SWEEP),
            backends=GPU_APIS,
            features=real.features,
        )


def _all_cases() -> Iterator[Case]:
    for power in range(3, 7):
        about = f"Lennard-Jones forces between all of {10**power:,} atoms"
        pose = partial(liquid.droplet, 10**power)
        yield from _cases("all_pairs", f"1e{power}", about, GPAIRS_PER_S, _DEVICE_FIRST, pose)
    for method, search in _SEARCHES.items():
        for size, cells in _MELT_SIZES.items():
            about = f"LAMMPS' Lennard-Jones melt of {4 * cells**3:,} atoms, by {search}"
            pose = partial(liquid.melt, method, cells)
            yield from _cases(f"melt.{method}", size, about, MATOM_STEPS_PER_S, _DEVICE_FIRST, pose)
    for method, search in _SEARCHES.items():
        for power in range(1, 6):
            about = f"{10**power:,} Lennard-Jones atoms in nearly empty space, by {search}"
            pose = partial(sparse.cloud, method, 10**power)
            name, size = f"sparse.{method}", f"1e{power}"
            yield from _cases(name, size, about, MATOM_STEPS_PER_S, _HOST_FIRST, pose)


CASES = list(_all_cases())
