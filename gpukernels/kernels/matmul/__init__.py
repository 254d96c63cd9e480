"""Matrix products."""

from gpukernels.kernels.matmul.call import matmul

__all__ = ["matmul"]
