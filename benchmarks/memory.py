from ._harness import GPU_APIS, track


class Stream:
    track_read = track("memory.read", "GB/s", version=1)
    track_write = track("memory.write", "GB/s", version=1)
    track_copy = track("memory.copy", "GB/s", version=1)
    track_triad = track("memory.triad", "GB/s", version=1)


class OneThread:
    track_read = track("memory.one_thread.read", "GB/s", version=1, backends=["cpu"])
    track_write = track("memory.one_thread.write", "GB/s", version=1, backends=["cpu"])
    track_copy = track("memory.one_thread.copy", "GB/s", version=1, backends=["cpu"])


class Latency:
    track_latency = track("memory.latency", "ns", version=1, less_is_better=True)


class Shared:
    track_bandwidth = track("memory.shared", "GB/s", version=1, backends=GPU_APIS)
    track_latency = track("memory.shared.latency", "ns", 1, GPU_APIS, less_is_better=True)
