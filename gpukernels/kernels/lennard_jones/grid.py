"""Choosing the cell grid. It decides how fast a search is, and never what it finds."""

import math
from dataclasses import dataclass

import numpy as np

from gpukernels.backends.base import Array
from gpukernels.kernels.lennard_jones.system import System
from gpukernels.kernels.reals import Real

_SAMPLE = 1024
_CELLS_PER_ATOM = 2
_MOST_CELLS_IN_A_BOX = 1e8


@dataclass(frozen=True)
class Grid:
    """Space is cut into cells of `widths`, which are folded onto a table of `cells`."""

    widths: tuple[float, ...]
    cells: tuple[int, ...]
    dense: bool


NO_GRID = Grid((1.0, 1.0, 1.0), (1, 1, 1), dense=False)


def search_radius(system: System) -> float:
    """The cutoff and the skin, and enough more that rounding cannot hide a pair."""
    radius = (system.cutoff or 0) + system.skin
    longest = radius if system.box is None else radius + float(system.box.max())
    return radius + 8 * system.real.epsilon * longest


def plan_grid(system: System, positions: Array) -> Grid:
    """At most two cells an atom, however far apart the atoms lie."""
    radius = search_radius(system)
    sample = positions[np.random.default_rng(0).integers(len(positions), size=_SAMPLE)]
    # A cell holds an atom or two. Dense matter gets thin slices along x, which cost nothing since a
    # row is searched as one run. Where atoms are few, wide cells save looking up rows.
    volume = max(1.5 / max(_crowding(sample, system.count, radius), 1.5 / 64), 1 / 8)
    dense = volume <= 1
    widths = radius * np.array((volume, 1, 1) if dense else [math.cbrt(volume)] * 3)
    budget = _CELLS_PER_ATOM * system.count
    if system.box is None:
        # Outliers are left to fold back onto the bulk.
        low, high = np.quantile(sample, (0.01, 0.99), axis=0)
        cells = _within(np.floor(1.1 * (high - low) / widths) + 4, budget)
    else:
        across = np.clip(np.floor(system.box / widths), 1, _MOST_CELLS_IN_A_BOX)
        cells = _within(across, budget)
        # The box must hold the table a whole number of times.
        widths = system.box / (across // cells * cells)
    return Grid(tuple(widths.tolist()), tuple(cells.tolist()), dense)


def _crowding(sample: Array, count: int, radius: float) -> float:
    """About how many other atoms share a cube of side `radius` with an atom."""
    distinct = np.unique(sample @ np.array([1, math.e, math.pi]), return_index=True)[1]
    # Cubes grow until the sample would share them as often as all atoms share the small ones.
    side = radius * np.cbrt(count / len(distinct))
    cubes = np.floor(sample[distinct] / side) @ np.array([1, math.e, math.pi])
    sharing = np.unique(cubes, return_counts=True)[1]
    return float(sharing @ (sharing - 1)) / len(distinct)


def _within(wanted: Array, budget: int) -> Array:
    """Shrunk to fit. Different primes keep lattices and sheets from folding onto few cells."""
    cells = wanted.astype(np.int64)
    if wanted.prod() <= budget:
        return cells
    left = float(budget)
    for done, axis in enumerate(np.argsort(wanted)):
        share = int(min(wanted[axis], max(left ** (1 / (3 - done)), 1)))
        if share < wanted[axis]:
            while share > 3 and (share in cells or not _is_prime(share)):
                share -= 1
        cells[axis] = share
        left /= share
    return cells


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, math.isqrt(number) + 1))


def space_record(system: System, grid: Grid) -> Array:
    """The struct Space of portable/nbody/space.h."""
    sides = (0.0, 0.0, 0.0) if system.box is None else system.box
    axes = [(s, w, 1 / w, c) for s, w, c in zip(sides, grid.widths, grid.cells, strict=True)]
    cutoff, half_skin = system.cutoff or 0, system.skin / 2
    record = (axes, cutoff**2, search_radius(system), half_skin**2, system.rebuild_every)
    return np.array([record], _space_type(system.real))


def _space_type(real: Real) -> np.dtype[np.void]:
    def struct(*types: object) -> np.dtype[np.void]:
        return np.dtype([("", member) for member in types], align=True)

    axis = struct(real.scalar, real.scalar, real.scalar, np.int32)
    return struct((axis, 3), real.scalar, real.scalar, real.scalar, np.uint32)
