"""`asv publish` for a site that needs no network, and that a failed publish leaves standing."""

import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.publish import Publish

from gpukernels.asv_plugin.patching import wrap
from gpukernels.asv_plugin.site_scripts import local_scripts
from gpukernels.errors import Unsupported

_REMOTE_FILE = re.compile(
    r'(src|href)="https://[^"]*/([^"/]+)" integrity="[^"]*" crossorigin="\w*"'
)
_IS_THROUGHPUT = "$.asv.main_json.benchmarks[row.name].less_is_better === false"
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
        if (site / "README.md").exists():
            shutil.copy(site / "README.md", draft)
        site.rename(Path(scratch, "old"))
        draft.rename(site)
    conf.html_dir = str(site)


def _use_local_scripts(site: Path, scripts: list[Path]) -> None:
    (site / "vendor").mkdir()
    for script in scripts:
        shutil.copy(script, site / "vendor")
    page = site / "index.html"
    page.write_text(_REMOTE_FILE.sub(r'\1="vendor/\2"', page.read_text("utf-8")), "utf-8")
