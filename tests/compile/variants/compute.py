from tests.compile.variants import Variant

VARIANTS = [
    Variant("clock", {"MAX_SM_IDS": 1024}),
    *(
        Variant("fma", {"REAL": real, "VECTOR": real, "CHAINS": 4, "STEPS": 8})
        for real in ("float", "double")
    ),
]
