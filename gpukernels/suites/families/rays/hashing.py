"""What gpukernels_src/portable/rays/hash.h computes."""

import numpy as np

from gpukernels.backends.base import Array


def churn(words: Array, loops: int) -> Array:
    words = words.astype(np.uint32)
    for _ in range(loops):
        words = (words ^ (words >> 15)) * np.uint32(0x2C1B3C6D) + np.uint32(0x9E3779B9)
    return words


def hashed(words: Array) -> Array:
    return churn(words, 3) >> 8
