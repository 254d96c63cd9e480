from ._harness import track

NATIVE_GPU = ["cuda", "hip"]
NATIVE = ["cuda", "hip", "cpu"]
MATRIX_UNITS = ["cuda", "hip", "vulkan", "cpu"]


class Vector:
    track_fp32 = track("compute.vector.fp32", "TFLOPS", version=1)
    track_fp64 = track("compute.vector.fp64", "TFLOPS", version=1)
    track_fp16 = track("compute.vector.fp16", "TFLOPS", version=1)
    track_bf16 = track(
        "compute.vector.bf16", "TFLOPS", version=1, backends=["cuda", "opencl", "cpu"]
    )
    track_int32 = track("compute.vector.int32", "TOPS", version=1)
    track_int8 = track("compute.vector.int8", "TOPS", version=1)
    track_fp8 = track("compute.vector.fp8", "TFLOPS", version=1)
    track_fp6 = track("compute.vector.fp6", "TFLOPS", version=1)
    track_fp4 = track("compute.vector.fp4", "TFLOPS", version=1)
    track_int4 = track("compute.vector.int4", "TOPS", version=1)


class Core:
    track_fp32 = track("compute.core.fp32", "TFLOPS", version=1, backends=["cpu"])
    track_fp64 = track("compute.core.fp64", "TFLOPS", version=1, backends=["cpu"])


class Matrix:
    track_fp64 = track("compute.matrix.fp64", "TFLOPS", version=1, backends=NATIVE_GPU)
    track_tf32 = track("compute.matrix.tf32", "TFLOPS", version=1, backends=NATIVE_GPU)
    track_fp16 = track("compute.matrix.fp16", "TFLOPS", version=1, backends=MATRIX_UNITS)
    track_bf16 = track("compute.matrix.bf16", "TFLOPS", version=1, backends=MATRIX_UNITS)
    track_fp8 = track("compute.matrix.fp8", "TFLOPS", version=1, backends=NATIVE_GPU)
    track_fp6 = track("compute.matrix.fp6", "TFLOPS", version=1, backends=["cuda"])
    track_fp4 = track("compute.matrix.fp4", "TFLOPS", version=1, backends=["cuda"])
    track_int8 = track("compute.matrix.int8", "TOPS", version=1, backends=MATRIX_UNITS)
    track_int4 = track("compute.matrix.int4", "TOPS", version=1, backends=NATIVE_GPU)


class Sparse:
    track_tf32 = track("compute.sparse.tf32", "TFLOPS", version=1, backends=["cuda"])
    track_fp16 = track("compute.sparse.fp16", "TFLOPS", version=1, backends=["cuda"])
    track_bf16 = track("compute.sparse.bf16", "TFLOPS", version=1, backends=["cuda"])
    track_fp8 = track("compute.sparse.fp8", "TFLOPS", version=1, backends=["cuda"])
    track_fp6 = track("compute.sparse.fp6", "TFLOPS", version=1, backends=["cuda"])
    track_fp4 = track("compute.sparse.fp4", "TFLOPS", version=1, backends=["cuda"])
    track_int8 = track("compute.sparse.int8", "TOPS", version=1, backends=["cuda"])
    track_int4 = track("compute.sparse.int4", "TOPS", version=1, backends=["cuda"])


class Chains:
    track_latency_fp32 = track(
        "compute.chains.latency.fp32",
        "cycles",
        version=1,
        backends=["cuda", "cpu"],
        less_is_better=True,
    )
    track_latency_fp64 = track(
        "compute.chains.latency.fp64",
        "cycles",
        version=1,
        backends=["cuda", "cpu"],
        less_is_better=True,
    )
    track_independent = track("compute.chains.independent", "TFLOPS", version=1, backends=NATIVE)
    track_mixed = track("compute.chains.mixed", "TOPS", version=1, backends=NATIVE)
