from tests.compile.variants import Variant

FLOAT, DOUBLE = {"REAL": "float", "REAL_BYTES": 4}, {"REAL": "double", "REAL_BYTES": 8}
WALK = {"STEPS": 4, "TURNS": 2, "MAX_ROUNDS": 0}

VARIANTS = [
    Variant("bvh/build", FLOAT),
    Variant("bvh/build", DOUBLE, targets=("sm_90a",)),
    Variant("bvh/beam", {**FLOAT, "ANY_HIT": 0}),
    Variant("bvh/beam", {**DOUBLE, "ANY_HIT": 1}, targets=("sm_90a",)),
    Variant("bvh/walk", {**FLOAT, **WALK, "ANY_HIT": 0, "CHUNK": 1024, "AFTER_BEAMS": 0}),
    Variant(
        "bvh/walk",
        {**DOUBLE, **WALK, "ANY_HIT": 1, "CHUNK": 0, "AFTER_BEAMS": 1},
        targets=("sm_90a",),
    ),
    Variant("rays/emit", {"TILE": 8, "STRIP": 5}, targets=("sm_90a",)),
    Variant("rays/audit", targets=("sm_90a",)),
]
