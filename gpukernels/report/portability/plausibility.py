"""Finding rows that cannot be true. One broken fast run would become everyone's baseline."""

import math
from itertools import groupby
from operator import attrgetter
from typing import Any

import pandas as pd

from gpukernels.report.portability.rows import KEYS, PHASES, application, work

# Well beyond any one device, so that no true run is refused.
_TOP_BYTES_PER_SECOND = 3e13
_TOP_FLOPS = {"64": 5e14, "32": 2.5e15}
_TOP_NARROW_FLOPS = 2e16
_TOP_PAIRS_PER_SECOND = 2e13
_TOP_FACES_PER_SECOND = 2e12
# Host and device clocks disagree a little, and our two timings of a problem are separate runs.
_SLACK = 1.5
_CLOCKS = {"wall": "wall clock time", "kernel": "kernel time"}


def _too_fast(row: Any, clock: str) -> str:
    time, needed = getattr(row, clock), work(row)
    if needed is None or not time > 0:
        return ""
    amount, what = needed
    top = {
        "bytes": _TOP_BYTES_PER_SECOND,
        "FLOP": _TOP_FLOPS.get(row.precision, _TOP_NARROW_FLOPS),
        "faces": _TOP_FACES_PER_SECOND,
        "pairs": _TOP_PAIRS_PER_SECOND,
    }[what]
    if (rate := amount / time * 1e9) <= top:
        return ""
    return (
        f"a {_CLOCKS[clock]} of {time:.4g} ns means {rate:.2g} {what} a second, beyond any device"
    )


def _fault(row: Any) -> str:
    if not 0 < row.size < math.inf:
        return f"its size is {row.size:g}"
    if math.isnan(row.wall) and math.isnan(row.kernel):
        return "it has no time"
    for clock, name in _CLOCKS.items():
        if getattr(row, clock) <= 0 or getattr(row, clock) == math.inf:
            return f"its {name} is {getattr(row, clock):g}"
    for part in ["kernel", *PHASES]:
        if (time := getattr(row, part)) < 0 or time > _SLACK * row.wall:
            return f"its {part} time of {time:.4g} ns cannot be part of {row.wall:.4g} ns"
    return _too_fast(row, "kernel") or _too_fast(row, "wall")


def with_faults(frame: pd.DataFrame) -> pd.DataFrame:
    """Fills the column `fault`, which stays empty in a row that may be true."""
    faults = {row.Index: row.fault or _fault(row) for row in frame.itertuples()}
    # A kernel that never ran takes the same time at every size, but looks possible at small ones.
    ordered = frame.sort_values(KEYS, ascending=False).itertuples()
    for _, runs in groupby(ordered, attrgetter(*KEYS[:-1])):
        series = list(runs)
        for clock, name in _CLOCKS.items():
            broken = None
            for row in series:
                if _too_fast(row, clock):
                    broken = broken or row
                elif broken and 0.5 < getattr(row, clock) / getattr(broken, clock) < 1.1:
                    same = f"its {name} is that of the impossible run of size {broken.size:.0f}"
                    faults[row.Index] = faults[row.Index] or same
                else:
                    broken = None
    return frame.assign(fault=pd.Series(faults, dtype=str))


def left_out(frame: pd.DataFrame) -> list[str]:
    """A sentence on each row that has a fault."""
    faulty = frame.assign(application=application(frame))[frame["fault"] != ""]
    return [
        f"{row.origin} ({row.problem} {row.size:.0f}, {row.application}, {row.platform}): "
        f"{row.fault}"
        for row in faulty.itertuples()
    ]
