from tests.compile.variants import Variant

VARIANTS = [Variant("scan", {"ITEMS": 8, "TOTALS_SCANNED": 0}), Variant("sort", {"ITEMS": 8})]
