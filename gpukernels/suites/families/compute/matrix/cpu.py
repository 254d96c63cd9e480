"""A CPU's tile instructions (AMX), and its dot products of narrow numbers."""

from collections.abc import Collection

from gpukernels.backends.cpu.isa import Isa
from gpukernels.suites.families.compute.cores import GROUPS_PER_THREAD
from gpukernels.suites.families.compute.formats import Format
from gpukernels.suites.families.compute.matrix.product import Plan

AMX_INSTRUCTIONS = {"bf16": "tdpbf16ps", "fp16": "tdpfp16ps", "int8": "tdpbssd"}
# (instruction set, format) -> the feature that it needs, the instruction, its class of register.
DOTS = {
    ("avx512", "bf16"): ("avx512bf16", "vdpbf16ps $3, $2, $0", "v"),
    ("avx512", "int8"): ("avx512vnni", "vpdpbusd $3, $2, $0", "v"),
    ("avx2", "int8"): ("avxvnni", "{vex} vpdpbusd $3, $2, $0", "x"),
    ("neon", "bf16"): ("bf16", "bfdot $0.4s, $2.8h, $3.8h", "w"),
    ("neon", "int8"): ("dotprod", "sdot $0.4s, $2.16b, $3.16b", "w"),
}
_REPEATS = 1024


def _plan(entry: str, inputs: Format, shape: tuple[int, int, int], **defines: int | str) -> Plan:
    instruction = next(word for word in str(defines["INSTRUCTION"]).split() if word.isalnum())
    return Plan(
        "peak/product",
        instruction,
        inputs,
        False,
        *shape,
        repeats=_REPEATS,
        team_size=1,
        teams=1,
        groups_per_unit=GROUPS_PER_THREAD // 2,
        own_defines={**defines, "SHARE_GROUPS": 1},
        unsigned_a=instruction == "vpdpbusd",
        entry=entry,
    )


def amx(features: Collection[str], inputs: Format) -> Plan | None:
    if inputs.name not in AMX_INSTRUCTIONS or f"amx-{inputs.name}" not in features:
        return None
    shape = (32, 32, 512 // inputs.bits)
    return _plan("amx", inputs, shape, INSTRUCTION=AMX_INSTRUCTIONS[inputs.name])


def dot(features: Collection[str], isa: Isa, inputs: Format) -> Plan | None:
    feature, instruction, register = DOTS.get((isa.name, inputs.name), ("", "", ""))
    if feature not in features:
        return None
    lanes, (down, across) = isa.bits // 32, (4, 4) if isa.registers == 32 else (3, 3)
    shape = (down, across * lanes, 32 // inputs.bits)
    defines = {"LANES": lanes, "DOWN": down, "ACROSS": across}
    return _plan("dot", inputs, shape, INSTRUCTION=instruction, REGISTER=register, **defines)
