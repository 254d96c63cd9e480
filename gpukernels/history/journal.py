"""Side files under results/: one JSON object a line, only ever appended.

asv loads every file that ends in .json as a result, so these end in .jsonl.
"""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gpukernels.cache import write_atomically
from gpukernels.errors import UsageError
from gpukernels.measure.record import SCHEMA, Result, parse_versioned

log = logging.getLogger(__name__)


def append_line(path: Path, fields: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    line = json.dumps({"schema": SCHEMA, **fields}, separators=(",", ":"), allow_nan=False)
    with path.open("ab+") as file:
        # A killed writer may have left half a line, which must not swallow this one.
        file.seek(max(file.tell() - 1, 0))
        torn = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * torn + line.encode() + b"\n")


def read_lines(path: Path) -> list[dict[str, Any]]:
    """A damaged line is named and passed over. It stays in the file."""
    entries = []
    for number, line in enumerate(_lines(path), 1):
        try:
            entries.append(parse_versioned(line))
        except json.JSONDecodeError:
            log.warning("%s: line %d is damaged, and is passed over", path, number)
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from error
    return entries


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").splitlines() if path.exists() else []


def merge_lines(source: Path, target: Path) -> None:
    """Append the lines that `target` lacks."""
    lines = dict.fromkeys([*_lines(target), *_lines(source)])
    write_atomically(target, "".join(f"{line}\n" for line in lines).encode())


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
