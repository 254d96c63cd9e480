from tests.compile.variants import Variant

SHARED_READ = {"LOADS": 32, "WINDOW": 512, "ROW": 8}

VARIANTS = [
    Variant("stream", {"ITEMS": 2, "PASSES": 1}),
    Variant("reread", {"TEAM": 64, "TILE": 256, "SLOTS": 64, "SUMS": 1}),
    Variant("chase", {"BATCH": 1, "STEPS": 32, "SHARED_WORDS": 256}),
    *(Variant("shared_read", {**SHARED_READ, "LANES": lanes}) for lanes in (1, 4)),
    Variant("count"),
]
