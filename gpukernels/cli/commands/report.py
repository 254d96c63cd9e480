from pathlib import Path
from typing import Annotated

import typer

from gpukernels.cli.options import HtmlFile
from gpukernels.cli.output import check_outputs, write_output
from gpukernels.errors import UsageError


def command(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="Files from `run --json` or `probe --json`."),
    ],
    page: HtmlFile,
) -> None:
    """Write the device page for saved runs, as one file that needs nothing else."""
    from gpukernels.history.snapshots import of_runs, read_run
    from gpukernels.report.pages.device import device_page

    assert page is not None
    check_outputs(page, inputs=runs)
    snapshots = of_runs(map(read_run, runs))
    if not snapshots:
        raise UsageError("these runs hold no results")
    write_output(page, device_page(snapshots))
