"""What a run leaves out: backends that the machine never had, and what is really done."""

import json
import math
import os
from collections.abc import Callable, Iterator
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


def _run_if_present(
    stock: Callable[..., Any], benchmark: dict[str, Any], spawner: Any, index: int, **options: Any
) -> Any:
    """Saves starting a process only to skip."""
    by_backend = benchmark["param_names"] == ["backend"]
    if by_backend and benchmark["params"][0][index] not in _expected_backends():
        return runner.BenchmarkResult([math.nan], [None], [None], 0, "", None)
    return stock(benchmark, spawner, index, **options)


def _finished_results(
    stock: Callable[..., Iterator[Any]], folder: str, machine: str, commit: str
) -> Iterator[Any]:
    """For --skip-existing. asv stores a backend that `-b` left out just like a skipped one."""
    tried = {(row.case, repr(row.backend)) for row in latest_results(Path(folder, machine), commit)}
    expected = _expected_backends()
    for results in stock(folder, machine, commit):
        for name, values in list(results._results.items()):
            case = name.rpartition(".")[0]
            backends = next(iter(results.get_result_params(name)), ())
            if any(
                backend in expected and value != value and (case, backend) not in tried
                for backend, value in zip(backends, values or (), strict=False)
            ):
                del results._results[name]
        yield results
