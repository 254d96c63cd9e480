"""What a user may choose about a measurement."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """`quick` shortens sampling. `profile` launches once, checked but with no figure worth keeping.

    `trials` and `warmups` fix the number of submissions, which otherwise adapts.
    """

    # A folder of shaders for the compile stages, in place of the frozen ones.
    corpus: Path | None = None
    quick: bool = False
    profile: bool = False
    trials: int | None = None
    warmups: int | None = None
