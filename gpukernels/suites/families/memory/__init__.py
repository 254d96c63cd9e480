"""The device's own memory, and its shared memory."""

from gpukernels.suites.families.memory import chase, shared, stream

CASES = [*stream.CASES, *chase.CASES, *shared.CASES]
