"""Ray tracing."""

from gpukernels.suites.families.rays import pipeline

CASES = pipeline.CASES
