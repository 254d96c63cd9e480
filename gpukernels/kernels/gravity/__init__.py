"""The gravity of a polyhedron of constant density."""

from gpukernels.kernels.gravity.polyhedron import Field, Polyhedron

__all__ = ["Field", "Polyhedron"]
