"""Peak rate of a CPU's dot-product and tile instructions.

Each round computes REPEATS x A x B afresh and adds its bits to a checksum, as in
cuda/peak/wgmma.cu. A team is one thread. B is stored transposed.
"""

from itertools import product
from typing import Any

from llvmlite import ir

from gpukernels_src.prelude.cpu import I32, I64, POINTER, KernelBuilder

_TILE = 16
_TILE_ROW_BYTES = 4 * _TILE


def _arguments(k: KernelBuilder, sums: int) -> tuple[Any, Any, Any, Any, Any]:
    a, b, _, products, checksums, _, rounds = k.arguments(*[POINTER] * 5, I32, I32)
    return a, b, k.at(products, ir.ArrayType(I32, sums), k.group), checksums, rounds


def dot(k: KernelBuilder) -> None:
    """Shape: DOWN x ACROSS vectors of sums, each lane taking the dot product of two words.

    Work: REPEATS x DOWN x ACROSS instructions per round.
    """
    lanes, down, across = (k.defines[name] for name in ("LANES", "DOWN", "ACROSS"))
    words, instruction = ir.VectorType(I32, lanes), k.defines["INSTRUCTION"]
    registers = "={0},0,{0},{0}".format(k.defines["REGISTER"])
    a, b, own, checksums, rounds = _arguments(k, down * across * lanes)
    lefts = [k.splat(k.read(a, I32, I64(i)), lanes) for i in range(down)]
    rights = [k.read(b, words, I64(j)) for j in range(across)]
    sums, checksum = [k.variable(words(0)) for _ in range(down * across)], k.variable(words(0))
    with k.loop(I32(0), rounds):
        for slot in sums:
            k.store(words(0), slot)
        with k.loop(I32(0), I32(k.defines["REPEATS"])):
            for slot, operands in zip(sums, product(lefts, rights), strict=True):
                k.store(k.assembly(instruction, registers, words, k.load(slot), *operands), slot)
        for slot in sums:
            k.store(k.add(k.load(checksum), k.load(slot)), checksum)
    for place, slot in enumerate(sums):
        k.write(own, I64(place), k.load(slot))
    k.write(checksums, k.group, k.intrinsic("vector.reduce.add", I32, k.load(checksum)))


def amx(k: KernelBuilder) -> None:
    """Shape: tiles 0 to 3 hold 32 x 32 sums, 4 and 5 hold A, and 6 and 7 hold B.

    Work: REPEATS x 4 instructions per round.
    """

    def tiles(instruction: str, *operands: Any) -> None:
        k.assembly(instruction, "r," * len(operands) + "~{memory}", ir.VoidType(), *operands)

    side, words = 2 * _TILE, ir.VectorType(I32, _TILE)
    a, b, own, checksums, rounds = _arguments(k, side * side)
    # Palette 1, then each tile's bytes per row, then its rows.
    shapes = bytes([1]).ljust(16, b"\0") + bytes([_TILE_ROW_BYTES, 0] * 8).ljust(32, b"\0")
    shapes += bytes([_TILE] * 8).ljust(16, b"\0")
    tiles("ldtilecfg ($0)", k.variable(ir.ArrayType(ir.IntType(8), 64)(bytearray(shapes))))
    # A row of a tile of B holds one word of each column. The sums' place is free until they come.
    with k.loop(I32(0), I32(side * _TILE)) as i:
        column, word = k.udiv(i, I32(_TILE)), k.urem(i, I32(_TILE))
        k.write(own, k.add(k.mul(word, I32(side)), column), k.read(b, I32, i))
    for i in range(2):
        left, right = k.at(a, words, I64(_TILE * i)), k.at(own, words, I64(i))
        tiles(f"tileloadd ($0,$1), %tmm{4 + i}", left, I64(_TILE_ROW_BYTES))
        tiles(f"tileloadd ($0,$1), %tmm{6 + i}", right, I64(4 * side))
    corners, checksum = list(enumerate(product(range(2), repeat=2))), k.variable(words(0))
    with k.loop(I32(0), rounds):
        for tile, _ in corners:
            tiles(f"tilezero %tmm{tile}")
        with k.loop(I32(0), I32(k.defines["REPEATS"])):
            for tile, (i, j) in corners:
                tiles(f"{k.defines['INSTRUCTION']} %tmm{6 + j}, %tmm{4 + i}, %tmm{tile}")
        for tile, (i, j) in corners:
            corner = k.at(own, words, I64(side * i + j))
            tiles(f"tilestored %tmm{tile}, ($0,$1)", corner, I64(4 * side))
        with k.loop(I32(0), I32(2 * side)) as i:
            k.store(k.add(k.load(checksum), k.read(own, words, i)), checksum)
    tiles("tilerelease")
    k.write(checksums, k.group, k.intrinsic("vector.reduce.add", I32, k.load(checksum)))
