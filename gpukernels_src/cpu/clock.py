"""A chain of dependent integer adds, one per cycle on every core in use today.

Work: ADDS adds per round. The addend is a register, because some cores fold constants away.
"""

import platform

from llvmlite import ir

from gpukernels_src.prelude.cpu import I64, POINTER, KernelBuilder


def add_chain(k: KernelBuilder) -> None:
    totals, rounds, addend = k.arguments(POINTER, I64, I64)
    arm = platform.machine() in ("aarch64", "arm64")
    chain = "\n".join(["add $0, $0, $2" if arm else "add $2, $0"] * k.defines["ADDS"])
    total = k.variable(I64(0))
    with k.loop(I64(0), rounds):
        signature = ir.FunctionType(I64, [I64, I64])
        added = k.asm(signature, chain, "=&r,0,r,~{flags}", [k.load(total), addend], True)
        k.store(added, total)
    k.write(totals, k.group, k.load(total))
