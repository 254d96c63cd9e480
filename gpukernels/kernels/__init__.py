"""Kernels worth calling. Each runs on the best device that can do the job, or in NumPy."""
