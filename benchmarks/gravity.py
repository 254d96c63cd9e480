from ._harness import GPU_APIS, track


class Batch:
    track_fp32 = track("gravity.batch.fp32", "Gface-points/s", version=1, backends=GPU_APIS)
    track_fp64 = track("gravity.batch.fp64", "Gface-points/s", version=1, backends=GPU_APIS)


class Point:
    track_fp32 = track(
        "gravity.point.fp32.3m", "ms", version=1, backends=GPU_APIS, less_is_better=True
    )
