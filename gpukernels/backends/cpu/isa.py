"""The vector instruction sets that the cpu backend can be confined to."""

from dataclasses import dataclass

from gpukernels.backends.cpu.jit import host_arch, host_features
from gpukernels.errors import UsageError


@dataclass(frozen=True)
class Isa:
    """`needs` and `without` are LLVM's features: those it takes, and those to leave unused."""

    name: str
    bits: int
    registers: int
    fused: bool
    needs: tuple[str, ...]
    without: tuple[str, ...] = ()


# Best first. Every AArch64 chip has NEON, whether or not its system lists the feature.
ISAS = {
    isa.name: isa
    for isa in [
        Isa("avx512", 512, 32, True, ("avx512f",)),
        Isa("avx2", 256, 16, True, ("avx2", "fma"), ("avx512f",)),
        Isa("avx", 256, 16, False, ("avx",), ("avx2", "fma", "fma4")),
        Isa("sse", 128, 16, False, ("sse2",), ("avx",)),
        Isa("neon", 128, 32, True, ()),
    ]
}


def host_isas() -> list[Isa]:
    x86 = [isa for isa in ISAS.values() if isa.needs and set(isa.needs) <= set(host_features())]
    return x86 or [ISAS["neon"]]


def choose_isa(name: str | None) -> Isa:
    """The set of this name, however it is spelled; by default the host's best."""
    usable = host_isas()
    if name is None:
        return usable[0]
    isa = ISAS.get(name.lower().replace("-", "").replace("_", ""))
    if isa is None:
        raise UsageError.unknown("instruction set", name, ISAS)
    if isa not in usable:
        offered = ", ".join(each.name for each in usable)
        raise UsageError(f"this CPU ({host_arch()}) has no {isa.name}; it has {offered}")
    return isa
