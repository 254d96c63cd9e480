import json

from gpukernels.cli.options import AsJson, Selection
from gpukernels.cli.output import show


def command(selection: Selection = None, as_json: AsJson = False) -> None:
    """List case ids, units and descriptions."""
    from rich.table import Table
    from rich.text import Text

    from gpukernels.measure.case import Tier
    from gpukernels.suites.registry import select

    rows = [
        {
            "id": case.id,
            "unit": case.unit.name,
            "higher_is_better": case.unit.higher_is_better,
            "tier": case.tier.name.lower(),
            "backends": case.backends,
            "version": case.version,
            "description": case.description,
        }
        for case in select(selection or [], Tier.SWEEP)
    ]
    if as_json:
        print(json.dumps(rows, indent=1))
        return
    columns = ("id", "unit", "tier", "description")
    table = Table(*columns, box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(*(Text(str(row[column])) for column in columns))
    show(table)
