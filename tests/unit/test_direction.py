from asv.commands import compare
from asv.plugins import regressions

from gpukernels import asv_plugin


def test_a_rise_in_latency_is_still_the_regression():
    asv_plugin.setup()
    steps = [(0, 5, 1.0, 1.0, 0.0), (5, 9, 2.0, 2.0, 0.0)]
    assert regressions.detect_regressions(steps, 0.05) == (2.0, 1.0, [(4, 5, 1.0, 2.0)])
    ((_, before),), ((_, after),) = (compare.unroll_result("time_x", [], [t]) for t in (1.0, 2.0))
    assert compare._is_result_better(before, after, None, None, 1.1)
