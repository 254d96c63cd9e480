from tests.compile.variants import Variant

VARIANTS = [Variant("nonce", {"NONCE": 12345, "STEPS": 4})]
