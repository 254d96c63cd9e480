import numpy as np
import pytest

from gpukernels.backends.transfers import Copy, HostMemory, transfers_of
from gpukernels.errors import Unsupported

DATA = np.random.default_rng(0).integers(256, size=100_000, dtype=np.uint8)


@pytest.fixture(params=["pinned", "pageable"])
def host_memory(request, gpu_api):
    if request.param == "pinned":
        return transfers_of(gpu_api).pinned
    if gpu_api.dialect == "vulkan":
        pytest.skip("Vulkan has no pageable copies")
    return lambda nbytes: HostMemory(np.empty(nbytes, np.uint8))


def test_copies_keep_their_order_and_offsets(gpu_api, host_memory):
    transfers, buffer = transfers_of(gpu_api), gpu_api.allocate(DATA.nbytes)
    source, target = host_memory(DATA.nbytes), host_memory(DATA.nbytes)
    source.array[:], target.array[:] = DATA, 0
    up = transfers.upload(Copy(source, buffer, 5000, host_at=100, device_at=300))
    down = transfers.download(Copy(target, buffer, 4000, host_at=8, device_at=400))
    gpu_api.time([up, down])
    assert np.array_equal(target.array[8:4008], DATA[200:4200])
    assert not target.array[:8].any() and not target.array[4008:].any()


def test_an_exchange_sees_earlier_steps_and_is_seen_by_later_ones(gpu_api, host_memory):
    transfers, size = transfers_of(gpu_api), DATA.nbytes
    first, second = gpu_api.allocate(size), gpu_api.allocate(size)
    hosts = [host_memory(size) for _ in range(4)]
    hosts[0].array[:], hosts[1].array[:] = DATA, DATA[::-1]
    exchange = transfers.exchange(Copy(hosts[1], second, size), Copy(hosts[2], first, size))
    before = transfers.upload(Copy(hosts[0], first, size))
    gpu_api.time([before, exchange, transfers.download(Copy(hosts[3], second, size))])
    assert np.array_equal(hosts[2].array, DATA)
    assert np.array_equal(hosts[3].array, DATA[::-1])


@pytest.mark.parametrize("place", [{"host_at": 1}, {"device_at": 9}, {"host_at": -1}])
def test_a_copy_past_either_end_is_refused(gpu_api, place):
    with pytest.raises(ValueError, match="do not fit"):
        Copy(HostMemory(DATA[:8]), gpu_api.allocate(16), 8, **place)


def test_vulkan_refuses_pageable_memory(vulkan):
    with pytest.raises(Unsupported, match="pinned"):
        transfers_of(vulkan).upload(Copy(HostMemory(DATA), vulkan.allocate(8), 8))
