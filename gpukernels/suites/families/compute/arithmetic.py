"""What the chains of fma.c start from in each format, and how their ends are verified."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from gpukernels.backends.base import Array
from gpukernels.kernels.reals import FP32, FP64, Real, real_of
from gpukernels.measure.checks import expect_close, expect_equal
from gpukernels.suites.families.compute.formats import FORMATS, Format

ENDS = "ends of the chains"


@dataclass(frozen=True)
class Run:
    """A finished launch. States are [chain][x or y][word], and `steps` is per round.

    `again(start, factors, rounds)` launches the same binary once more and returns its ends.
    """

    start: Array
    factors: Array
    ends: Array
    steps: int
    rounds: int
    again: Callable[[Array, Array, int], Array]


class Arithmetic(ABC):
    """`numbers` is how many products a word holds. `unit` is the format of the hardware in use."""

    word: Any = np.uint32
    c_type = "uint"
    numbers = 1

    def __init__(self, name: str, unit: str | None = None) -> None:
        self.name, self.unit = name, unit or name

    @property
    def defines(self) -> dict[str, int | str]:
        return {f"FORMAT_{self.name.upper()}": 1}

    @abstractmethod
    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """The starting state, and the two factors."""

    @abstractmethod
    def verify(self, run: Run) -> None: ...


def _advanced(state: Array, factors: Array, steps: int) -> Array:
    """The closed form of x += a y, y += b x, in the type of the factors."""
    a, b = factors
    forward, back = (np.array(rows, factors.dtype) for rows in ([[1, a], [0, 1]], [[1, 0], [b, 1]]))
    power = np.linalg.matrix_power(back @ forward, steps)
    return power[:, :1] * state[:, :1] + power[:, 1:] * state[:, 1:]


class Rotation(Arithmetic):
    """Random reals on an ellipse, against the closed form."""

    def __init__(self, real: Real) -> None:
        super().__init__(real.name)
        self.real, self.word, self.c_type = real, real.scalar, real.c_type

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array]:
        factors = (random.uniform(0.4, 0.8, 2) * (1, -1)).astype(self.word)
        return random.random(shape, self.word) + self.word(0.5), factors

    def verify(self, run: Run) -> None:
        steps = run.rounds * run.steps
        # The kernel's rounding errors walk at random; the closed form's add up. Orbits stay
        # within a radius of 4, and one step too few moves a point by about 1.
        bound = 4 * (8 * math.sqrt(steps) * self.real.epsilon + 2 * steps * FP64.epsilon)
        expect_close(ENDS, run.ends, _advanced(run.start, run.factors.astype(float), steps), bound)


class Uncoupled(Arithmetic):
    """Whole numbers in x = a x - 1, exactly. With a = 1 they count steps; with -1 they swing.

    The timed launch counts, unless it is too long for the format. A short one does the other.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.dtype = FORMATS[name].dtype
        self._exact_up_to = 2 ** min(int(ml_dtypes.finfo(self.dtype).nmant) + 1, 24)
        if FORMATS[name].bits == 16:
            self.numbers = 2
        else:
            self.word, self.c_type = self.dtype, real_of(self.dtype).c_type
        self._timed_factor = -1 if self.numbers == 2 else 1

    @property
    def defines(self) -> dict[str, int | str]:
        return {**super().defines, "UNCOUPLED": 1}

    def _factors(self, a: int) -> Array:
        return np.repeat([a, -1], self.numbers).astype(self.dtype).view(self.word)

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array]:
        values = random.integers(self._exact_up_to, size=(*shape[:-1], shape[-1] * self.numbers))
        return values.astype(self.dtype).view(self.word), self._factors(self._timed_factor)

    def verify(self, run: Run) -> None:
        start = run.start.view(self.dtype).astype(float)

        def expect(ends: Array, a: int, rounds: int) -> None:
            # There is an even number of steps, so a swing ends where it began.
            expected = start - (a == 1) * rounds * run.steps
            expect_equal(ENDS, ends.view(self.dtype).astype(float), expected)

        expect(run.ends, self._timed_factor, run.rounds)
        a, rounds = -self._timed_factor, max(256 // run.steps, 1)
        expect(run.again(run.start, self._factors(a), rounds), a, rounds)


class Wrapping(Arithmetic):
    """Random 32-bit integers, against the closed form modulo 2^32."""

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array]:
        factors = random.integers(2**32, size=2, dtype=np.uint32) | 1
        return random.integers(2**32, size=shape, dtype=np.uint32), factors

    def verify(self, run: Run) -> None:
        expect_equal(ENDS, run.ends, _advanced(run.start, run.factors, run.rounds * run.steps))


