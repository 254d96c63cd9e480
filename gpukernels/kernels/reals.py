"""The floating-point types that portable kernels compute in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


@dataclass(frozen=True)
class Real:
    name: str
    c_type: str
    scalar: Any
    features: tuple[str, ...]

    @property
    def nbytes(self) -> int:
        return np.dtype(self.scalar).itemsize

    @property
    def epsilon(self) -> float:
        return float(np.finfo(self.scalar).eps)


FP32 = Real("fp32", "float", np.float32, ())
FP64 = Real("fp64", "double", np.float64, ("fp64",))


def real_of(dtype: DTypeLike) -> Real:
    for real in (FP32, FP64):
        if np.dtype(dtype).type is real.scalar:
            return real
    raise TypeError(f"expected float32 or float64, not {np.dtype(dtype)}")
