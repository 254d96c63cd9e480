"""Our pages of the site, written beside asv's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from gpukernels.history.checkout import Checkout
from gpukernels.history.drivers import driver_changes
from gpukernels.history.incidents import Incident
from gpukernels.history.published import Published
from gpukernels.history.snapshots import MachineHistory, Snapshot
from gpukernels.report.pages.device import device_page
from gpukernels.report.pages.portability import site_page
from gpukernels.report.pages.render import Link, render, write_assets
from gpukernels.report.pages.scorecard import scorecard
from gpukernels.report.pages.trends import Trend, timeline

_MENU = (
    Link("Overview", "overview.html"),
    Link("Portability", "portability.html"),
    Link("All series", "index.html#/"),
    Link("Regressions", "index.html#/regressions"),
)
_RECENT_INCIDENTS = 20


def write_pages(
    site: Path, checkout: Checkout, published: Published, incidents: Sequence[Incident]
) -> None:
    def write(name: str, page: str) -> None:
        (site / name).write_text(page, encoding="utf-8")

    write_assets(site)
    regressions = [row for incident in incidents for row in incident.regressions]
    machines: dict[str, dict[str, Any]] = {}
    for name in checkout.machines():
        history = MachineHistory(checkout, name)
        snapshot = history.latest()
        # Like asv, the site leaves out a case that is no longer tracked.
        snapshot.results = {
            k: r for k, r in snapshot.results.items() if r.case in published.benchmarks
        }
        addresses = {case: _address(b, name) for case, b in published.benchmarks.items()}
        write(f"device-{name}.html", device_page([snapshot], _MENU, addresses))
        machines[name] = _machine(history, snapshot, published)
        machines[name]["regressions"] = len({r.name for r in regressions if r.machine == name})

    recent = incidents[:_RECENT_INCIDENTS]
    values = {"machines": machines, "incidents": recent, "older": len(incidents) - len(recent)}
    write("overview.html", render("overview.html", "Overview", _MENU, address=_address, **values))
    write("portability.html", site_page([m["snapshot"] for m in machines.values()], _MENU))


def _address(benchmark: str, machine: str) -> str:
    return f"index.html#{quote(benchmark)}?{urlencode({'machine': machine}, quote_via=quote)}"


def _machine(history: MachineHistory, snapshot: Snapshot, published: Published) -> dict[str, Any]:
    card, drivers = scorecard(snapshot), driver_changes(history)
    trends = {}
    for title, row in card.tiles.items():
        trend = Trend.of(history.commits, published.series(history.name, row.case, row.backend))
        if len(trend.values) > 1:
            trends[title] = trend
    return {
        "snapshot": snapshot,
        "card": card,
        "commits": history.commits,
        "trends": trends,
        "drivers": drivers,
        "timeline": timeline(history.commits, trends, drivers) if trends else None,
    }
