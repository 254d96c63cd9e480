"""The portability page: a heatmap, a cascade and a navchart for each problem."""

from collections.abc import Mapping, Sequence
from typing import Any

from gpukernels.history.snapshots import Snapshot
from gpukernels.report.pages.charts import Chart, axis, backend_style, chart, label, series_style
from gpukernels.report.pages.render import Link, render
from gpukernels.report.portability import own_results
from gpukernels.report.portability.analysis import Analysis, analyse
from gpukernels.report.portability.complexity import Complexity
from gpukernels.report.portability.metrics import Scores
from gpukernels.report.portability.output import COMPLEXITY_COLUMNS, complexity_cells
from gpukernels.report.portability.rows import to_frame

_SHARE_AXIS = {"tickformat": ".0%", "rangemode": "tozero"}
_LEGEND_BELOW = {"y": -0.2, "yanchor": "top"}


def site_page(snapshots: Sequence[Snapshot], menu: Sequence[Link]) -> str:
    # Variants are tracked at different sizes, which a mean over sizes would hold against them.
    return portability_page(analyse(to_frame(own_results.read(snapshots)), "all"), "lines", menu)


def portability_page(analysis: Analysis, measure: str, menu: Sequence[Link] = ()) -> str:
    """`measure` is the field of Complexity that the navcharts show."""
    sections = [
        _section(s.title, s.application, s.architectural, analysis.complexity_in(s), measure)
        for s in analysis.studies
    ]
    overall = analysis.overall
    return render(
        "portability.html",
        "Portability",
        menu,
        overall=overall and _section("", overall, None, analysis.complexity, measure),
        sections=sections,
        complexity_columns=COMPLEXITY_COLUMNS,
        complexity={name: complexity_cells(found) for name, found in analysis.complexity.items()},
        left_out=analysis.left_out,
    )


def _section(
    title: str,
    scores: Scores,
    architectural: Scores | None,
    complexity: Mapping[str, Complexity],
    measure: str,
) -> dict[str, Any]:
    styles = {
        name: _style(index, name) for index, name in enumerate(sorted(scores.portability.index))
    }
    known = {name.casefold(): getattr(found, measure) or 0 for name, found in complexity.items()}
    sizes = {name: known[name.casefold()] for name in styles if name.casefold() in known}
    return {
        "title": title,
        "application": scores,
        "architectural": architectural,
        "cascade": _cascade(scores, styles),
        "navchart": _navchart(scores, styles, sizes, measure) if sizes else None,
    }


def _style(index: int, name: str) -> dict[str, Any]:
    backend = name.removeprefix(own_results.paradigm_of(""))
    style = backend_style(backend) if backend != name and " " not in name else series_style(index)
    return {**style, "name": label(name), "legendgroup": label(name), "cliponaxis": False}


def _cascade(scores: Scores, styles: Mapping[str, dict[str, Any]]) -> Chart:
    """Each application's platforms from its best to its worst, and its portability beside them."""
    traces = []
    for name, shares in scores.efficiency.iterrows():
        ranked, style = shares.fillna(0).sort_values(ascending=False).round(4), styles[name]
        line = {"x": list(range(1, len(ranked) + 1)), "y": ranked.tolist(), "mode": "lines+markers"}
        hover = {"text": [*map(label, ranked.index)], "hovertemplate": "%{y:.1%} on %{text}"}
        bar = {"type": "bar", "x": [label(name)], "y": [round(scores.portability[name], 4)]}
        beside = {"xaxis": "x2", "showlegend": False, "hovertemplate": "%{y:.1%}"}
        named = {key: style[key] for key in ("name", "legendgroup")}
        hatch = "" if style["line"]["dash"] == "solid" else "/"
        fill = {"color": style["marker"]["color"], "pattern": {"shape": hatch}}
        traces.append({**line, **hover, **style})
        traces.append({**bar, **beside, **named, "marker": fill})
    platforms = len(scores.efficiency.columns)
    return chart(
        traces,
        height=340 + 10 * len(styles),
        xaxis=axis(
            "platforms, best first", domain=[0, 0.62], dtick=1, range=[0.7, platforms + 0.3]
        ),
        xaxis2=axis("portability", domain=[0.68, 1], showticklabels=False, type="category"),
        yaxis=axis("application efficiency", **_SHARE_AXIS),
        legend=_LEGEND_BELOW,
    )


def _navchart(
    scores: Scores, styles: Mapping[str, dict[str, Any]], sizes: Mapping[str, float], measure: str
) -> Chart:
    traces = [
        {
            "x": [size],
            "y": [round(scores.portability[name], 4)],
            "mode": "markers",
            **styles[name],
            "marker": {**styles[name]["marker"], "size": 13},
        }
        for name, size in sizes.items()
    ]
    return chart(
        traces,
        height=340 + 10 * len(styles),
        xaxis=axis("source lines" if measure == "lines" else measure, rangemode="tozero"),
        yaxis=axis("portability", **_SHARE_AXIS),
        legend=_LEGEND_BELOW,
        showlegend=True,
    )
