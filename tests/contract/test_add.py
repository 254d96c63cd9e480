from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpukernels as gk
from tests.arrays import LAYOUTS, staged_in_small_pieces


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(), (0,), (1,), (1025,), (37, 113)])
def test_add_matches_numpy(backend, dtype, shape):
    a, b = np.random.default_rng(0).standard_normal((2, *shape)).astype(dtype)
    total = gk.add(a.T, b.T, backend=backend.info.backend)
    assert total.dtype == dtype
    assert np.array_equal(total, (a + b).T)


def test_mismatched_operands_are_named():
    with pytest.raises(ValueError, match=r"\(2,\) and \(3,\)"):
        gk.add(np.zeros(2), np.zeros(3))
    with pytest.raises(TypeError, match="float32 and float64"):
        gk.add(np.zeros(2, np.float32), np.zeros(2))


def test_an_unknown_backend_is_named():
    with pytest.raises(ValueError, match="nearest: opencl"):
        gk.add(np.zeros(2), np.zeros(2), backend="opencv")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_special_values_add_as_ieee_754_says(backend, dtype):
    limits, random = np.finfo(dtype), np.random.default_rng(0)
    scales = np.ldexp(1.0, random.integers(limits.minexp - 60, limits.minexp + 70, (2, 9001)))
    a, b = (random.standard_normal(scales.shape) * scales).astype(dtype)
    b[:500] = -np.nextafter(a[:500], 0)
    a[-5:], b[-5:] = [np.inf, np.inf, np.nan, limits.max, -0.0], [1, -np.inf, 1, limits.max, -0.0]
    with np.errstate(all="ignore"):
        total, expected = gk.add(a, b, backend=backend), a + b
    np.testing.assert_array_equal(total, expected)
    assert np.signbit(total[-1])


@pytest.mark.parametrize("first", LAYOUTS)
@pytest.mark.parametrize("second", ["dense", "fortran"])
def test_any_layout_is_taken_and_left_unchanged(backend, first, second):
    a, b = np.random.default_rng(0).standard_normal((2, 37, 53), np.float32)
    x, y = LAYOUTS[first](a), LAYOUTS[second](b)
    assert np.array_equal(gk.add(x, y, backend=backend), a + b)
    assert np.array_equal(x, a) and np.array_equal(y, b)


@pytest.mark.parametrize("count", [1023, 1024, 1025, 2048, 7001])
def test_staged_pieces_join_up(gpu_api, count):
    a, b = np.random.default_rng(count).random((2, count), np.float32)
    with staged_in_small_pieces(4096):
        assert np.array_equal(gk.add(a, b, backend=gpu_api), a + b)


@pytest.mark.parametrize("shape", [(5003,), (1, 5003), (3, 41, 43)])
def test_threads_share_a_large_sum_on_the_host(monkeypatch, shape):
    monkeypatch.setattr("gpukernels.kernels.threads.THREAD_BYTES", 1024)
    a, b = np.random.default_rng(0).random((2, *shape))
    assert np.array_equal(gk.add(a, b), a + b)
    assert np.array_equal(gk.add(a.T, b.T), a.T + b.T)
    assert np.array_equal(gk.add(a, np.asfortranarray(b)), a + b)


def test_callers_threads_may_share_a_backend(gpu_api):
    arrays = np.random.default_rng(0).random((8, 5000), np.float32)
    with staged_in_small_pieces(4096), ThreadPoolExecutor(4) as threads:
        totals = list(threads.map(lambda a: gk.add(a, a, backend=gpu_api), arrays))
    assert np.array_equal(totals, 2 * arrays)


def test_what_would_be_lost_is_refused():
    with pytest.raises(TypeError, match="mask"):
        gk.add(np.ma.masked_equal([1.0, 2.0], 2), np.zeros(2))
    with pytest.raises(TypeError, match="complex128"):
        gk.add(np.zeros(2, complex), np.zeros(2, complex))
