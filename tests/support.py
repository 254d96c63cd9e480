"""Helpers that tests share."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from gpukernels.backends import sources
from gpukernels.errors import Unsupported
from gpukernels.kernels.placement import place
from gpukernels.measure.runner import measure
from gpukernels.measure.settings import Settings
from gpukernels.suites.registry import find_case

ROOT = Path(__file__).resolve().parent.parent


def absent(need, reason):
    """Skip, unless GPUKERNELS_REQUIRE names this need."""
    if need in os.environ.get("GPUKERNELS_REQUIRE", "").split(","):
        pytest.fail(f"{need} is required: {reason}")
    pytest.skip(reason)


def open_or_skip(name):
    try:
        return place(name, None)
    except Unsupported as error:
        absent(name, str(error))


def measured(case_id, backend):
    """The result of one case, sampled briefly and untuned. Skips what the device cannot do."""
    case = find_case(case_id)
    if backend.info.backend not in case.backends:
        pytest.skip(f"{case_id} is not for {backend.info.backend}")
    with (
        mock.patch("gpukernels.measure.tuning.cached", return_value=b"0"),
        mock.patch("gpukernels.measure.sampling.SUBMISSION_SECONDS", 0.002),
    ):
        result = measure(case, backend, "test", Settings(trials=2, warmups=0))
    if result.status == "unsupported":
        pytest.skip(result.reason)
    return result


@contextmanager
def edited_source(backend, file_name, old, new):
    """Inside, this backend builds `file_name` of gpukernels_src with `old` replaced by `new`."""
    target, read = sources.ROOT / file_name, sources.read
    assert old in read(target), f"{old!r} is not in {file_name}"

    def edited(path):
        return read(path).replace(old, new) if path == target else read(path)

    with mock.patch.object(sources, "read", edited), mock.patch.object(backend, "_kernels", {}):
        yield


@contextmanager
def edited_launches(backend, edit):
    """Inside, every timed step passes through `edit`, which returns a step or None to drop it."""
    time = backend.time

    def edited(steps):
        kept = [step for step in map(edit, steps) if step is not None]
        return replace(time(kept), seconds=0.01, wall_seconds=0.01)

    # Some backends run untimed steps through `time` too.
    with mock.patch.object(backend, "run", time), mock.patch.object(backend, "time", edited):
        yield


def gpukernels(*arguments, cwd=ROOT, env=None):
    """Run the command line as a user would."""
    return subprocess.run(
        [sys.executable, "-m", "gpukernels", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path]), **(env or {})},
        capture_output=True,
        text=True,
    )
