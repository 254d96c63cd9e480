from gpukernels.backends.base import DeviceInfo
from gpukernels.suites.families.compute import fma
from gpukernels.suites.families.compute.arithmetic import ARITHMETIC
from gpukernels.suites.families.compute.formats import FORMATS
from gpukernels.suites.families.compute.matrix import amd, nvidia
from tests.compile.variants import Variant

_MATRIX_FORMATS = [each for name, each in FORMATS.items() if name not in ("fp32", "int32")]
# Each chip with the formats in which its instruction differs from those of the chips before it.
_NVIDIA = {
    "sm_75": "fp16 int8 int4",
    "sm_89": "fp64 tf32 fp16 bf16 fp8 int8 int4",
    "sm_90a": "fp64 tf32 fp16 bf16 fp8 int8",
    "sm_100a": "tf32 fp16 bf16 fp8 fp6 fp4 int8",
    "sm_120a": "fp6 fp4",
}
_AMD = ("gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201")


def _vector(target, name):
    backend = "cuda" if target.startswith("sm_") else "hip"
    info = DeviceInfo(backend, 0, "", "discrete", "", 1, 1, 1, 1, (), arch=target)
    shape = fma.Shape(128, 1, chains=2, steps=2)
    return Variant("fma", fma.defines_of(info, ARITHMETIC[name], shape), (target,))


def _plans():
    for target, names in _NVIDIA.items():
        capability = int(target[3:].rstrip("a"))
        for name in names.split():
            yield target, nvidia.plan(capability, FORMATS[name], sparse=False)
            if name != "fp64" and capability != 100:
                yield target, nvidia.plan(capability, FORMATS[name], sparse=True)
    for target in _AMD:
        yield from ((target, amd.plan(target, inputs)) for inputs in _MATRIX_FORMATS)


PLANS = [(target, plan) for target, plan in _plans() if plan]

VARIANTS = [
    Variant("clock", {"MAX_SM_IDS": 1024}),
    *(_vector("sm_89", name) for name in ARITHMETIC),
    *(_vector("gfx942", name) for name in ARITHMETIC if name != "bf16"),
    *(_vector(target, "int8") for target in ("gfx900", "gfx1100")),
    *(
        Variant(plan.source, {**plan.defines, "GROUP_SIZE": plan.group_size}, (target,))
        for target, plan in PLANS
    ),
]
