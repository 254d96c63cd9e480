"""Source lines, Halstead's measures and code divergence."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, groupby
from pathlib import Path
from statistics import fmean

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from gpukernels.errors import UsageError

_C_FAMILY = "c h cc cpp cxx hh hpp hxx inl cu cuh hip cl slang comp glsl hlsl metal"
LANGUAGES = {
    **{f".{suffix}": "cpp" for suffix in _C_FAMILY.split()},
    **{".py": "python", ".f90": "fortran", ".jl": "julia", ".rs": "rust", ".wgsl": "wgsl"},
}
_SYMBOL = re.compile(r"<<<|>>>|<<=|>>=|\.\.\.|->|::|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|[^\s\\]")
# A pair of brackets is one operator.
_CLOSING = {")", "]", "}", ">>>"}


@dataclass
class Code:
    """Comments, blank lines and spacing are left out."""

    lines: Counter[str] = field(default_factory=Counter)
    operators: Counter[str] = field(default_factory=Counter)
    operands: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, files: Iterable[Path]) -> "Code":
        total = cls()
        for code in map(_read, set(files)):
            total.lines += code.lines
            total.operators += code.operators
            total.operands += code.operands
        return total


@dataclass(frozen=True)
class Complexity:
    lines: int
    volume: float
    difficulty: float
    effort: float
    divergence: float | None


def complexity(sources: Mapping[str, Iterable[Path]]) -> Complexity:
    """Of all the files together, given the files that each platform needs."""
    files = [[path.resolve() for path in paths] for paths in sources.values()]
    code = Code.of(path for paths in files for path in paths)
    length = code.operators.total() + code.operands.total()
    volume = length * math.log2(max(len(code.operators) + len(code.operands), 1))
    difficulty = len(code.operators) / 2 * code.operands.total() / max(len(code.operands), 1)
    distances = [
        1 - (a & b).total() / (a | b).total() if a or b else 0.0
        for a, b in combinations([Code.of(paths).lines for paths in files], 2)
    ]
    divergence = fmean(distances) if distances else None
    return Complexity(code.lines.total(), volume, difficulty, volume * difficulty, divergence)


def _kind(token: tuple[object, str]) -> str:
    kind = token[0]
    if kind in Token.Comment.Preproc or kind in Token.Comment.PreprocFile:
        return "directive"
    if kind in Token.Comment or kind in Token.String.Doc or kind in Token.Text:
        return "space"
    if kind in Token.String:
        return "string"
    if kind in Token.Keyword.Constant or kind in Token.Name or kind in Token.Literal:
        return "operand"
    return "keyword" if kind in Token.Keyword or kind in Token.Operator.Word else "symbols"


def _pieces(lexer: Lexer, text: str) -> Iterator[tuple[str, str]]:
    """Pygments cuts operators and strings into parts, and leaves a directive whole."""
    for kind, tokens in groupby(lexer.get_tokens(text), key=_kind):
        words = [word for _, word in tokens]
        if kind == "directive":
            yield from _pieces(lexer, "".join(words).replace("#", " "))
        elif kind == "symbols":
            yield from (("symbol", symbol) for symbol in _SYMBOL.findall("".join(words)))
        elif kind in ("string", "space"):
            yield kind, "".join(words)
        else:
            yield from ((kind, word) for word in words)


@cache
def _read(path: Path) -> Code:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    language = LANGUAGES.get(path.suffix.lower(), "cpp")
    code, kept = Code(), []
    for kind, word in _pieces(get_lexer_by_name(language, ensurenl=False, stripnl=False), text):
        kept.append("\n" * word.count("\n") if kind == "space" else word)
        if kind in ("operand", "string"):
            code.operands[word] += 1
        elif kind != "space" and word not in _CLOSING:
            code.operators[word] += 1
    code.lines.update(filter(None, "".join(kept).split("\n")))
    return code
