"""An analysis for the terminal, and as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpukernels.measure.record import SCHEMA
from gpukernels.report.portability.analysis import Analysis
from gpukernels.report.portability.complexity import Complexity
from gpukernels.report.portability.metrics import Scores

COMPLEXITY_COLUMNS = ("source lines", "volume", "difficulty", "effort", "divergence")


def complexity_cells(found: Complexity) -> list[str]:
    divergence = "" if found.divergence is None else f"{found.divergence:.2f}"
    figures = f"{found.volume:,.0f}", f"{found.difficulty:,.1f}", f"{found.effort:,.0f}"
    return [f"{found.lines:,}", *figures, divergence]


def _table(title: str, columns: list[str], rows: Mapping[str, list[str]]) -> RenderableType:
    table = Table("application", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(Text(column), justify="right", overflow="fold")
    for name, cells in rows.items():
        table.add_row(Text(name), *cells)
    return Group(Text(title, "bold"), table)


def _scores_table(title: str, scores: Scores) -> RenderableType:
    rows = {
        name: [
            "missing" if math.isnan(share) else f"{share:.1%}"
            for share in (*shares, scores.portability[name], scores.where_it_runs[name])
        ]
        for name, shares in scores.efficiency.iterrows()
    }
    return _table(title, [*scores.efficiency.columns, "portability", "where it runs"], rows)


def _parts(analysis: Analysis) -> Iterator[RenderableType]:
    for study in analysis.studies:
        yield _scores_table(f"{study.title}: application efficiency", study.application)
        if study.architectural:
            yield _scores_table(f"{study.title}: architectural efficiency", study.architectural)
    if analysis.overall:
        yield _scores_table("All problems: mean application efficiency", analysis.overall)
    if analysis.complexity:
        rows = {name: complexity_cells(found) for name, found in analysis.complexity.items()}
        yield _table("Complexity", list(COMPLEXITY_COLUMNS), rows)


def for_terminal(analysis: Analysis) -> RenderableType:
    return Group(*_parts(analysis))


def _scores_fields(scores: Scores | None) -> dict[str, Any] | None:
    if scores is None:
        return None
    return {
        name: {
            "efficiency": shares.dropna().to_dict(),
            "portability": scores.portability[name],
            "where_it_runs": scores.where_it_runs[name],
        }
        for name, shares in scores.efficiency.iterrows()
    }


def to_json(analysis: Analysis) -> str:
    document = {
        "schema": SCHEMA,
        "studies": [
            {
                **{key: getattr(study, key) for key in ("problem", "precision", "clock", "sizes")},
                "application": _scores_fields(study.application),
                "architectural": _scores_fields(study.architectural),
            }
            for study in analysis.studies
        ],
        "overall": _scores_fields(analysis.overall),
        "complexity": {name: asdict(found) for name, found in analysis.complexity.items()},
        "left_out": analysis.left_out,
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"
