"""`asv publish` with our pages. The site needs no network, and outlives a failed publish."""

import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.publish import Publish
from asv.console import log
from asv.graph import Graph

from gpukernels.asv_plugin.feed import write_feed
from gpukernels.asv_plugin.patching import wrap
from gpukernels.asv_plugin.site_scripts import local_scripts
from gpukernels.errors import Unsupported
from gpukernels.history.checkout import Checkout
from gpukernels.history.incidents import incidents_of
from gpukernels.history.published import Published

_REMOTE_FILE = re.compile(
    r'(src|href)="https://[^"]*/([^"/]+)" integrity="[^"]*" crossorigin="\w*"'
)
_IS_THROUGHPUT = "$.asv.main_json.benchmarks[row.name].less_is_better === false"
_COMMIT_CELL = "if (commit_a) {\n                    if ($.asv.main_json.show_commit_url"
_FIRST_TAB = '<li id="nav-li-" '
# asv's pages take a rise as bad. A regression's factor becomes "times worse", so that it sorts.
_SCRIPT_EDITS = [
    ("summarylist.js", "if (change > 5)", f"if (({_IS_THROUGHPUT} ? -change : change) > 5)"),
    ("summarylist.js", "if (change < -5)", f"if (({_IS_THROUGHPUT} ? -change : change) < -5)"),
    (
        "regressions.js",
        "= new_value / old_value;",
        "= Math.max(new_value / old_value, old_value / new_value);",
    ),
    (
        "regressions.js",
        "= last_value / best_value;",
        "= Math.max(last_value / best_value, best_value / last_value);",
    ),
    ("regressions.js", ">Factor<", ">Times worse<"),
    # drivers.py gives a jump its fifth entry.
    (
        "regressions.js",
        _COMMIT_CELL,
        f"if (revs[4]) commit_td.append($('<span/>').text(revs[4])); else {_COMMIT_CELL}",
    ),
    # The list needs no row for a backend that a machine lacks, and 3209 reads better than 3.21e+3.
    (
        "summarylist.js",
        "$.each(data, function(row_idx, row) {",
        "$.each(data.filter(row => row.last_value !== null), function(row_idx, row) {",
    ),
    ("asv.js", "x.toPrecision(3) + ' ' + unit", "Number(x.toPrecision(4)) + ' ' + unit"),
    # This tooltip would read a device's name as HTML.
    (
        "graphdisplay.js",
        "details.push(key + ': ' + val);",
        "details.push($('<i>').text(key + ': ' + val).html());",
    ),
    ("index.html", _FIRST_TAB, f'<li><a href="overview.html"><b>Overview</b></a></li>{_FIRST_TAB}'),
]


def install() -> None:
    wrap(Publish, "run", _publish)


def _publish(stock: Callable[..., None], conf: Any, **options: Any) -> None:
    try:
        scripts = local_scripts()
    except Unsupported as error:
        raise util.UserError(str(error)) from error
    site = Path(conf.html_dir).resolve()
    site.mkdir(parents=True, exist_ok=True)
    if not (site / "index.json").exists() and {p.name for p in site.iterdir()} - {"README.md"}:
        raise util.UserError(f"{site} holds files that are not a site, and would be replaced")
    with tempfile.TemporaryDirectory(dir=site.parent, prefix=".html-") as scratch:
        draft = Path(scratch, "new")
        conf.html_dir = str(draft)
        stock(conf=conf, **options)
        _use_local_scripts(draft, scripts)
        for name, old, new in _SCRIPT_EDITS:
            script = draft / name
            script.write_text(script.read_text("utf-8").replace(old, new), "utf-8")
        _add_our_pages(draft, conf)
        if (site / "README.md").exists():
            shutil.copy(site / "README.md", draft)
        site.rename(Path(scratch, "old"))
        draft.rename(site)
    conf.html_dir = str(site)


def _add_our_pages(site: Path, conf: Any) -> None:
    # Imported here, since every asv command loads this plugin.
    from gpukernels.report.pages.site import write_pages

    log.info("Writing the overview, device and portability pages")
    branches = [branch or "HEAD" for branch in conf.branches]
    checkout = Checkout(Path(conf.repo), Path(conf.results_dir), branches)
    published = Published(site, Graph.get_file_path)
    incidents = incidents_of(published.regressions(), checkout.commits)
    write_pages(site, checkout, published, incidents)
    write_feed(site, conf.project, incidents)


def _use_local_scripts(site: Path, scripts: list[Path]) -> None:
    (site / "vendor").mkdir()
    for script in scripts:
        shutil.copy(script, site / "vendor")
    page = site / "index.html"
    page.write_text(_REMOTE_FILE.sub(r'\1="vendor/\2"', page.read_text("utf-8")), "utf-8")
