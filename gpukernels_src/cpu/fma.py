"""Peak rate of fused multiply-adds: portable/fma.c on vectors of LANES."""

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
            for slot, other in zip(moved, others, strict=True):
                # fmuladd is an FMA where the chip has one, and never a library call.
                k.store(k.intrinsic("fmuladd", vector, k.load(other), factor, k.load(slot)), slot)
    for place, slot in zip(places, state, strict=True):
        k.write(end, place, k.load(slot))
