"""Our results as timings. A case that solves one of the study's problems takes its name."""

import re
from collections.abc import Iterable
from types import SimpleNamespace

from gpukernels.history.snapshots import Snapshot
from gpukernels.measure.record import Result
from gpukernels.report.portability import rows
from gpukernels.report.portability.rows import Row, precision_name
from gpukernels.report.rates import nanoseconds_per_piece, rate_scale

PROJECT = "gpukernels"

# The start of an id -> its problem, and its clock unless the id says `host` or `device`.
_PROBLEMS = {
    "add.": (rows.ADD, "kernel"),
    "matmul.": (rows.MATMUL, "kernel"),
    "nbody.all_pairs.": (rows.NBODY, "kernel"),
    "nbody.sparse.": (rows.NBODY, "wall"),
    "gravity.point.": (rows.GRAVITY, "wall"),
}
_CLOCKS = {"host": "wall", "device": "kernel"}
_VARIANTS = {"cells": "LinkedCells", "verlet": "VerletLists"}
_SIZE = re.compile(r"\d+(e\d+|k|m)?")
_FORMAT = re.compile(r"(fp|bf|tf|int|float|bfloat)\d+")
# An id's size may be rounded, and a CPU driver runs a smaller one. These details are exact.
_SIZE_DETAILS = ("atoms", "faces")


def paradigm_of(backend: str) -> str:
    return f"{PROJECT}-{backend}"


def read(snapshots: Iterable[Snapshot]) -> list[Row]:
    """What failed or cannot run has no row, and so counts as missing."""
    return [
        {
            "paradigm": paradigm_of(result.backend),
            "platform": snapshot.model,
            "iterations": len(result.samples) or None,
            "share": result.share_of_roof,
            "origin": f"{snapshot.machine}, {result.case}",
            **(_as_study_problem(result, time) or _as_own_problem(result, time)),
        }
        for snapshot in snapshots
        for result in snapshot.results.values()
        if (time := nanoseconds_per_piece(result))
    ]


def _as_own_problem(result: Result, time: float) -> Row:
    """For a rate, the time of one TFLOP, GB or whatever else its unit counts."""
    pieces = rate_scale(result.unit) if result.higher_is_better else 1
    clock = "wall" if "host" in result.case.split(".") else "kernel"
    return {"problem": result.case, "size": 1, clock: time * pieces}


def _as_study_problem(result: Result, time: float) -> Row | None:
    start = next((start for start in _PROBLEMS if result.case.startswith(start)), None)
    if start is None:
        return None
    (problem, clock), precision, size, variant = _PROBLEMS[start], "32", None, []
    for word in result.case.removeprefix(start).split("."):
        if word in _CLOCKS:
            clock = _CLOCKS[word]
        elif _FORMAT.fullmatch(word):
            precision = precision_name(word)
        elif _SIZE.fullmatch(word):
            size = float(word.replace("k", "e3").replace("m", "e6"))
        else:
            variant.append(_VARIANTS.get(word, word))
    size = next((result.details[key] for key in _SIZE_DETAILS if key in result.details), size)
    if size is None:
        return None
    row = {"problem": problem, "variant": " ".join(variant), "precision": precision, "size": size}
    if result.higher_is_better:
        pieces, _ = rows.work(SimpleNamespace(**row)) or (size * rows.NBODY_STEPS, "atom-steps")
        time *= pieces
    return {**row, clock: time}
