"""Every case, and selecting among them."""

import pkgutil
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module

from gpukernels.errors import UsageError
from gpukernels.measure.case import Case, Tier
from gpukernels.suites import families


@cache
def family_cases(family: str) -> dict[str, Case]:
    """The CASES of the module in `families` that is named after the first word of their ids."""
    return {case.id: case for case in import_module(f"{families.__name__}.{family}").CASES}


def family_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(families.__path__)]


def all_cases() -> list[Case]:
    return [case for family in family_names() for case in family_cases(family).values()]


def find_case(case_id: str) -> Case | None:
    """Imports one family only, since asv starts a process for each case."""
    family = case_id.partition(".")[0]
    return family_cases(family).get(case_id) if family in family_names() else None


def matching(selection: Sequence[str], ids: Sequence[str], kind: str = "case") -> list[str]:
    """The ids that any pattern names: exactly, as a dotted prefix, or as a glob."""
    chosen: set[str] = set()
    for written in selection:
        pattern = written.lower().removesuffix(".")
        found = [i for i in ids if fnmatchcase(i, pattern) or fnmatchcase(i, f"{pattern}.*")]
        if not found:
            raise UsageError.unknown(kind, written, _with_prefixes(ids))
        chosen.update(found)
    return [i for i in ids if i in chosen]


def _with_prefixes(ids: Iterable[str]) -> set[str]:
    return {i.rsplit(".", cut)[0] for i in ids for cut in range(i.count(".") + 1)}


def select(selection: Sequence[str], default: Tier = Tier.TRACKED) -> list[Case]:
    """The cases that `selection` names, or with none those of the `default` tier."""
    cases = {case.id: case for case in all_cases()}
    if not selection:
        return [case for case in cases.values() if case.tier <= default]
    return [cases[case_id] for case_id in matching(selection, list(cases))]
