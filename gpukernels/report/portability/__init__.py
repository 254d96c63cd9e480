"""Performance portability and code complexity, of our results and of other programs."""
