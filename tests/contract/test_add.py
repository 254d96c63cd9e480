import numpy as np
import pytest

import gpukernels as gk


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
