"""The gravity of a polyhedron."""

from gpukernels.suites.families.gravity import direct

CASES = direct.CASES
