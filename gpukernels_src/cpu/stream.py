"""Bandwidth of host memory: portable/stream.c, a cache line at a time, with streaming stores."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from llvmlite import ir

from gpukernels_src.prelude.cpu import I32, I64, POINTER, KernelBuilder

_LANES = 16
_LINE = ir.VectorType(I32, _LANES)


def _each_line(k: KernelBuilder) -> AbstractContextManager[Any]:
    lines = I64(k.defines["ITEMS"] * k.defines["PASSES"] * 4 // _LANES)
    first = k.mul(k.group, lines)
    return k.loop(first, k.add(first, lines))


def _pattern(k: KernelBuilder, line: Any, seed: Any) -> Any:
    first = k.add(k.mul(k.trunc(line, I32), I32(_LANES)), seed)
    word = k.mul(k.add(k.splat(first, _LANES), _LINE(list(range(_LANES)))), _LINE(0x9E3779B1))
    word = k.mul(k.xor(word, k.lshr(word, _LINE(15))), _LINE(0x85EBCA77))
    return k.xor(word, k.lshr(word, _LINE(13)))


def _scaled_sum(k: KernelBuilder, a: Any, b: Any, scale: Any) -> Any:
    return k.add(a, k.mul(k.splat(scale, _LANES), b))


def _store_sum(k: KernelBuilder, sums: Any, words_of: Callable[[Any], Any]) -> None:
    total = k.variable(_LINE(0))
    with _each_line(k) as line:
        k.store(k.add(k.load(total), words_of(line)), total)
    k.write(sums, k.group, k.intrinsic("vector.reduce.add", I32, k.load(total)))


def _store_tile(k: KernelBuilder, out: Any, words_of: Callable[[Any], Any]) -> None:
    with _each_line(k) as line:
        k.write(out, line, words_of(line), streaming=True)


def stream_read(k: KernelBuilder) -> None:
    a, sums = k.arguments(POINTER, POINTER)
    _store_sum(k, sums, lambda line: k.read(a, _LINE, line))


def stream_write(k: KernelBuilder) -> None:
    out, seed = k.arguments(POINTER, I32)
    _store_tile(k, out, lambda line: _pattern(k, line, seed))


def stream_copy(k: KernelBuilder) -> None:
    a, out = k.arguments(POINTER, POINTER)
    _store_tile(k, out, lambda line: k.read(a, _LINE, line))


def stream_triad(k: KernelBuilder) -> None:
    a, b, out, scale = k.arguments(POINTER, POINTER, POINTER, I32)
    _store_tile(k, out, lambda i: _scaled_sum(k, k.read(a, _LINE, i), k.read(b, _LINE, i), scale))


def expect_sums(k: KernelBuilder) -> None:
    sums, a, b, scale = k.arguments(POINTER, I32, I32, I32)
    _store_sum(k, sums, lambda i: _scaled_sum(k, _pattern(k, i, a), _pattern(k, i, b), scale))
