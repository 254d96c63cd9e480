from dataclasses import replace

import numpy as np
import pytest

from gpukernels.suites.families.compute.vector import CASES
from tests.support import edited_launches, edited_source, measured, open_or_skip

VECTOR_CASES = [case.id for case in CASES]
CHAIN_CASES = ["latency.fp32", "latency.int32", "independent", "mixed"]


@pytest.mark.parametrize("case", VECTOR_CASES + [f"compute.chains.{end}" for end in CHAIN_CASES])
def test_chains_are_right(backend, case):
    result = measured(case, backend)
    assert result.status == "ok", result.reason
    assert result.emulated or not case.endswith(("fp8", "fp6", "fp4", "int4"))


@pytest.mark.parametrize("name", ["fp32", "fp16", "int32", "int8"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("left = rounds", "left = 0", id="no work"),
        pytest.param("step < STEPS", "step < STEPS / 2", id="half the work"),
        pytest.param("left != 0", "left > 1", id="one round short"),
        pytest.param("start[2 * c * threads + thread]", "start[thread]", id="wrong index"),
    ],
)
def test_a_sabotaged_kernel_is_invalid(vulkan, name, old, new):
    with edited_source(vulkan, "portable/fma.c", old, new):
        result = measured(f"compute.vector.{name}", vulkan)
    assert (result.status, result.value) == ("invalid", None)
    assert "ends of the chains" in result.reason


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("fp8", "shift < 32; shift += STRIDE", "shift < 24; shift += STRIDE"),
        ("fp6", "min(normal, FMA(normal, 2.0f, -4.0f))", "normal"),
        ("int4", "u << 4 & 0xf0f0f0f0u", "0"),
    ],
)
def test_faulty_unpacking_is_invalid(vulkan, name, old, new):
    with edited_source(vulkan, "portable/peak/formats.h", old, new):
        assert measured(f"compute.vector.{name}", vulkan).status == "invalid"


@pytest.mark.parametrize("case", VECTOR_CASES)
def test_half_the_rounds_are_invalid(case):
    def halved(step):
        return replace(step, arguments=(*step.arguments[:-1], step.arguments[-1] // np.uint32(2)))

    cpu = open_or_skip("cpu")
    cpu = cpu.confined(cpu.cpus[:1])
    with edited_launches(cpu, halved), pytest.MonkeyPatch.context() as patch:
        patch.setattr("gpukernels.measure.sampling.grow", lambda *_: 10)
        assert measured(case, cpu).status == "invalid"
