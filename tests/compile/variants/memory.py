from tests.compile.variants import Variant

VARIANTS = [Variant("stream", {"ITEMS": 2, "PASSES": 1})]
