"""Element-wise addition."""

import numpy as np
from numpy.typing import ArrayLike

from gpukernels.backends.base import Array, Backend, Buffer, Step
from gpukernels.kernels.placement import BackendChoice, place
from gpukernels.kernels.reals import Real, real_of


def add(
    a: ArrayLike, b: ArrayLike, *, backend: BackendChoice = None, device: str | None = None
) -> Array:
    """`a + b` for float32 or float64 arrays of one shape and type.

    With no backend or device named the sum stays on the host, which is faster than any link.
    """
    a, b = np.asarray(a), np.asarray(b)
    if a.shape != b.shape:
        raise ValueError(f"the shapes {a.shape} and {b.shape} differ")
    real = real_of(a.dtype)
    if real_of(b.dtype) != real:
        raise TypeError(f"the types {a.dtype} and {b.dtype} differ")
    target = place(backend, device, real.features) if backend or device else None
    if target is None:
        return np.asarray(a + b)
    operands = [target.to_device(side.astype(real.scalar, copy=False)) for side in (a, b)]
    out = target.allocate(a.nbytes)
    target.run([add_step(target, real, a.size, *operands, out)])
    return target.download(out, real.scalar).reshape(a.shape)


def add_step(backend: Backend, real: Real, count: int, *buffers: Buffer) -> Step:
    group_size, items = (1, 64) if backend.dialect == "cpu" else (256, 4)
    kernel = backend.compile("add", "add", group_size, {"REAL": real.c_type, "ITEMS": items})
    return kernel(-(-count // (group_size * items)), *buffers, np.uint64(count))
