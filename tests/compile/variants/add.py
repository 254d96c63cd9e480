from tests.compile.variants import Variant

VARIANTS = [
    Variant("add", {"REAL": "float", "ITEMS": 4, "VECTOR": "float4", "LANES": 4}),
    Variant("add", {"REAL": "double", "ITEMS": 4, "VECTOR": "double2", "LANES": 2}, ("sm_90a",)),
]