class Mixed(Arithmetic):
    """Even chains rotate floats; odd chains wrap integers, with the bits of the same factors."""

    _floats, _integers = Rotation(FP32), Wrapping("int32")

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array]:
        start, factors = (each.view(np.uint32) for each in self._floats.draw(random, shape))
        return start, factors | 1

    def verify(self, run: Run) -> None:
        for first, part in enumerate([self._floats, self._integers]):
            start, ends = (each[first::2].view(part.word) for each in (run.start, run.ends))
            factors = run.factors.view(part.word)
            part.verify(Run(start, factors, ends, run.steps, run.rounds, run.again))


class PackedDot(Arithmetic):
    """Random words, each taking the dot product of the other's packed numbers with a factor's.

    This has no closed form, but it can be undone: the host follows the first rounds step by step,
    and the kernel, with x and y swapped and the factors negated, must get back there from the end.
    """

    _FOLLOWED_ROUNDS = 2

    def __init__(self, number_format: Format, unit: str) -> None:
        super().__init__(number_format.name, unit)
        self.format, self.numbers = number_format, 32 // number_format.bits

    @property
    def defines(self) -> dict[str, int | str]:
        if self.format.integer:
            return super().defines
        layout = ml_dtypes.finfo(self.format.dtype)
        bits = {"EXPONENT_BITS": int(layout.nexp), "MANTISSA_BITS": int(layout.nmant)}
        return {**bits, "STRIDE": self.format.bits}

    def _unpacked(self, words: Array) -> Array:
        bits = self.format.bits
        used = 6 if self.name == "fp6" else bits
        codes = (words[..., None] >> np.arange(0, 32, bits) & 2**used - 1).astype(np.uint8)
        values = codes.view(self.format.dtype).astype(float)
        # The kernel reads fp8's NaN as the number that would be in its place.
        return np.where(np.isnan(values), np.copysign(480, values), values)

    def _packed(self, values: Array) -> Array:
        return self.format.pack(values).view(np.uint32).reshape(-1)

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array]:
        # Small factors keep a sum of floats exact, and none is 0, so that every product counts.
        largest, size = self.format.largest if self.format.integer else 3, (2, self.numbers)
        factors = random.integers(1, largest + 1, size) * random.choice([-1, 1], size)
        return random.integers(2**32, size=shape, dtype=np.uint32), self._packed(factors)

    def _followed(self, run: Run, rounds: int) -> Array:
        if self.format.integer:
            scale = 2.0 ** (8 - self.format.bits)
        else:
            scale = 1 / float(ml_dtypes.finfo(self.format.dtype).smallest_subnormal)
        # What each byte of a word adds to the sum, for each factor and each place in the word.
        places = np.arange(0, 32, 8, dtype=np.uint32)
        bytes_alone = self._unpacked(np.arange(256, dtype=np.uint32) << places[:, None])
        shares = (bytes_alone @ (scale * self._unpacked(run.factors)).T).astype(np.int64)
        shares = shares.astype(np.uint32)
        state = run.start.copy()
        for moved in [0, 1] * rounds * run.steps:
            other = state[:, 1 - moved]
            state[:, moved] += sum(shares[i, other >> 8 * i & 255, moved] for i in range(4))
        return state

    def verify(self, run: Run) -> None:
        early = min(self._FOLLOWED_ROUNDS, run.rounds)
        expected = self._followed(run, early)
        expect_equal(ENDS, run.again(run.start, run.factors, early), expected)
        undoing = self._packed(-self._unpacked(run.factors)[::-1])
        undone = run.again(run.ends[:, ::-1], undoing, run.rounds - early)[:, ::-1]
        expect_equal(f"{ENDS}, run backwards", undone, expected)


ARITHMETIC = {
    each.name: each
    for each in [
        *(Rotation(FP32), Rotation(FP64), Uncoupled("fp16"), Uncoupled("bf16"), Wrapping("int32")),
        *(PackedDot(FORMATS[name], "int8") for name in ("int8", "int4")),
        *(PackedDot(FORMATS[name], "fp32") for name in ("fp8", "fp6", "fp4")),
        Mixed("mixed"),
    ]
}
