"""How to compile each source without a device. Each module here lists its VARIANTS."""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module


@dataclass(frozen=True)
class Variant:
    source: str
    defines: dict = field(default_factory=dict)
    targets: tuple = ("sm_75", "sm_90a", "sm_120a")


def all_variants():
    modules = [
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return [variant for module in modules for variant in module.VARIANTS]
