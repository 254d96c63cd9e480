from ._harness import track


class Latency:
    track_curve = track("cache.latency.curve", "ns", version=1, less_is_better=True)
    track_l1 = track("cache.latency.l1", "ns", version=1, less_is_better=True)
    track_l2 = track("cache.latency.l2", "ns", version=1, less_is_better=True)
    track_l3 = track("cache.latency.l3", "ns", 1, ["hip", "cpu"], less_is_better=True)


class Bandwidth:
    track_curve = track("cache.bandwidth.curve", "GB/s", version=1)
    track_l1 = track("cache.bandwidth.l1", "GB/s", version=1)
    track_l2 = track("cache.bandwidth.l2", "GB/s", version=1)
    track_l3 = track("cache.bandwidth.l3", "GB/s", version=1, backends=["hip", "cpu"])
