"""The public face of the Lennard-Jones kernels."""

import math
from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gpukernels.backends import GPU_APIS
from gpukernels.backends.base import Array
from gpukernels.kernels.lennard_jones import inputs
from gpukernels.kernels.lennard_jones.device import DeviceEngine
from gpukernels.kernels.lennard_jones.reference import ReferenceEngine, nearest_image
from gpukernels.kernels.lennard_jones.system import Engine, Method, Runaway
from gpukernels.kernels.placement import BackendChoice, place
from gpukernels.kernels.reals import real_of
from gpukernels.kernels.threads import in_shares

# How long the device works between two looks from the host, clear of display watchdogs.
_STRETCH_SECONDS = 0.05


def _wrap(box: Array, laps: Array, given: Array, inside: Array) -> None:
    """In float64, so that a particle far outside the box loses no precision."""
    np.rint(given / box, out=laps)
    inside[:] = given - box * laps


class LennardJones:
    """Particles of one kind under a truncated Lennard-Jones potential, at constant energy.

    `positions` and `velocities` have the shape (n, 3); without velocities the particles rest.
    `box` is one side or three of a periodic box, or None for open space. `cutoff` may be None only
    for all pairs in open space. `method` is "all_pairs", "cells" or "verlet"; by default lists are
    used if there is a cutoff. Lists reach `skin` further (0.3 sigma), and are rebuilt before a pair
    could be missed, and also after `rebuild_every` steps. Any consistent units will do.
    """

    def __init__(
        self,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        box: ArrayLike | None = None,
        cutoff: float | None = None,
        method: Method | None = None,
        dtype: DTypeLike = "float64",
        *,
        sigma: float = 1.0,
        epsilon: float = 1.0,
        mass: float = 1.0,
        skin: float | None = None,
        rebuild_every: int | None = None,
        backend: BackendChoice = None,
        device: str | None = None,
    ) -> None:
        self._sigma = inputs.positive("sigma", sigma)
        self._epsilon = inputs.positive("epsilon", epsilon)
        self._speed = math.sqrt(self._epsilon / inputs.positive("mass", mass))
        start = inputs.vectors("positions", positions, self._sigma)
        motion = None
        if velocities is not None:
            motion = inputs.vectors("velocities", velocities, self._speed)
            if len(motion) != len(start):
                raise ValueError(f"there are {len(start)} positions but {len(motion)} velocities")
        method = method or ("all_pairs" if cutoff in (None, math.inf) else "verlet")
        self._system = system = inputs.describe_system(
            len(start), real_of(dtype), self._sigma, method, box, cutoff, skin, rebuild_every
        )
        if system.box is not None:
            given, start = start, np.empty(start.shape, system.real.scalar)
            self._first_laps = np.empty(start.shape)
            in_shares(partial(_wrap, system.box), self._first_laps, given, start)
        target = place(backend, device, system.real.features, GPU_APIS)
        try:
            inputs.refuse_piles(start)
            self.engine: Engine = (
                ReferenceEngine(system, start, motion)
                if target is None
                else DeviceEngine(target, system, start, motion)
            )
        except Runaway as runaway:
            raise ValueError(self._coincidence(start, runaway.atom)) from None
        self._stretch = 1
        self._sums: tuple[float, float] | None = None

    def step(
        self,
        steps: int = 1,
        dt: float = 0.005,
        progress: Callable[[int, int], object] | None = None,
    ) -> None:
        """Integrate by velocity Verlet. `progress(done, steps)` is called about 20 times a second.

        A run that blows up raises FloatingPointError, and leaves the state as before this call.
        An interrupted one keeps the steps that `progress` has been told of.
        """
        steps = inputs.whole_number("steps", steps, 0)
        reduced_dt = inputs.positive("dt", dt) * self._speed / self._sigma
        done = 0
        while done < steps:
            stretch = min(self._stretch, steps - done)
            try:
                self._advance(stretch, reduced_dt, "stretch" if done else "call")
            except Runaway as runaway:
                self.engine.restore("call")
                raise FloatingPointError(
                    f"the run blew up by step {done + stretch}: particle {runaway.atom} met a "
                    f"force or a speed too large for dt={dt:g}. Use a shorter dt, or move "
                    "overlapping particles apart. The state is as it was before this call."
                ) from None
            done += stretch
            if progress:
                progress(done, steps)

    def _advance(self, steps: int, dt: float, checkpoint: str) -> None:
        self._sums, began = None, perf_counter()
        self.engine.save(checkpoint)
        try:
            self.engine.advance(steps, dt)
        except KeyboardInterrupt:
            self.engine.restore(checkpoint)
            raise
        fitting = steps * _STRETCH_SECONDS / (perf_counter() - began)
        self._stretch = max(int(min(fitting, 16 * self._stretch)), 1)

    @property
    def positions(self) -> Array:
        """Continuous from where they were given: `positions % box` wraps them."""
        positions, box = self.engine.positions(), self._system.box
        if box is None:
            return self._in_units(positions, self._sigma)

        def unwrap(first_laps: Array, laps: Array, inside: Array, out: Array) -> None:
            out[:] = self._in_units(inside + box * (laps + first_laps), self._sigma)

        whole = np.empty(positions.shape, self._system.real.scalar)
        in_shares(unwrap, self._first_laps, self.engine.laps(), positions, whole)
        return whole

    @property
    def velocities(self) -> Array:
        return self._in_units(self.engine.velocities(), self._speed)

    @property
    def forces(self) -> Array:
        return self._in_units(self.engine.forces(), self._epsilon / self._sigma)

    @property
    def potential_energy(self) -> float:
        """Of all pairs within the cutoff, with no shift and no tail correction."""
        return self._epsilon * self._energy_and_virial()[0]

    @property
    def virial(self) -> float:
        """The sum over pairs of separation times force."""
        return self._epsilon * self._energy_and_virial()[1]

    @property
    def kinetic_energy(self) -> float:
        return self._epsilon * float(np.square(self.engine.velocities(), dtype=float).sum()) / 2

    @property
    def temperature(self) -> float:
        """As an energy (Boltzmann's constant is 1), over 3n - 3 degrees of freedom."""
        freedom = 3 * self._system.count - 3
        return 2 * self.kinetic_energy / freedom if freedom else 0.0

    @property
    def rebuilds(self) -> int:
        """How often the cells or lists have been built, the first time included."""
        return self.engine.rebuilds

    def _energy_and_virial(self) -> tuple[float, float]:
        self._sums = self._sums or self.engine.energy_and_virial()
        return self._sums

    def _in_units(self, values: Array, unit: float) -> Array:
        scaled = values if unit == 1 else values * np.float64(unit)
        return scaled.astype(self._system.real.scalar, copy=False)

    def _coincidence(self, positions: Array, atom: int) -> str:
        apart = nearest_image(positions - positions[atom], self._system.box)
        distances = np.linalg.norm(apart, axis=1)
        distances[atom] = np.inf
        other = int(np.argmin(distances))
        return (
            f"particles {min(atom, other)} and {max(atom, other)} coincide: they are "
            f"{distances[other]:.3g} sigma apart"
        )
