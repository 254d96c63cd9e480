import json

import pytest

from gpukernels.backends.cpu import jit
from gpukernels.backends.cpu.isa import host_isas
from gpukernels.errors import UsageError
from gpukernels.measure.runner import measure
from gpukernels.measure.settings import Settings
from gpukernels.suites.registry import find_case
from tests.support import gpukernels, open_or_skip


def result_of(case, backend, **wishes):
    settings = Settings(trials=1, warmups=0, **wishes)
    return measure(find_case(f"compute.{case}"), open_or_skip(backend), "test", settings)


@pytest.mark.parametrize("isa", host_isas(), ids=lambda isa: isa.name)
def test_each_instruction_set_is_right_and_has_its_own_roof(isa):
    result = result_of("vector.fp64", "cpu", isa=isa.name, threads=1)
    assert result.status == "ok", result.reason
    assert f" x {isa.bits // 64} lanes" in result.roof_formula
    assert (result.details["isa"], len(result.details["cpus"])) == (isa.name, 1)


def test_an_unknown_chip_gets_an_inferred_roof(monkeypatch):
    monkeypatch.setattr("gpukernels.measure.roofs._CPU_FMA_UNITS", {})
    result = result_of("core.fp32", "cpu")
    assert result.status == "ok", f"{jit.host_arch()}: {result.reason}"
    assert result.roof_inferred
    assert "inferred" in result.roof_formula


def test_blocks_and_their_threads_are_heeded(gpu_api):
    result = result_of("vector.fp32", gpu_api.info.backend, blocks=3, block_threads=32)
    assert result.status == "ok", result.reason
    assert (result.details["shape"]["groups"], result.details["shape"]["group_size"]) == (3, 32)


@pytest.mark.parametrize(
    ("case", "wishes", "words"),
    [
        ("vector.fp32", {"block_threads": 10**6}, "a block has at most"),
        ("vector.fp32", {"blocks": 10**9}, "are checked"),
        ("matrix.fp16", {"block_threads": 3}, "a multiple of"),
    ],
)
def test_a_launch_that_cannot_be_made_says_why(case, wishes, words):
    result = result_of(case, "vulkan", **wishes)
    assert result.status == "unsupported"
    assert words in result.reason or "cooperative" in result.reason


@pytest.mark.parametrize(
    ("wishes", "backends"),
    [
        ({"threads": 1}, ["cuda"]),
        ({"blocks": 1}, ["cpu"]),
        ({"threads": 0}, ["cpu"]),
        ({"affinity": ()}, ["cpu"]),
        ({"isa": "mmx"}, ["cpu"]),
    ],
)
def test_options_that_cannot_be_heeded_are_refused(wishes, backends):
    with pytest.raises(UsageError):
        Settings(**wishes).check(backends)


def test_the_command_passes_its_options_on():
    cpu = open_or_skip("cpu").cpus[-1]
    options = ["--affinity", cpu, "--trials", 2, "--json", "-"]
    done = gpukernels("run", "compute.vector.fp32", "-k", "cpu", *options)
    (result,) = json.loads(done.stdout)["results"]
    assert (result["details"]["cpus"], len(result["samples"])) == ([cpu], 2)
    assert "1 core x" in done.stderr
