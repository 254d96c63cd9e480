"""AMD's compiler needs no GPU. HIPRTC_LIBRARY names it where the loader does not find it."""

import os
from ctypes import CDLL, byref, c_char_p, c_size_t, c_void_p, create_string_buffer

import pytest

from gpukernels.backends import sources
from tests.compile.variants import all_variants
from tests.support import absent


def _jobs():
    """Variants for AMD's chips, and one of each portable source that names none."""
    named = [(v, target) for v in all_variants() for target in v.targets if target[:3] == "gfx"]
    portable = {
        variant.source: (variant, "gfx942")
        for variant in reversed(all_variants())
        if sources.locate(variant.source, "cuda").suffix == ".c"
        and variant.source not in {each.source for each, _ in named}
    }
    return [pytest.param(v, to, id=f"{v.source}-{to}") for v, to in [*named, *portable.values()]]


@pytest.fixture(scope="module")
def hiprtc():
    try:
        return CDLL(os.environ.get("HIPRTC_LIBRARY", "libhiprtc.so"))
    except OSError:
        absent("hiprtc", "no hiprtc; install hip-runtime-amd from conda-forge")


@pytest.mark.parametrize(("variant", "target"), _jobs())
def test_hiprtc_builds_machine_code(hiprtc, variant, target):
    text = sources.program_text(variant.source, "cuda", {"GROUP_SIZE": 128, **variant.defines})
    program, size = c_void_p(), c_size_t()
    hiprtc.hiprtcCreateProgram(byref(program), text.encode(), b"kernel.cu", 0, None, None)
    options = (c_char_p * 2)(b"-std=c++17", f"--offload-arch={target}".encode())
    status = hiprtc.hiprtcCompileProgram(program, 2, options)
    hiprtc.hiprtcGetProgramLogSize(program, byref(size))
    log = create_string_buffer(size.value + 1)
    hiprtc.hiprtcGetProgramLog(program, log)
    assert status == 0, log.value.decode()
    hiprtc.hiprtcGetCodeSize(program, byref(size))
    assert size.value > 0
