from tests.compile.variants import Variant

LAYOUT = {"GROUP_SIZE": 256, "A_ALONG": 1, "B_ALONG": 0}
FLOATS = {**LAYOUT, "FORMAT": "FORMAT_REAL", "REAL": "float"}
TILES = {
    "TILE": 64,
    "DEPTH": 16,
    "ROW_SLOTS": 1,
    "COLUMN_SLOTS": 1,
    "RUN": 256,
    "SHORT": 0,
}
RING = {"GROUP_SIZE": 384, "PARTS": 2, "SLOTS": 7}

VARIANTS = [
    Variant("matmul/naive", {"REAL": "float"}),
    Variant("matmul/plain", {**FLOATS, **TILES, "REAL4": "float4", "REPAIR": 128}),
    Variant("matmul/align", {**LAYOUT, "FORMAT": "FORMAT_INT8", "REAL": "int"}),
    Variant("matmul/split", {**FLOATS, "PARTS": 2, "BY_LINES": 1}, ("sm_80", "sm_90a")),
    Variant("matmul/ampere", {"GROUP_SIZE": 256, "PARTS": 2}, ("sm_80", "sm_100a")),
    Variant("matmul/hopper", {**RING, "WIDTH": 2, "CLUSTER": 2}, ("sm_90a",)),
]
