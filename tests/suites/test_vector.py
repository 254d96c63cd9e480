import pytest

from tests.support import edited_source, measured


@pytest.mark.parametrize("case", ["compute.vector.fp32", "compute.vector.fp64"])
def test_fma_chains_are_right(backend, case):
    result = measured(case, backend)
    assert result.status == "ok", result.reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("left = rounds", "left = 0", id="no work"),
        pytest.param("step < STEPS", "step < STEPS / 2", id="half the work"),
        pytest.param("left != 0", "left != 1", id="one round short"),
        pytest.param("start[2 * c * threads + thread]", "start[thread]", id="wrong index"),
    ],
)
def test_a_sabotaged_kernel_is_invalid(gpu_api, old, new):
    with edited_source(gpu_api, "portable/fma.c", old, new):
        result = measured("compute.vector.fp32", gpu_api)
    assert (result.status, result.value) == ("invalid", None)
    assert "ends of the chains" in result.reason
