"""Side files under results/: one JSON object a line, only ever appended.

asv loads every file that ends in .json as a result, so these end in .jsonl.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gpukernels.measure.record import SCHEMA, Result, parse_versioned


def append_line(path: Path, fields: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    line = json.dumps({"schema": SCHEMA, **fields}, separators=(",", ":"), allow_nan=False)
    with path.open("a", encoding="utf-8") as file:
        file.write(line + "\n")


def read_lines(path: Path) -> list[dict[str, Any]]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    try:
        return [parse_versioned(line) for line in lines if line.strip()]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _records_path(machine_folder: Path, commit: str) -> Path:
    return machine_folder / "records" / f"{commit}.jsonl"


def append_result(machine_folder: Path, commit: str, result: Result) -> None:
    append_line(_records_path(machine_folder, commit), asdict(result))


def latest_results(machine_folder: Path, commit: str) -> list[Result]:
    """The last measurement of each case and backend at this commit."""
    rows = [Result(**fields) for fields in read_lines(_records_path(machine_folder, commit))]
    return list({(row.case, row.backend): row for row in rows}.values())


def record_sizes(machine_folder: Path) -> dict[str, int]:
    """Commit -> the size of its side file, which grows with each measurement."""
    return {path.stem: path.stat().st_size for path in machine_folder.glob("records/*.jsonl")}
