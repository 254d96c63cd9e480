"""The CPU kernels, built to machine code for chips that this host need not be."""

import pytest
from llvmlite import binding

from gpukernels.backends.base import DeviceInfo
from gpukernels.backends.cpu import jit
from gpukernels.backends.cpu.isa import ISAS, choose_isa
from gpukernels.suites.families.compute import fma
from gpukernels.suites.families.compute.arithmetic import ARITHMETIC
from gpukernels.suites.families.compute.formats import FORMATS
from gpukernels.suites.families.compute.matrix import cpu

# llvmlite reads inline assembly for the host's architecture only.
ON_ARM = choose_isa(None).name == "neon"
CHIPS = {
    "neon": ("aarch64-unknown-linux-gnu", "neoverse-v2"),
    "avx512": ("x86_64-unknown-linux-gnu", "graniterapids"),
    "avx2": ("x86_64-unknown-linux-gnu", "alderlake"),
}


def assembly(isa, source, entry, defines):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    triple, chip = CHIPS[isa]
    try:
        machine = binding.Target.from_triple(triple).create_target_machine(cpu=chip, opt=3)
    except RuntimeError:
        pytest.skip(f"this llvmlite has no {triple}")
    return machine.emit_assembly(jit.optimised(source, entry, defines, machine))


@pytest.mark.parametrize(
    ("isa", "name", "instruction"),
    [("neon", "fp32", "fmla"), ("neon", "fp16", ".8h"), ("avx512", "fp16", "ph\t%zmm")],
)
def test_chains_take_the_chips_own_fma(isa, name, instruction):
    info = DeviceInfo("cpu", 0, "", "cpu", "", 1, 1, 1, 1, ())
    shape = fma.Shape(1, 1, chains=4, steps=8, lanes=ISAS[isa].bits // 32)
    defines = fma.defines_of(info, ARITHMETIC[name], shape)
    assert assembly(isa, "fma", "fma_chains", defines).count(instruction) >= 64


@pytest.mark.parametrize(("isa", "name"), [key for key in cpu.DOTS if (key[0] == "neon") == ON_ARM])
def test_dot_products_assemble(isa, name):
    plan = cpu.dot([cpu.DOTS[isa, name][0]], ISAS[isa], FORMATS[name])
    text = assembly(isa, plan.source, plan.entry, plan.defines)
    assert text.count(plan.instruction) == plan.defines["DOWN"] * plan.defines["ACROSS"]


@pytest.mark.skipif(ON_ARM, reason="AMX is x86's")
@pytest.mark.parametrize("name", cpu.AMX_INSTRUCTIONS)
def test_amx_assembles(name):
    plan = cpu.amx([f"amx-{name}"], FORMATS[name])
    assert assembly("avx512", plan.source, plan.entry, plan.defines).count(plan.instruction) == 4
