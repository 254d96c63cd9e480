"""Efficiency, and Pennycook's performance portability: its harmonic mean over the platforms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpukernels.report.portability.rows import PHASES, application, work

OVER_SIZES = {"mean": "mean", "best": "max", "worst": "min"}
_CLOCKS = {"wall": "wall clock", "kernel": "on the device"}

# Platform -> its peak FLOP and bytes a second.
Peaks = Mapping[str, tuple[float, float]]


def performance_portability(efficiency: pd.DataFrame, skip_missing: bool = False) -> pd.Series:
    """Of each row. NaN marks a platform where it did not run, which counts as 0 unless skipped."""
    counted = efficiency if skip_missing else efficiency.fillna(0.0)
    return (counted.count(axis=1) / (1 / counted).sum(axis=1)).fillna(0.0)


@dataclass(frozen=True)
class Scores:
    """Efficiency by application and platform, best application first. NaN did not run."""

    efficiency: pd.DataFrame
    portability: pd.Series
    where_it_runs: pd.Series

    @classmethod
    def of(cls, efficiency: pd.DataFrame, where_it_runs: pd.DataFrame) -> "Scores":
        strict = performance_portability(efficiency)
        lenient = performance_portability(where_it_runs, skip_missing=True)
        ranks = pd.DataFrame({"a": strict, "b": efficiency.fillna(0).mean(axis=1)})
        order = ranks.sort_values(["a", "b"], ascending=False, kind="stable").index
        return cls(efficiency.loc[order], strict[order], lenient[order])


@dataclass(frozen=True)
class Study:
    """One problem at one precision, by one clock. `paradigms` gives each application's."""

    problem: str
    precision: str
    clock: str
    sizes: list[float]
    over_sizes: str
    paradigms: Mapping[str, str]
    application: Scores
    architectural: Scores | None

    @property
    def title(self) -> str:
        bits = f"{self.precision}-bit" if self.precision.isdigit() else self.precision
        if len(self.sizes) > 1:
            sizes = f"{self.over_sizes} of {len(self.sizes)} sizes"
        elif self.sizes == [1] and not bits:
            return self.problem
        else:
            sizes = f"size {self.sizes[0]:,.0f}"
        return ", ".join(filter(None, (self.problem, bits, _CLOCKS[self.clock], sizes)))


def _least_time(row: Any, peaks: Peaks) -> float:
    amount, what = work(row) or (0, "")
    if row.platform not in peaks or what not in ("FLOP", "bytes"):
        return np.nan
    return amount / peaks[row.platform][what == "bytes"] * 1e9


def _scores(runs: pd.DataFrame, column: str, over_sizes: str) -> Scores:
    # A row for each size that anything ran on a platform, and a column for each application.
    table = runs.pivot(index=["platform", "size"], columns="application", values=column)
    known = table.groupby("platform").agg(OVER_SIZES[over_sizes]).T
    with_zeros = table.fillna(0.0).groupby("platform").agg(OVER_SIZES[over_sizes]).T
    return Scores.of(with_zeros.where(known.notna()), known)


def studies(
    frame: pd.DataFrame, sizes: str = "mean", peaks: Peaks | None = None
) -> Iterator[Study]:
    """`sizes` is mean, best or worst, or all for a study of each. The rows must be plausible."""
    frame = frame.assign(
        application=application(frame),
        kernel=frame["kernel"].fillna(frame[PHASES].sum(axis=1).where(lambda total: total > 0)),
        least=[_least_time(row, peaks or {}) for row in frame.itertuples()],
    )
    timings = frame.melt(
        ["problem", "precision", "application", "paradigm", "platform", "size", "share", "least"],
        list(_CLOCKS),
        var_name="clock",
        value_name="time",
    ).dropna(subset="time")
    timings["share"] = timings["share"].fillna(timings["least"] / timings["time"])
    keys = ["problem", "precision", "clock", *(["size"] if sizes == "all" else [])]
    runs = timings.groupby([*keys[:3], "size", "platform", "application"])
    runs = runs.agg({"time": "median", "share": "median", "paradigm": "first"}).reset_index()
    best = runs.groupby([*keys[:3], "size", "platform"])["time"].transform("min")
    over_sizes = "mean" if sizes == "all" else sizes
    for (problem, precision, clock, *_), own in runs.assign(of_best=best / runs["time"]).groupby(
        keys
    ):
        roofed = own.dropna(subset="share")
        yield Study(
            problem,
            precision,
            clock,
            sorted(set(own["size"])),
            over_sizes,
            dict(zip(own["application"], own["paradigm"], strict=True)),
            _scores(own, "of_best", over_sizes),
            _scores(roofed, "share", over_sizes) if len(roofed) else None,
        )


def overall(found: Sequence[Study]) -> Scores | None:
    """Each paradigm's mean application efficiency, by its best variant, over contested problems."""
    tables = [
        study.application.efficiency.groupby(dict(study.paradigms)).max()
        for study in found
        if len(set(study.paradigms.values())) > 1
    ]
    if len(tables) < 2:
        return None
    stacked = pd.concat(tables)
    contests = pd.concat([table.notna().any() for table in tables]).groupby(level=0).sum()
    by_paradigm = stacked.groupby(level=0)
    return Scores.of(by_paradigm.sum(min_count=1) / contests, by_paradigm.mean())
