from ._harness import track


class Vector:
    track_fp32 = track("compute.vector.fp32", "TFLOPS", version=1)
    track_fp64 = track("compute.vector.fp64", "TFLOPS", version=1)
