"""asv benchmarks. They come from the working tree; the library comes from each commit."""
