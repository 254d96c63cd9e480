"""A small kernel for timing compilers: portable/nonce.c."""

from gpukernels_src.prelude.cpu import I32, POINTER, KernelBuilder


def scramble(k: KernelBuilder) -> None:
    (out,) = k.arguments(POINTER)
    word = k.add(k.trunc(k.group, I32), I32(1))
    for _ in range(k.defines["STEPS"]):
        word = k.mul(k.xor(word, k.lshr(word, I32(13))), I32(k.defines["NONCE"]))
    k.write(out, k.group, word)
