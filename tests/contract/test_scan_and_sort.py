import numpy as np
import pytest

from gpukernels.kernels.scan import scan_steps
from gpukernels.kernels.sort import sort_steps


def random_words(count, bits):
    return np.random.default_rng(count).integers(2**bits, size=count, dtype=np.uint32)


@pytest.mark.parametrize("count", [0, 1, 2048, 2049, 600_001, 2048 * 2048 + 1])
def test_a_replayed_scan_gives_exclusive_sums(gpu_api, count):
    values = random_words(count, 32)
    sums = gpu_api.allocate(4 * count + 4)
    gpu_api.poison(sums)
    steps = scan_steps(gpu_api, gpu_api.to_device(values), sums, count)
    gpu_api.run([*steps, gpu_api.batch(steps)] if count else steps)
    found = gpu_api.download(sums, np.uint32)
    assert np.array_equal(found[:-1], np.cumsum(values, dtype=np.uint32) - values)
    assert found[-1] == 0xFFFFFFFF


@pytest.mark.parametrize(("count", "bits"), [(0, 8), (1, 32), (2049, 3), (5000, 17), (70_001, 32)])
def test_a_replayed_sort_is_stable(gpu_api, count, bits):
    keys = random_words(count, bits)
    keys[::7] = 2**bits - 1
    sorted_keys, order = gpu_api.allocate(4 * count), gpu_api.allocate(4 * count)
    gpu_api.run(2 * sort_steps(gpu_api, gpu_api.to_device(keys), sorted_keys, order, count, bits))
    assert np.array_equal(gpu_api.download(order, np.uint32), np.argsort(keys, kind="stable"))
    assert np.array_equal(gpu_api.download(sorted_keys, np.uint32), np.sort(keys))


def test_shared_or_short_buffers_are_refused(gpu_api):
    a, b, c = (gpu_api.allocate(16) for _ in range(3))
    with pytest.raises(ValueError, match="over its values"):
        scan_steps(gpu_api, a, a, 4)
    with pytest.raises(ValueError, match="do not hold 5"):
        scan_steps(gpu_api, a, b, 5)
    with pytest.raises(ValueError, match="three different"):
        sort_steps(gpu_api, a, a, b, 4)
    with pytest.raises(ValueError, match="do not hold 5"):
        sort_steps(gpu_api, a, b, c, 5)
