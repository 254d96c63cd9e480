"""The best matrix instruction of each AMD chip, for each format."""

import ml_dtypes

from gpukernels.suites.families.compute.formats import Format
from gpukernels.suites.families.compute.matrix.product import Plan

# Format -> the builtin's name, its k, and an operand as a vector: the type and width.
_CDNA1 = {
    "fp16": ("mfma_f32_16x16x16f16", 16, "_Float16", 4),
    "bf16": ("mfma_f32_16x16x8bf16", 8, "short", 2),
    "int8": ("mfma_i32_16x16x16i8", 16, "int", 1),
}
_CDNA2 = _CDNA1 | {
    "fp64": ("mfma_f64_16x16x4f64", 4, "double", 1),
    "bf16": ("mfma_f32_16x16x16bf16_1k", 16, "short", 4),
}
_CDNA3 = _CDNA2 | {
    "tf32": ("mfma_f32_16x16x8_xf32", 8, "float", 2),
    "fp8": ("mfma_f32_16x16x32_fp8_fp8", 32, "long", 1),
    "int8": ("mfma_i32_16x16x32_i8", 32, "long", 1),
}
_RDNA3 = {
    "fp16": ("wmma_f32_16x16x16_f16_w32", 16, "_Float16", 16),
    "bf16": ("wmma_f32_16x16x16_bf16_w32", 16, "short", 16),
    "int8": ("wmma_i32_16x16x16_iu8_w32", 16, "int", 4),
    "int4": ("wmma_i32_16x16x16_iu4_w32", 16, "int", 2),
}
_RDNA4 = {
    "fp16": ("wmma_f32_16x16x16_f16_w32_gfx12", 16, "_Float16", 8),
    "bf16": ("wmma_f32_16x16x16_bf16_w32_gfx12", 16, "short", 8),
    "fp8": ("wmma_f32_16x16x16_fp8_fp8_w32_gfx12", 16, "int", 2),
    "int8": ("wmma_i32_16x16x16_iu8_w32_gfx12", 16, "int", 2),
    "int4": ("wmma_i32_16x16x32_iu4_w32_gfx12", 32, "int", 2),
}
_FAMILIES = {
    "gfx908": _CDNA1,
    "gfx90a": _CDNA2,
    "gfx94": _CDNA3,
    "gfx95": {name: row for name, row in _CDNA3.items() if name != "tf32"},
    "gfx11": _RDNA3,
    "gfx120": _RDNA4,
}
_TILE, _DEPTH, _DOWN, _ACROSS = 16, 2, 2, 2


def plan(arch: str, inputs: Format) -> Plan | None:
    family = next((rows for prefix, rows in _FAMILIES.items() if arch.startswith(prefix)), {})
    if inputs.name not in family:
        return None
    name, k, piece, width = family[inputs.name]
    team_size = 64 if name.startswith("mfma") else 32
    if family is _CDNA3 and inputs.name == "fp8":
        # This chip's fp8 has another bias, and one zero.
        inputs = Format("fp8", 8, ml_dtypes.float8_e4m3fnuz, 240)
    return Plan(
        "peak/warp",
        name,
        inputs,
        sparse=False,
        m=_DOWN * _TILE,
        n=_ACROSS * _TILE,
        k=_DEPTH * k,
        repeats=64,
        team_size=team_size,
        teams=4,
        groups_per_unit=4,
        own_defines={
            **{"M": _TILE, "N": _TILE, "K": k, "DEPTH": _DEPTH, "DOWN": _DOWN, "ACROSS": _ACROSS},
            **{"INSTRUCTION": f"__builtin_amdgcn_{name}", "PIECE": piece, "WIDTH": width},
            "TEAM_SIZE": team_size,
            "INTEGER": int(inputs.integer),
            "INTERLEAVED_ROWS": int(family is _RDNA3 or inputs.name == "fp64"),
        },
    )
