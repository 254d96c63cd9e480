"""The caches: curves over the working set, and the plateaus that they show."""

from collections.abc import Mapping
from functools import partial
from statistics import median_low
from typing import Any

from gpukernels.backends import BACKENDS
from gpukernels.backends.base import Backend
from gpukernels.measure.case import Case, Tier, Workload
from gpukernels.measure.curves import curve, point
from gpukernels.measure.roofs import memory_roof
from gpukernels.measure.settings import Settings
from gpukernels.measure.units import GB_PER_S, NANOSECONDS, Unit
from gpukernels.suites.families.cache import survey
from gpukernels.suites.families.cache.levels import Level
from gpukernels.suites.families.cache.reread import reread
from gpukernels.suites.families.memory.chase import chase
from gpukernels.suites.families.memory.shared import first_level_roof
from gpukernels.suites.families.memory.sizes import far_end, uncached_bytes
from gpukernels.suites.families.memory.stream import patterned


def _curve(points: Mapping[int, float], unit: Unit, levels: list[Level]) -> dict[str, Any]:
    def around(size: int) -> float:
        return median_low(y for x, y in points.items() if size / 2 < x < size * 2)

    rows = [(row.name, row.nbytes, around(row.probe_bytes), row.reported_bytes) for row in levels]
    rows.append(("DRAM", max(points), points[max(points)], None))
    keys = ("name", "bytes", "value", "reported_bytes")
    named = [dict(zip(keys, row, strict=True)) for row in rows]
    return curve("working set in bytes", points, unit, named)


def _latency_curve(backend: Backend, settings: Settings) -> Workload:
    largest = uncached_bytes(backend, far_end(backend.info))
    survey.forget(backend)
    points, levels = survey.whole_curve(backend, largest)
    workload = chase(backend, backend.allocate(largest), largest)
    workload.details["curve"] = _curve(points, NANOSECONDS, levels)
    return workload


def _bandwidth_curve(backend: Backend, settings: Settings) -> Workload:
    largest = uncached_bytes(backend, far_end(backend.info))
    # Latency has the sharper steps, so its levels serve both curves.
    sizes, levels = survey.whole_curve(backend, largest)
    data, l1_bytes = patterned(backend, largest), levels[0].nbytes if levels else 0
    points = {
        nbytes: point(reread(backend, data, nbytes, nbytes <= l1_bytes), GB_PER_S, backend.info)
        for nbytes in sizes
    }
    workload = reread(backend, data, largest, fits_l1=False)
    workload.roof = memory_roof(backend.info)
    workload.details["curve"] = _curve(points, GB_PER_S, levels)
    return workload


def _plateau(quantity: str, number: int, backend: Backend, settings: Settings) -> Workload:
    nbytes = survey.set_within(backend, number)
    if quantity == "latency":
        workload = chase(backend, backend.allocate(nbytes), nbytes)
    else:
        workload = reread(backend, patterned(backend, nbytes), nbytes, fits_l1=number == 1)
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
