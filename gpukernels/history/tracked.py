"""What benchmarks/ calls inside each commit's wheel.

Today's benchmarks call every old commit's copy of this module, so its signatures only ever grow.
"""

import re
from pathlib import Path

from gpukernels.backends.base import Backend
from gpukernels.history.journal import append_result
from gpukernels.kernels.placement import shared_backend
from gpukernels.measure.runner import measure
from gpukernels.measure.settings import Settings
from gpukernels.suites.registry import find_case


def open_registered(backend: str, index: int, model: str) -> Backend:
    opened = shared_backend(backend, index)
    if opened.info.name != model:
        raise RuntimeError(f"{backend} device {index} is {opened.info.name}, and not {model}")
    return opened


def has_case(case_id: str, version: int) -> bool:
    """False where this commit lacks the case, or counts other work under its name."""
    case = find_case(case_id)
    return case is not None and case.version == version


def track(
    case_id: str, backend: Backend, device: str, machine_folder: str, commit: str | None
) -> list[float]:
    """The case's samples. The whole result, with its clock, roof or reason, goes to a side file."""
    case = find_case(case_id)
    assert case is not None
    result = measure(case, backend, device, Settings())
    if commit is not None:
        append_result(Path(machine_folder), commit, result)
    if result.status == "unsupported":
        raise NotImplementedError(result.reason)
    if result.failed:
        raise RuntimeError(f"{case_id} is {result.status}: {result.reason}")
    return result.samples


def benchmark_pattern(case_ids: list[str], backends: list[str]) -> str:
    """A regular expression for asv's --bench. A benchmark's name is its case id, then `.track_`."""
    cases = "|".join(re.escape(case_id) for case_id in case_ids)
    return rf"^({cases})\.track_\w+\('({'|'.join(backends)})'\)"
