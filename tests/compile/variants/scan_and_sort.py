from tests.compile.variants import Variant

VARIANTS = [
    Variant("scan", {"ITEMS": 8, "TOTALS_SCANNED": 0}),
    Variant("sort", {"GROUP_SIZE": 256, "ITEMS": 8}),
]
