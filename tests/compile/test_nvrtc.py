import pytest

from gpukernels.backends import sources
from tests.compile.variants import all_variants
from tests.support import absent

JOBS = [
    pytest.param(variant, target, id=f"{variant.source}-{target}")
    for variant in all_variants()
    for target in variant.targets
    if target.startswith("sm_")
]


@pytest.mark.parametrize(("variant", "target"), JOBS)
def test_nvrtc_builds_machine_code(variant, target):
    try:
        from cuda.bindings import nvrtc

        nvrtc.nvrtcVersion()
    except (ImportError, RuntimeError, OSError):
        absent("nvrtc", "no NVRTC; install the extra nvrtc")
    text = sources.program_text(variant.source, "cuda", {"GROUP_SIZE": 128, **variant.defines})
    _, program = nvrtc.nvrtcCreateProgram(text.encode(), b"kernel.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, 2, [b"-std=c++17", f"-arch={target}".encode()])
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
    assert nvrtc.nvrtcGetCUBINSize(program)[1] > 0


def test_every_source_has_a_variant():
    files = {*sources.ROOT.glob("portable/**/*.c"), *sources.ROOT.glob("cuda/**/*.cu")}
    names = {"/".join(path.relative_to(sources.ROOT).with_suffix("").parts[1:]) for path in files}
    assert names == {variant.source for variant in all_variants()}
