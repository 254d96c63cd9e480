import numpy as np

from gpukernels.kernels.lennard_jones.atoms import system_defines
from gpukernels.kernels.lennard_jones.system import System
from gpukernels.kernels.reals import FP32, FP64
from tests.compile.variants import Variant

MELT = system_defines(System(1, FP32, "verlet", np.ones(3), 2.5))
CLOUD = system_defines(System(1, FP64, "cells", None, 2.5))
DROPLET = system_defines(System(1, FP32, "all_pairs", None, None))
WALK = {"TRIM": 1, "LIMITED_LOOPS": 0, "BATCH": 4}

VARIANTS = [
    Variant("nbody/all_pairs", {**DROPLET, "ITEMS": 16, "BATCH": 4, "ENERGY": 0}),
    Variant("nbody/state", MELT),
    Variant("nbody/cells", MELT),
    Variant("nbody/build_lists", {**MELT, **WALK, "HELD": 16}),
    Variant("nbody/forces", {**MELT, **WALK, "ENERGY": 0}),
    Variant("nbody/forces", {**CLOUD, **WALK, "ENERGY": 1}, targets=("sm_90a",)),
]
