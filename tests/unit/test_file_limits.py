"""Each file is sparse, and would take long to read."""

import pytest

from gpukernels.files import MAX_MESH_BYTES, MAX_RESULTS_BYTES
from gpukernels.kernels.meshes.files import read_mesh
from tests.support import gpukernels


def oversized(path, limit):
    with path.open("wb") as file:
        file.truncate(limit + 1)
    return path


@pytest.mark.parametrize(("large", "named"), [("a.obj", "a.obj"), ("a.face", "a.node")])
def test_a_mesh_past_the_limit_is_refused(tmp_path, large, named):
    (tmp_path / named).write_text("1 3 0 0")
    oversized(tmp_path / large, MAX_MESH_BYTES)
    with pytest.raises(ValueError, match=f"{large} has .* the limit is 2,048 MiB"):
        read_mesh(tmp_path / named)


@pytest.mark.parametrize("command", ["report", "portability"])
def test_results_past_the_limit_are_refused(tmp_path, command):
    path = oversized(tmp_path / "run.json", MAX_RESULTS_BYTES)
    done = gpukernels(command, str(path), "-o", "-")
    assert done.returncode == 2 and "the limit is 256 MiB" in done.stderr
