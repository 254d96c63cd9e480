"""out = a + b: portable/add.c, with ITEMS elements to a group."""

from llvmlite import ir

from gpukernels_src.prelude.cpu import I64, POINTER, SCALARS, KernelBuilder


def add(k: KernelBuilder) -> None:
    a, b, out, count = k.arguments(POINTER, POINTER, POINTER, I64)
    real, items = SCALARS[k.defines["REAL"]], k.defines["ITEMS"]
    first = k.mul(k.group, I64(items))
    whole = k.icmp_unsigned("<=", k.add(first, I64(items)), count)
    with k.if_else(whole) as (full_group, last_group):
        with full_group:
            vector = ir.VectorType(real, items)
            k.write(out, k.group, k.fadd(k.read(a, vector, k.group), k.read(b, vector, k.group)))
        with last_group, k.loop(first, count) as i:
            k.write(out, i, k.fadd(k.read(a, real, i), k.read(b, real, i)))
