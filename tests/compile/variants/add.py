from tests.compile.variants import Variant

VARIANTS = [Variant("add", {"REAL": "float", "ITEMS": 4})]
