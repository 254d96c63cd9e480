"""A chain of dependent integer adds, one per cycle on every core in use today.

Each group times itself. Layout: times[group][before or after] = (seconds, nanoseconds).
Work: ADDS adds per round. The addend is a register, because some cores fold constants away.
"""

from llvmlite import ir

from gpukernels_src.prelude.cpu import I32, I64, POINTER, KernelBuilder


def add_chain(k: KernelBuilder) -> None:
    times, rounds, addend, clock = k.arguments(POINTER, I64, I64, I32)
    read_clock = ir.Function(k.module, ir.FunctionType(I32, [I32, POINTER]), "clock_gettime")
    chain = "\n".join(["add $0, $0, $2" if k.defines["ARM"] else "add $2, $0"] * k.defines["ADDS"])
    own, total = k.at(times, ir.ArrayType(I64, 4), k.group), k.variable(I64(0))
    k.call(read_clock, [clock, own])
    with k.loop(I64(0), rounds):
        k.store(k.assembly(chain, "=&r,0,r,~{flags}", I64, k.load(total), addend), total)
    k.call(read_clock, [clock, k.at(own, I64, I64(2))])
