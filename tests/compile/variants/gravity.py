from tests.compile.variants import Variant

KERNELS = [
    ("many_points", {"ITEMS": 2, "SLICE": 1024}),
    ("few_points", {"ONE_POINT": 0}),
    ("few_points", {"ONE_POINT": 1}),
    ("far_points", {"DEGREE": 14}),
    ("moments", {"ANGLES": 15, "ORDER": 12}),
    ("finish", {"LANES": 128}),
]
VARIANTS = [
    Variant(f"gravity/{name}", {"REAL": real, "REAL_BITS": bits, **defines})
    for name, defines in KERNELS
    for real, bits in (("float", 32), ("double", 64))
]
