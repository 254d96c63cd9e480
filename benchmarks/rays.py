from ._harness import GPU_APIS, track

VULKAN = ["vulkan"]


class Pipeline:
    track_coherent = track("rays.pipeline.coherent", "GRays/s", version=1, backends=VULKAN)
    track_incoherent = track("rays.pipeline.incoherent", "GRays/s", version=1, backends=VULKAN)
    track_triangles = track(
        "rays.pipeline.intersection.triangles", "GRays/s", version=1, backends=VULKAN
    )
    track_boxes = track("rays.pipeline.intersection.boxes", "GRays/s", version=1, backends=VULKAN)
    track_coherence_100 = track(
        "rays.pipeline.divergence.coherence_100", "GRays/s", version=1, backends=VULKAN
    )
    track_coherence_0 = track(
        "rays.pipeline.divergence.coherence_0", "GRays/s", version=1, backends=VULKAN
    )
    track_anyhit_solid_100 = track(
        "rays.pipeline.anyhit.solid_100", "GRays/s", version=1, backends=VULKAN
    )
    track_anyhit_solid_50 = track(
        "rays.pipeline.anyhit.solid_50", "GRays/s", version=1, backends=VULKAN
    )
    track_anyhit_solid_0 = track(
        "rays.pipeline.anyhit.solid_0", "GRays/s", version=1, backends=VULKAN
    )
    track_payload_bytes_16 = track(
        "rays.pipeline.payload.bytes_16", "GRays/s", version=1, backends=VULKAN
    )
    track_payload_bytes_256 = track(
        "rays.pipeline.payload.bytes_256", "GRays/s", version=1, backends=VULKAN
    )
    track_procedural = track("rays.pipeline.procedural", "GRays/s", version=1, backends=VULKAN)
    track_material_one = track("rays.pipeline.material.one", "GRays/s", version=1, backends=VULKAN)
    track_material_four = track(
        "rays.pipeline.material.four", "GRays/s", version=1, backends=VULKAN
    )
    track_room_bounce = track("rays.pipeline.room.bounce", "GRays/s", version=1, backends=VULKAN)
    track_build = track("rays.pipeline.build", "MTris/s", version=1, backends=VULKAN)
    track_refit = track("rays.pipeline.refit", "MTris/s", version=1, backends=VULKAN)
    track_top_level = track("rays.pipeline.top_level", "MInst/s", version=1, backends=VULKAN)


class Query:
    track_coherent = track("rays.query.coherent", "GRays/s", version=1, backends=VULKAN)
    track_incoherent = track("rays.query.incoherent", "GRays/s", version=1, backends=VULKAN)
    track_triangles = track(
        "rays.query.intersection.triangles", "GRays/s", version=1, backends=VULKAN
    )


class Bvh:
    track_coherent = track("rays.bvh.coherent", "GRays/s", version=1, backends=GPU_APIS)
    track_incoherent = track("rays.bvh.incoherent", "GRays/s", version=1, backends=GPU_APIS)
    track_room_shadow = track("rays.bvh.room.shadow", "GRays/s", version=1, backends=GPU_APIS)
    track_room_bounce = track("rays.bvh.room.bounce", "GRays/s", version=1, backends=GPU_APIS)
    track_build = track("rays.bvh.build", "MTris/s", version=1, backends=GPU_APIS)
