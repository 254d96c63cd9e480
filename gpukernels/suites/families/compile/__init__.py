"""Shader compilers: single stages over a corpus, and the whole way to a runnable kernel."""

from gpukernels.suites.families.compile import kernel, stages

CASES = [*stages.CASES, *kernel.CASES]
