from ._harness import GPU_APIS, track


class Ours:
    track_fp32_512 = track("matmul.fp32.512", "TFLOPS", 1, GPU_APIS)
    track_fp32_4096 = track("matmul.fp32.4096", "TFLOPS", 1, GPU_APIS)
    track_fp32_8192 = track("matmul.fp32.8192", "TFLOPS", 1, GPU_APIS)
    track_plain = track("matmul.plain.fp32.4096", "TFLOPS", 1, GPU_APIS)
    track_host = track("matmul.host.fp32.4096", "ms", 1, GPU_APIS, less_is_better=True)


class Peers:
    track_cublas = track("matmul.cublas.fp32.8192", "TFLOPS", 1, ["cuda", "hip"])
    track_numpy = track("matmul.numpy.host.fp32.1024", "ms", 1, ["cpu"], less_is_better=True)
