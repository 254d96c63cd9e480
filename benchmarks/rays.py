from ._harness import track


class Pipeline:
    track_coherent = track("rays.pipeline.coherent", "GRays/s", version=1, backends=["vulkan"])
