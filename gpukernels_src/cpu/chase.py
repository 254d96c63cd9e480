"""Latency of the host's caches and memory: portable/chase.c."""

from typing import Any

from gpukernels_src.prelude.cpu import I32, I64, POINTER, KernelBuilder


def _word(k: KernelBuilder, words: Any, index: Any) -> Any:
    return k.zext(k.read(words, I32, index), I64)


def link_chain(k: KernelBuilder) -> None:
    order, nodes, count = k.arguments(POINTER, POINTER, I32)
    count, batch = k.zext(count, I64), I64(k.defines["BATCH"])
    first = k.mul(k.group, batch)
    stop = k.add(first, batch)
    with k.loop(first, k.select(k.icmp_unsigned("<", stop, count), stop, count)) as step:
        successor = k.read(order, I32, k.urem(k.add(step, I64(1)), count))
        k.write(nodes, _word(k, order, step), successor)


def warm_chain(k: KernelBuilder) -> None:
    order, nodes, sums, count = k.arguments(POINTER, POINTER, POINTER, I32)
    total = k.variable(I32(0))
    with k.loop(I64(0), k.zext(count, I64)) as step:
        k.store(k.add(k.load(total), k.read(nodes, I32, _word(k, order, step))), total)
    k.write(sums, I64(0), k.load(total))


def chase(k: KernelBuilder) -> None:
    nodes, cursor, rounds = k.arguments(POINTER, POINTER, I32)
    node, total = (k.variable(k.read(cursor, I32, I64(slot))) for slot in range(2))
    with k.loop(I32(0), rounds):
        for _ in range(k.defines["STEPS"]):
            k.store(k.read(nodes, I32, k.zext(k.load(node), I64)), node)
            k.store(k.add(k.load(total), k.load(node)), total)
    k.write(cursor, I64(0), k.load(node))
    k.write(cursor, I64(1), k.load(total))
