"""Arrays as people have them, for the tests of gk.add and gk.matmul."""

from contextlib import contextmanager
from unittest import mock

import numpy as np

from gpukernels.kernels import staging


def read_only(matrix):
    copy = matrix.copy()
    copy.flags.writeable = False
    return copy


def misaligned(matrix):
    return np.frombuffer(b"\0" + matrix.tobytes(), matrix.dtype, offset=1).reshape(matrix.shape)


# Each keeps the values. These work on CuPy's arrays too.
VIEWS = {
    "dense": lambda x: x.copy(),
    "fortran": lambda x: x.T.copy().T,
    "sliced": lambda x: np.pad(x, 3)[3:-3, 3:-3],
    "strided": lambda x: x.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
}
LAYOUTS = {
    **VIEWS,
    "read-only": read_only,
    "misaligned": misaligned,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


@contextmanager
def staged_in_small_pieces(nbytes):
    """Inside, every host array goes through pinned memory, even to a CPU driver."""
    with mock.patch.multiple(
        staging,
        PIECE_BYTES=nbytes,
        SHARE_BYTES=nbytes // 3,
        _worth_staging=lambda backend, size: size > 0,
        _staging_of=staging.Staging,
    ):
        yield
