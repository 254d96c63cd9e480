"""Results as CSV."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(frame: "pandas.DataFrame") -> str:
    return frame.map(_cell).to_csv(index=False, lineterminator="\n")


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value)
    # The apostrophe keeps a spreadsheet from running text as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def from_cell(text: str) -> str:
    """Without the apostrophe that `to_csv` puts before a formula."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text
