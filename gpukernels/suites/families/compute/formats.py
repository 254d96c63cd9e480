"""The number formats whose arithmetic is measured, and how they lie in memory."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from gpukernels.backends.base import Array
from gpukernels.measure.units import TFLOPS, TOPS, Unit


@dataclass(frozen=True)
class Format:
    """`largest` bounds the whole numbers that are drawn for exact products."""

    name: str
    bits: int
    dtype: Any
    largest: int

    @property
    def integer(self) -> bool:
        return self.name.startswith("int")

    @property
    def unit(self) -> Unit:
        return TOPS if self.integer else TFLOPS

    def pack(self, values: Array) -> Array:
        """The values' bytes, row by row. Of two in a byte, the first has the lower bits."""
        codes = np.ascontiguousarray(values, self.dtype).view(np.uint8)
        return pack_nibbles(codes) if self.bits == 4 else codes


def pack_nibbles(codes: Array) -> Array:
    return codes[..., 0::2] & 15 | codes[..., 1::2] << 4


# fp6 takes a byte, as it does in NVIDIA's registers.
FORMATS = {
    each.name: each
    for each in [
        Format("fp64", 64, np.float64, 2**26),
        Format("fp32", 32, np.float32, 2**24),
        Format("tf32", 32, np.float32, 2**11),
        Format("fp16", 16, np.float16, 2**11),
        Format("bf16", 16, ml_dtypes.bfloat16, 2**11),
        Format("fp8", 8, ml_dtypes.float8_e4m3fn, 448),
        Format("fp6", 8, ml_dtypes.float6_e3m2fn, 28),
        Format("fp4", 4, ml_dtypes.float4_e2m1fn, 6),
        Format("int32", 32, np.int32, 2**31 - 1),
        Format("int8", 8, np.int8, 127),
        Format("int4", 4, ml_dtypes.int4, 7),
    ]
}
