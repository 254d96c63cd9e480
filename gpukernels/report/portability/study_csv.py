"""The CSV of the portability study, read as spreadsheets save it, and written."""

import csv
import io
import re
from collections.abc import Iterator

import pandas as pd

from gpukernels.errors import UsageError
from gpukernels.report import export
from gpukernels.report.portability.numbers import read_numbers
from gpukernels.report.portability.rows import KEYS, TIMES, Row, precision_name
from gpukernels.report.rates import NANOSECONDS

_HEADINGS = {
    "problem": "Benchmark Problem",
    "paradigm": "Paradigm",
    "variant": "Description",
    "precision": "Precision",
    "platform": "Hardware",
    "size": "Problem Size",
    "iterations": "Iterations",
    "wall": "Wall Clock Time",
    "cpu": "CPU Time",
    "kernel": "Kernel Time",
    "search": "Neighbor Search Time",
    "position": "Position Update Time",
    "velocity": "Velocity Update Time",
    "force": "Force Update Time",
    "unit": "Time Unit",
}
_REQUIRED = ("problem", "paradigm", "platform", "size", "unit")
_NUMERIC = ("size", "iterations", *TIMES)
_SEPARATORS = ",;\t|"


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


_COLUMNS = {_letters(heading): column for column, heading in _HEADINGS.items()}


def _columns(cells: list[str]) -> list[str | None]:
    return [_COLUMNS.get(_letters(cell)) for cell in cells]


def _find_header(name: str, lines: list[str]) -> tuple[int, str, list[str | None]]:
    """The first line, and the separator, under which several cells are known headings."""
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            columns = _columns(line.split(separator))
            if len(set(columns) - {None}) >= 3:
                return number, separator, _columns(next(csv.reader([line], delimiter=separator)))
    expected = ", ".join(_HEADINGS[column] for column in _REQUIRED)
    raise UsageError(f"{name} has no header row with the columns {expected}")


def _check_header(name: str, columns: list[str | None]) -> None:
    for column, heading in _HEADINGS.items():
        if columns.count(column) > 1:
            raise UsageError(f"{name} has two columns named {heading}")
        if column in _REQUIRED and column not in columns:
            raise UsageError(f"{name} has no column {heading}")
    if not {"wall", "kernel"} & set(columns):
        raise UsageError(f"{name} has no column {_HEADINGS['wall']} or {_HEADINGS['kernel']}")


def _records(
    name: str, lines: list[str], header: int, separator: str, columns: list[str | None]
) -> Iterator[Row]:
    reader = csv.reader(lines[header + 1 :], delimiter=separator, skipinitialspace=True)
    for cells in reader:
        origin = f"{name} line {header + 1 + reader.line_num}"
        cells = [export.from_cell(" ".join(cell.split())) for cell in cells]
        is_comment = "".join(cells).startswith("#") and not any(cells[3:])
        if not any(cells) or is_comment or _columns(cells)[: len(columns)] == columns:
            continue
        if any(cells[len(columns) :]):
            raise UsageError(f"{origin} has more cells than the header; quote any {separator!r}")
        row = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
        for column in _REQUIRED:
            if not row.get(column):
                raise UsageError(f"{origin} has no {_HEADINGS[column]}")
        yield {**row, "origin": origin}


def read(name: str, text: str) -> list[Row]:
    lines = list(io.StringIO(text))
    try:
        header, separator, columns = _find_header(name, lines)
        _check_header(name, columns)
        rows = list(_records(name, lines, header, separator, columns))
    except csv.Error as error:
        raise UsageError(f"{name} is not CSV: {error}") from error

    def place(row: Row, column: str) -> str:
        return f"{row['origin']}, {_HEADINGS[column]}"

    cells = {place(row, column): row.get(column, "") for row in rows for column in _NUMERIC}
    numbers = read_numbers(cells, comma_separated=separator == ",")
    for row in rows:
        row.update({column: numbers.get(place(row, column)) for column in _NUMERIC})
        if row["size"] is None:
            raise UsageError(f"{row['origin']} has no {_HEADINGS['size']}")
        scale = NANOSECONDS.get(row["unit"].lower())
        if scale is None:
            raise UsageError(f"{place(row, 'unit')}: {row['unit']!r} is not ns, us, ms or s")
        row.update({column: row[column] * scale for column in TIMES if row[column] is not None})
        row["precision"] = precision_name(re.sub(r"[.,]0+$", "", row.get("precision", "")))
    return rows


def write(frame: pd.DataFrame) -> str:
    """Duplicates reduce to their median."""
    merged = frame.groupby(KEYS, sort=False)[["iterations", *TIMES]].median().reset_index()
    return export.to_csv(merged.assign(unit="ns")[list(_HEADINGS)].rename(columns=_HEADINGS))
