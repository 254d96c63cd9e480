"""Molecular dynamics with the Lennard-Jones potential."""

from gpukernels.kernels.lennard_jones.dynamics import LennardJones

__all__ = ["LennardJones"]
