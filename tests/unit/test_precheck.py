from dataclasses import replace

from gpukernels.measure.runner import measure, refusal
from gpukernels.measure.settings import Settings
from gpukernels.suites.registry import find_case
from tests.support import open_or_skip


def test_a_faulty_precheck_is_the_cases_error_and_never_a_skip():
    backend = open_or_skip("cpu")
    case = replace(find_case("compute.vector.fp32"), precheck=lambda info: 1 / 0)
    assert refusal(case, backend.info, "cpu") is None
    result = measure(case, backend, "cpu", Settings())
    assert result.status == "error" and "ZeroDivisionError" in result.reason
