"""Device code, shipped as data: a prelude per dialect, portable kernels and native ones."""
