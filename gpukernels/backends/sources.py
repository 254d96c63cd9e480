"""Finds device code in gpukernels_src and joins it to its dialect's prelude."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import gpukernels_src

Dialect = Literal["cuda", "opencl", "vulkan", "cpu"]
Defines = Mapping[str, int | str]

ROOT = Path(gpukernels_src.__file__).resolve().parent
_NATIVE_SUFFIX = {"cuda": "cu", "opencl": "cl", "vulkan": "slang", "cpu": "py"}
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def locate(name: str, dialect: Dialect) -> Path:
    """The dialect's own file of this name if there is one, or else the portable one."""
    native = ROOT / dialect / f"{name}.{_NATIVE_SUFFIX[dialect]}"
    return native if native.exists() or dialect == "cpu" else ROOT / "portable" / f"{name}.c"


def read(path: Path) -> str:
    """A file with its quoted includes, which are relative to gpukernels_src, written out."""
    return _INCLUDE.sub(lambda found: read(ROOT / found[1]), path.read_text(encoding="utf-8"))


def program_text(name: str, dialect: Dialect, defines: Defines) -> str:
    """Everything that the compiler sees, and so also the key of every cache."""
    prelude = ROOT / "prelude" / ("cpu.py" if dialect == "cpu" else f"{dialect}.h")
    lines = [f"#define {key} {value}" for key, value in sorted(defines.items())]
    return "\n".join([*lines, read(prelude), "#line 1", read(locate(name, dialect))])
