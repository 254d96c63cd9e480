from ._harness import track


class Stream:
    track_read = track("memory.read", "GB/s", version=1)
    track_write = track("memory.write", "GB/s", version=1)
    track_copy = track("memory.copy", "GB/s", version=1)
    track_triad = track("memory.triad", "GB/s", version=1)
