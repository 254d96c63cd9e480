"""Peak rate of multiply-adds: portable/fma.c and its formats, on vectors of LANES."""

from typing import Any

from llvmlite import ir

from gpukernels_src.prelude.cpu import I32, I64, POINTER, SCALARS, KernelBuilder


def fma_chains(k: KernelBuilder) -> None:
    real, lanes = SCALARS[k.defines["REAL"]], k.defines["LANES"]
    vector = ir.VectorType(real, lanes)
    start, end, forward, back, threads, rounds = k.arguments(POINTER, POINTER, real, real, I32, I32)
    a, b = k.splat(forward, lanes), k.splat(back, lanes)
    places = [
        k.add(k.mul(I64(row), k.zext(threads, I64)), k.group)
        for row in range(2 * k.defines["CHAINS"])
    ]
    state = [k.variable(k.read(start, vector, place)) for place in places]
    xs, ys = state[0::2], state[1::2]
    with k.loop(I32(0), rounds):
        for moved, others, factor in [(xs, ys, a), (ys, xs, b)] * k.defines["STEPS"]:
            for chain, (slot, other) in enumerate(zip(moved, others, strict=True)):
                own = k.load(slot)
                operands = (own, a, b) if "UNCOUPLED" in k.defines else (k.load(other), factor, own)
                k.store(_multiply_add(k, chain, *operands), slot)
    for place, slot in zip(places, state, strict=True):
        k.write(end, place, k.load(slot))


def _multiply_add(k: KernelBuilder, chain: int, u: Any, v: Any, w: Any) -> Any:
    defines, lanes = k.defines, u.type.count
    if "MANTISSA_BITS" in defines:
        return k.add(w, _dot_of_floats(k, u, v))
    if "FORMAT_INT8" in defines or "FORMAT_INT4" in defines:
        return k.add(w, _dot_of_integers(k, u, v, 8 if "FORMAT_INT8" in defines else 4))
    if "FORMAT_INT32" in defines or ("FORMAT_MIXED" in defines and chain % 2):
        return k.add(k.mul(u, v), w)
    floats = u.type
    if "FORMAT_FP16" in defines:
        floats = ir.VectorType(ir.HalfType(), 2 * lanes)
    elif "FORMAT_MIXED" in defines:
        floats = ir.VectorType(ir.FloatType(), lanes)
    # fmuladd is an FMA where the chip has one, and never a library call.
    fused = k.intrinsic("fmuladd", floats, *(k.bitcast(each, floats) for each in (u, v, w)))
    return k.bitcast(fused, u.type)


def _dot_of_integers(k: KernelBuilder, u: Any, v: Any, bits: int) -> Any:
    words, total = u.type, u.type(0)
    for shift in range(0, 32, bits):
        parts = (k.ashr(k.shl(each, words(shift)), words(32 - bits)) for each in (u, v))
        total = k.add(total, k.mul(*parts))
    return k.shl(total, words(8 - bits))


def _dot_of_floats(k: KernelBuilder, u: Any, v: Any) -> Any:
    exponent, mantissa = k.defines["EXPONENT_BITS"], k.defines["MANTISSA_BITS"]
    words, floats = u.type, ir.VectorType(ir.FloatType(), u.type.count)

    def decoded(word: Any, shift: int) -> Any:
        code = k.lshr(word, words(shift))
        magnitude = k.shl(k.and_(code, words(2 ** (exponent + mantissa) - 1)), words(23 - mantissa))
        normal = k.bitcast(k.or_(magnitude, words(0x40000000)), floats)
        subnormal = k.intrinsic("fmuladd", floats, normal, floats(2.0), floats(-4.0))
        value = k.select(k.fcmp_ordered("<", normal, subnormal), normal, subnormal)
        sign = k.and_(k.shl(code, words(31 - exponent - mantissa)), words(-(2**31)))
        return k.bitcast(k.or_(k.bitcast(value, words), sign), floats)

    total = origin = floats(3.0 * 2 ** (24 - mantissa))
    for shift in range(0, 32, k.defines["STRIDE"]):
        factor = k.fmul(decoded(v, shift), floats(0.5**2 ** (exponent - 1)))
        total = k.intrinsic("fmuladd", floats, decoded(u, shift), factor, total)
    return k.sub(k.bitcast(total, words), k.bitcast(origin, words))
