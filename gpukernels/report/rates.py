"""Undoing a figure's unit. A saved run may hold cases that this version does not know."""

from gpukernels.measure.record import Result

NANOSECONDS = {"ns": 1.0, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_PREFIXES = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3}


def rate_scale(unit: str) -> float:
    """Pieces of work a second in one of the unit: 1e9 for GB/s."""
    return _PREFIXES.get(unit[0], 1.0)


def nanoseconds_per_piece(result: Result) -> float | None:
    """The time of one piece of counted work, such as a FLOP, a byte or a call."""
    if not result.value:
        return None
    if result.higher_is_better:
        return 1e9 / (result.value * rate_scale(result.unit))
    if result.unit == "cycles" and result.clock_mhz:
        return result.value / result.clock_mhz * 1e3
    return result.value * NANOSECONDS[result.unit] if result.unit in NANOSECONDS else None
