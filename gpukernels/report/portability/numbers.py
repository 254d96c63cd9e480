"""Numbers as spreadsheets write them, in any country."""

import re
from collections.abc import Mapping

from gpukernels.errors import UsageError

_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def _read(text: str, decimal: str) -> float | None:
    group = "," if decimal == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '\u2019\xa0\u202f]\d{{3}})+"
    number = rf"[+-]?(?:{grouped}|\d+|(?=[{decimal}]\d))(?:[{decimal}]\d*)?(?:e[+-]?\d+)?"
    if not re.fullmatch(rf"{number}|[+-]?inf", text):
        return None
    return float(re.sub(rf"[^\w+{decimal}-]", "", text).replace(",", "."))


def read_numbers(cells: Mapping[str, str], comma_separated: bool) -> dict[str, float]:
    """Place -> text becomes place -> number, without the blanks.

    A cell such as 1,234 takes the decimal mark that the other cells show.
    """
    readings: dict[str, dict[str, float]] = {}
    for place, written in cells.items():
        text = written.lower().replace("\u2212", "-")
        if text not in _BLANKS:
            readings[place] = {mark: n for mark in ".," if (n := _read(text, mark)) is not None}
            if not readings[place]:
                raise UsageError(f"{place}: {written!r} is not a number")
    shown = {mark for found in readings.values() if len(found) == 1 for mark in found}
    numbers = {}
    for place, found in readings.items():
        marks = shown or ({"."} if comma_separated and "," not in cells[place] else set())
        if len(set(found.values())) == 1:
            numbers[place] = next(iter(found.values()))
        elif len(marks) == 1:
            numbers[place] = found[next(iter(marks))]
        else:
            raise UsageError(
                f"{place}: {cells[place]!r} may be {found['.']:g} or {found[',']:g}; "
                "save the file without thousands separators and with another number of decimals"
            )
    return numbers
