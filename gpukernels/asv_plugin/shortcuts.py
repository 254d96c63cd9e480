"""Skips that need no process. Starting one with a GPU's driver takes about a second."""

import math
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from asv import runner

from gpukernels.asv_plugin.patching import wrap
from gpukernels.history.journal import append_result
from gpukernels.history.machines import announced, expected_backends
from gpukernels.history.snapshots import case_of
from gpukernels.measure.inventory import choose_device, devices
from gpukernels.measure.runner import refusal
from gpukernels.suites.registry import find_case

_PRINT_VERSIONS = """
from gpukernels.suites.registry import all_cases
for case in all_cases(): print(case.id, case.version)
"""


def install() -> None:
    wrap(runner, "_run_benchmark_single_param", _run_unless_skipped)


def is_by_backend(benchmark: dict[str, Any]) -> bool:
    return benchmark["param_names"] == ["backend"]


def _run_unless_skipped(
    stock: Callable[..., Any], benchmark: dict[str, Any], spawner: Any, index: int, **options: Any
) -> Any:
    if is_by_backend(benchmark) and _skips(benchmark, index, spawner.env):
        return runner.BenchmarkResult([math.nan], [None], [None], 0, "", None)
    return stock(benchmark, spawner, index, **options)


def _skips(benchmark: dict[str, Any], index: int, env: Any) -> bool:
    machine, backend = announced(), benchmark["params"][0][index].strip("'")
    if backend not in expected_backends(machine):
        return True
    case = find_case(case_of(benchmark["name"]))
    # A backend that was lost must fail, which the benchmark sees to.
    if case is None or backend in machine["lost"] or not env.can_install_project():
        return False
    commit = env.installed_commit_hash
    if (known := _cases_of(env, commit)) and f"{case.id} {benchmark['version']}" not in known:
        return True
    device = choose_device(devices(), machine["device"])
    if result := refusal(case, device.backends[backend], device.id):
        append_result(Path(machine["folder"]), commit, result)
    return result is not None


@lru_cache(16)
def _cases_of(env: Any, _commit: str) -> list[str]:
    """Each id with its version, in the installed commit. Empty if that is too broken to say."""
    options = {"valid_return_codes": None, "display_error": False}
    return env.run(["-P", "-c", _PRINT_VERSIONS], **options).splitlines()
