"""What a user may choose about a measurement."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """`quick` shortens sampling. `profile` launches once, checked but with no figure worth keeping.

    `trials` and `warmups` fix the number of submissions, which otherwise adapts.
    """

    quick: bool = False
    profile: bool = False
    trials: int | None = None
    warmups: int | None = None
