"""Bandwidth of one core's caches: portable/reread.c as a single group, a cache line at a time."""

from functools import reduce

from llvmlite import ir

from gpukernels_src.prelude.cpu import I32, I64, POINTER, KernelBuilder

_LINE = ir.VectorType(I32, 16)


def reread(k: KernelBuilder) -> None:
    data, totals, tiles, first, passes = k.arguments(POINTER, POINTER, I32, I32, I32)
    lines, width = k.defines["TILE"] // 4, k.defines["SUMS"]
    sums, tile = [k.variable(_LINE(0)) for _ in range(width)], k.variable(first)
    with k.loop(I32(0), passes):
        start = k.at(data, _LINE, k.mul(k.zext(k.load(tile), I64), I64(lines)))
        with k.loop(I64(0), I64(lines // width)) as row:
            for column, total in enumerate(sums):
                line = k.read(start, _LINE, k.add(k.mul(row, I64(width)), I64(column)))
                k.store(k.add(k.load(total), line), total)
        following = k.add(k.load(tile), I32(1))
        k.store(k.select(k.icmp_unsigned("==", following, tiles), I32(0), following), tile)
    total = k.intrinsic("vector.reduce.add", I32, reduce(k.add, map(k.load, sums)))
    k.write(totals, I64(0), k.add(k.read(totals, I32, I64(0)), total))
