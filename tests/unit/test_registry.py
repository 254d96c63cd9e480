import pytest
from asv_runner.discovery import disc_benchmarks

from gpukernels.errors import UsageError
from gpukernels.measure.case import Tier
from gpukernels.suites.registry import all_cases, find_case, matching
from tests.support import ROOT

IDS = ["memory.read", "memory.read.far", "memory.reader", "compute.fp32"]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (["memory.read"], IDS[:2]),
        (["Memory"], IDS[:3]),
        (["*.fp32", "memory.reader"], IDS[2:]),
    ],
)
def test_selection_by_id_prefix_or_glob(selection, expected):
    assert matching(selection, IDS) == expected


@pytest.mark.parametrize("selection", ["read", "mem", ""])
def test_a_substring_selects_nothing(selection):
    with pytest.raises(UsageError, match="nearest"):
        matching([selection], IDS)


def test_each_case_is_found_by_its_id():
    assert all(find_case(case.id) is case and case.id.islower() for case in all_cases())


def test_benchmarks_and_the_registry_agree():
    declared = {
        b.pretty_name: (b.unit, b.version, not b.less_is_better, tuple(b._params[0]))
        for b in disc_benchmarks(str(ROOT / "benchmarks"))
        if b.type == "track"
    }
    assert declared == {
        case.id: (case.unit.name, str(case.version), case.unit.higher_is_better, case.backends)
        for case in all_cases()
        if case.tier <= Tier.TRACKED
    }
