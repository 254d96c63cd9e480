"""Peak arithmetic."""

from gpukernels.suites.families.compute import vector

CASES = vector.CASES
