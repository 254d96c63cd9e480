"""Peak arithmetic."""

from gpukernels.suites.families.compute import chains, vector
from gpukernels.suites.families.compute.matrix import cases as matrix

# The matrix units come last, because the clock takes a moment to recover from them.
CASES = [*vector.CASES, *chains.CASES, *matrix.CASES]
