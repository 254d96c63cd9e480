"""The best matrix instruction of each NVIDIA chip, for each format."""

from gpukernels.suites.families.compute.formats import Format
from gpukernels.suites.families.compute.matrix.product import Plan, sum_format

_PTX_TYPES = {
    **{"fp64": "f64", "fp32": "f32", "tf32": "tf32", "fp16": "f16", "bf16": "bf16"},
    **{"fp8": "e4m3", "fp6": "e3m2", "fp4": "e2m1", "int32": "s32", "int8": "s8", "int4": "s4"},
}
_FIRST_CAPABILITY = {
    **dict.fromkeys(["fp16", "int8", "int4"], 75),
    **dict.fromkeys(["fp64", "tf32", "bf16"], 80),
    **{"fp8": 89, "fp6": 120, "fp4": 120},
}
_WGMMA_MODIFIERS = {
    **dict.fromkeys(["fp16", "bf16"], ", 1, 1, 0"),
    **dict.fromkeys(["tf32", "fp8"], ", 1, 1"),
    "int8": "",
}
# Format -> tcgen05's kind of instruction, and its code for the format.
_TCGEN05_KINDS = {
    **{"fp16": ("f16", 0), "bf16": ("f16", 1), "tf32": ("tf32", 2), "int8": ("i8", 1)},
    **{"fp8": ("f8f6f4", 0), "fp6": ("f8f6f4", 4), "fp4": ("mxf4.block_scale.scale_vec::2X", 1)},
}
_TCGEN05_CHIPS = (100, 103, 110)


def plan(capability: int, inputs: Format, sparse: bool) -> Plan | None:
    if capability == 90 and inputs.name in _WGMMA_MODIFIERS:
        return wgmma(inputs, sparse)
    in_tensor_memory = capability in _TCGEN05_CHIPS and inputs.name in _TCGEN05_KINDS
    if in_tensor_memory and not sparse and (capability, inputs.name) != (103, "int8"):
        return tcgen05(inputs)
    if capability < max(_FIRST_CAPABILITY[inputs.name], 80 if sparse else 0):
        return None
    return mma(capability, inputs, sparse)


def _shared_defines(instruction: str, inputs: Format) -> dict[str, int | str]:
    register = {"fp64": "d", "fp32": "f", "int32": "r"}[sum_format(inputs).name]
    return {"INSTRUCTION": f'"{instruction}"', "SUM_REGISTER": f'"+{register}"'}


def _types(inputs: Format) -> str:
    return ".".join(_PTX_TYPES[each.name] for each in (sum_format(inputs), inputs, inputs))


def wgmma(inputs: Format, sparse: bool) -> Plan:
    k, depth = (512 if sparse else 256) // inputs.bits, 8
    instruction = f"wgmma.mma_async{'.sp' * sparse}.sync.aligned.m64n256k{k}.{_types(inputs)}"
    defines: dict[str, int | str] = {
        **_shared_defines(instruction, inputs),
        "MODIFIERS": f'"{_WGMMA_MODIFIERS[inputs.name]}"',
        "DEPTH": depth,
        "DYNAMIC_SHARED_BYTES": 256 * depth * k * inputs.bits // 8,
    }
    return Plan(
        "peak/wgmma",
        instruction,
        inputs,
        sparse,
        m=64,
        n=256,
        k=depth * k,
        repeats=8,
        team_size=128,
        teams=2,
        groups_per_unit=1,
        own_defines=defines,
    )


def tcgen05(inputs: Format) -> Plan:
    m, n, k, depth = 128, 256, 256 // inputs.bits, 16
    (kind, code), scaled = _TCGEN05_KINDS[inputs.name], inputs.name == "fp4"
    instruction = f"tcgen05.mma.cta_group::1.kind::{kind}"
    # The scaled form names its scales' format, E8M0, and the others that of their sums.
    formats = 1 << 23 if scaled else (2 if inputs.integer else 1) << 4
    defines = _shared_defines(instruction, inputs) | {
        "OPERATION": formats | code << 7 | code << 10 | n // 8 << 17 | m // 16 << 24,
        "BLOCK_SCALED": int(scaled),
        "SIX_BITS": int(inputs.name == "fp6"),
        "DEPTH": depth,
        "DYNAMIC_SHARED_BYTES": (m + n) * depth * 32 + 16,
    }
    return Plan(
        "peak/tcgen05",
        instruction,
        inputs,
        sparse=False,
        m=m,
        n=n,
        k=depth * k,
        repeats=32,
        team_size=128,
        teams=1,
        groups_per_unit=1,
        own_defines=defines,
    )


def mma(capability: int, inputs: Format, sparse: bool) -> Plan:
    """Turing's tiles are smaller, and so are those of fp64 before Hopper."""
    m, row_bits, depth, down, across = 16, 256, 2, 2, 4
    if capability < 80:
        m, row_bits = 8 if inputs.integer else 16, 128
    elif inputs.bits == 64 and capability < 90:
        m = 8
    k = row_bits * (1 + sparse) // inputs.bits
    lane_bits = 32 * max(inputs.bits, 32)
    # Only the block-scaled form packs fp4 two to a byte, and so runs it at the full rate.
    scaled = inputs.name == "fp4"
    kind = {"fp6": ".kind::f8f6f4", "fp4": ".kind::mxf4.block_scale.scale_vec::2X"}
    instruction = (
        f"mma{'.sp::ordered_metadata' * sparse}.sync.aligned.m{m}n8k{k}.row.col"
        f"{kind.get(inputs.name, '')}.{_types(inputs)}.{_PTX_TYPES[sum_format(inputs).name]}"
        f"{'.ue8m0' * scaled}"
    )
    defines = _shared_defines(instruction, inputs) | {
        **{"M": m, "N": 8, "DEPTH": depth, "DOWN": down, "ACROSS": across},
        "A_WORDS": m * row_bits // lane_bits,
        "B_WORDS": 8 * k * inputs.bits // lane_bits,
        "BLOCK_SCALED": int(scaled),
    }
    return Plan(
        "peak/warp",
        instruction,
        inputs,
        sparse,
        m=down * m,
        n=across * 8,
        k=depth * k,
        # A round's checksum stalls the warp, so rounds are as long as exact sums allow.
        repeats={"fp64": 1024, "fp8": 32}.get(inputs.name, 128),
        team_size=32,
        teams=8,
        groups_per_unit=1,
        own_defines=defines,
        emulated=inputs.name == "int4" and capability >= 90,
    )
