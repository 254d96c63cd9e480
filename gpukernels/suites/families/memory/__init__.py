"""The device's own memory."""

from gpukernels.suites.families.memory import stream

CASES = stream.CASES
