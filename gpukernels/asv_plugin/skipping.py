"""What a run leaves out: backends that the machine never had, and what is really done."""

import json
import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from asv import runner
from asv.commands import run

from gpukernels.asv_plugin.patching import wrap
from gpukernels.history.journal import latest_results
from gpukernels.history.machines import MACHINE_VARIABLE


def install() -> None:
    wrap(runner, "_run_benchmark_single_param", _run_if_present)
    wrap(run, "iter_results_for_machine_and_hash", _finished_results)


def _expected_backends() -> set[str]:
    """As asv spells a parameter."""
    machine = json.loads(os.environ[MACHINE_VARIABLE])
    return {repr(name) for name in (*machine["backends"], *machine["lost"])}


def _is_by_backend(benchmark: dict[str, Any]) -> bool:
    return benchmark["param_names"] == ["backend"]


def _run_if_present(
    stock: Callable[..., Any], benchmark: dict[str, Any], spawner: Any, index: int, **options: Any
) -> Any:
    """Saves starting a process only to skip."""
    if _is_by_backend(benchmark) and benchmark["params"][0][index] not in _expected_backends():
        return runner.BenchmarkResult([math.nan], [None], [None], 0, "", None)
    return stock(benchmark, spawner, index, **options)


def _finished_results(
    stock: Callable[..., Iterator[Any]], folder: str, machine: str, commit: str
) -> Iterator[Any]:
    """For --skip-existing. asv stores a backend that `-b` left out just like a skipped one."""
    tried = {(row.case, repr(row.backend)) for row in latest_results(Path(folder, machine), commit)}
    for results in stock(folder, machine, commit):
        results.get_result_keys = partial(_finished_benchmarks, results, tried)
        yield results


def _finished_benchmarks(results: Any, tried: set[tuple[str, str]], wanted: Any) -> set[str]:
    expected = _expected_backends()

    def is_finished(name: str) -> bool:
        params, case = wanted[name]["params"], name.rpartition(".")[0]
        values = results.get_result_value(name, params)
        selected = [(params[0][i], values[i]) for i in wanted.benchmark_selection[name]]
        left_out = [backend for backend, value in selected if value != value]
        return all(backend not in expected or (case, backend) in tried for backend in left_out)

    stored = type(results).get_result_keys(results, wanted)
    return {name for name in stored if not _is_by_backend(wanted[name]) or is_finished(name)}
