"""Units of measurement, and the direction in which each is better."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """A rate of `scale` pieces of work a second, or a time per piece in `scale` seconds."""

    name: str
    scale: float
    higher_is_better: bool = True

    def figure(self, work: float, seconds: float, clock_mhz: float | None = None) -> float:
        return (work / seconds if self.higher_is_better else seconds / work) / self.scale


TFLOPS = Unit("TFLOPS", 1e12)
GB_PER_S = Unit("GB/s", 1e9)
GRAYS_PER_S = Unit("GRays/s", 1e9)
MILLISECONDS = Unit("ms", 1e-3, higher_is_better=False)
