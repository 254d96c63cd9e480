from ._harness import GPU_APIS, track

BESIDES_VULKAN = ["cuda", "hip", "opencl"]


class Pinned:
    track_upload = track("transfer.upload.pinned", "GB/s", version=1, backends=GPU_APIS)
    track_download = track("transfer.download.pinned", "GB/s", version=1, backends=GPU_APIS)
    track_both = track("transfer.both.pinned", "GB/s", version=1, backends=BESIDES_VULKAN)


class Pageable:
    track_upload = track("transfer.upload.pageable", "GB/s", version=1, backends=BESIDES_VULKAN)
    track_download = track("transfer.download.pageable", "GB/s", version=1, backends=BESIDES_VULKAN)


class Peer:
    track_peer = track("transfer.peer", "GB/s", version=1, backends=["cuda", "hip"])
