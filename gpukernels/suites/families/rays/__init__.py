"""Ray tracing."""

from gpukernels.suites.families.rays import builds, tracing

CASES = [*tracing.CASES, *builds.CASES]
