"""The caches: curves over the working set, and the plateaus that they show."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from gpukernels.backends import BACKENDS
from gpukernels.backends.base import Backend
from gpukernels.measure.case import Case, Tier, Workload
from gpukernels.measure.curves import curve, point
from gpukernels.measure.roofs import memory_roof
from gpukernels.measure.settings import Settings
from gpukernels.measure.units import GB_PER_S, NANOSECONDS, Unit
from gpukernels.suites.families.cache import survey
from gpukernels.suites.families.cache.levels import find_levels
from gpukernels.suites.families.cache.reread import reread
from gpukernels.suites.families.memory.chase import chase
from gpukernels.suites.families.memory.shared import first_level_roof
from gpukernels.suites.families.memory.sizes import far_end, uncached_bytes
from gpukernels.suites.families.memory.stream import patterned


def _with_levels(backend: Backend, points: Mapping[int, float], unit: Unit) -> dict[str, Any]:
    """Both curves take their levels from latency, whose steps are the sharper."""
    largest = max(points)
    *_, latencies = survey.latency_curve(backend, largest)
    rows = [
        (level.name, level.nbytes, points[level.probe_bytes], level.reported_bytes)
        for level in find_levels(latencies, survey.reported_sizes(backend.info))
    ]
    rows.append(("DRAM", largest, points[largest], None))
    keys = ("name", "bytes", "value", "reported_bytes")
    levels = [dict(zip(keys, row, strict=True)) for row in rows]
    return curve("working set in bytes", points, unit, levels)


def _latency_curve(backend: Backend, settings: Settings) -> Workload:
    largest = uncached_bytes(backend, far_end(backend.info))
    survey.forget(backend)
    *_, points = survey.latency_curve(backend, largest)
    drawn = _with_levels(backend, points, NANOSECONDS)
    workload = chase(backend, backend.allocate(largest), largest)
    workload.details["curve"] = drawn
    return workload


def _bandwidth_curve(backend: Backend, settings: Settings) -> Workload:
    largest = uncached_bytes(backend, far_end(backend.info))
    data = patterned(backend, largest)
    points = {
        nbytes: point(reread(backend, data, nbytes), GB_PER_S, backend.info)
        for nbytes in survey.working_sets(largest)
    }
    workload = reread(backend, data, largest)
    workload.roof = memory_roof(backend.info)
    workload.details["curve"] = _with_levels(backend, points, GB_PER_S)
    return workload


def _plateau(quantity: str, number: int, backend: Backend, settings: Settings) -> Workload:
    nbytes = survey.set_within(backend, number)
    if quantity == "latency":
        workload = chase(backend, backend.allocate(nbytes), nbytes)
    else:
        workload = reread(backend, patterned(backend, nbytes), nbytes)
        workload.roof = first_level_roof(backend.info) if number == 1 else None
    return workload


_QUANTITIES = {
    "latency": (NANOSECONDS, _latency_curve, "One thread follows a random cycle", "time per load"),
    "bandwidth": (GB_PER_S, _bandwidth_curve, "A GPU or one core sums a set", "bytes count once"),
}


def _cases(quantity: str) -> list[Case]:
    unit, prepare_curve, action, counted = _QUANTITIES[quantity]
    sweep = f"{action}, from 4 KiB up; the figure is for main memory; {counted}"
    plateaus = [
        Case(
            f"cache.{quantity}.l{number}",
            f"{action} that fits L{number}; {counted}",
            unit,
            partial(_plateau, quantity, number),
            tier=Tier.HEADLINE if number == 2 else Tier.TRACKED,
            backends=("hip", "cpu") if number == 3 else BACKENDS,
        )
        for number in (1, 2, 3)
    ]
    return [Case(f"cache.{quantity}.curve", sweep, unit, prepare_curve), *plateaus]


CASES = [case for quantity in _QUANTITIES for case in _cases(quantity)]
