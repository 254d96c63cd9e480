from ._harness import GPU_APIS, track

PAGEABLE_APIS = ["cuda", "hip", "opencl"]


class Pinned:
    track_upload = track("transfer.upload.pinned", "GB/s", version=1, backends=GPU_APIS)
    track_download = track("transfer.download.pinned", "GB/s", version=1, backends=GPU_APIS)
    track_both = track("transfer.both.pinned", "GB/s", version=1, backends=GPU_APIS)


class Pageable:
    track_upload = track("transfer.upload.pageable", "GB/s", version=1, backends=PAGEABLE_APIS)
    track_download = track("transfer.download.pageable", "GB/s", version=1, backends=PAGEABLE_APIS)


class Peer:
    track_peer = track("transfer.peer", "GB/s", version=1, backends=["cuda", "hip"])
