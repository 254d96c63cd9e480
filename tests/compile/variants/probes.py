from gpukernels.suites.families.probe import branching, costs, rates, texture
from gpukernels.suites.probes.nan import PRECISIONS
from tests.compile.variants import Variant

VARIANTS = [
    *(Variant("probe/rates", rates.defines(number)) for number in rates.NUMBERS.values()),
    *(Variant("probe/nan", PRECISIONS[name].defines) for name in ("fp32", "fp16", "fp64")),
    Variant("probe/costs", costs.DEFINES, ("sm_90a",)),
    Variant("probe/branching", branching.DEFINES),
    Variant("probe/lanes", {"SIDE": 8}),
    Variant("probe/noise"),
    Variant("probe/storage", {"WITH_IMAGES": 1}),
    Variant("probe/texture", texture.DEFINES),
]
