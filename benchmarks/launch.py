from ._harness import GPU_APIS, track


class Launch:
    track_round_trip = track("launch.round_trip", "us", 1, GPU_APIS, less_is_better=True)
    track_batched = track("launch.batched", "us", 1, GPU_APIS, less_is_better=True)
