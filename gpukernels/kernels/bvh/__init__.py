"""Casting rays at a triangle mesh."""

from gpukernels.kernels.bvh.api import BVH, Hits

__all__ = ["BVH", "Hits"]
