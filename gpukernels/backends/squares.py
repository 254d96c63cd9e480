"""Launching two-dimensional work-groups, whose order in a subgroup is the driver's choice."""

from typing import Any

from gpukernels.backends.base import Backend, Buffer, Call, Step


def square_groups(backend: Backend, kernel: Any, groups: int, side: int, output: Buffer) -> Step:
    """A row of `groups` work-groups of `side` x `side` threads, for a kernel of one parameter."""
    if backend.dialect == "cuda":
        return Call(lambda: kernel.function((groups,), (side, side), (output.handle,)))
    if backend.dialect == "opencl":
        sizes = (groups * side, side), (side, side)
        return Call(lambda: kernel.function(kernel.backend.queue, *sizes, output.handle))
    # A Vulkan shader states its own shape.
    return kernel(groups, output)
