"""Which build of the library is running."""

import re
import subprocess
from importlib import metadata
from pathlib import Path

IMPORT_ROOT = Path(__file__).resolve().parent.parent


def version() -> str:
    try:
        return metadata.version("gpukernels")
    except metadata.PackageNotFoundError:
        return "0+unknown"


def commit() -> str | None:
    """The checkout's commit, marked if it has edits, or the one in a wheel's version."""
    if (IMPORT_ROOT / ".git").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        described = subprocess.run(command, cwd=IMPORT_ROOT, capture_output=True, text=True)
        return described.stdout.strip() or None
    found = re.search(r"\+g([0-9a-f]+)", version())
    return found[1] if found else None
