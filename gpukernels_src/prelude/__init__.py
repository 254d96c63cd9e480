"""The vocabulary that kernels are written in, one file per dialect."""
