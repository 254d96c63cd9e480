"""For --skip-existing: what is really done."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from asv.commands import run

from gpukernels.asv_plugin.patching import wrap
from gpukernels.asv_plugin.shortcuts import is_by_backend
from gpukernels.history.journal import latest_results
from gpukernels.history.machines import announced, expected_backends


def install() -> None:
    wrap(run, "iter_results_for_machine_and_hash", _finished_results)


def _finished_results(
    stock: Callable[..., Iterator[Any]], folder: str, machine: str, commit: str
) -> Iterator[Any]:
    """asv stores a backend that `-b` left out just like a skipped one."""
    tried = {(row.case, repr(row.backend)) for row in latest_results(Path(folder, machine), commit)}
    for results in stock(folder, machine, commit):
        results.get_result_keys = partial(_finished_benchmarks, results, tried)
        yield results


def _finished_benchmarks(results: Any, tried: set[tuple[str, str]], wanted: Any) -> set[str]:
    expected = set(map(repr, expected_backends(announced())))

    def is_finished(name: str) -> bool:
        params, case = wanted[name]["params"], name.rpartition(".")[0]
        values = results.get_result_value(name, params)
        selected = [(params[0][i], values[i]) for i in wanted.benchmark_selection[name]]
        left_out = [backend for backend, value in selected if value != value]
        return all(backend not in expected or (case, backend) in tried for backend in left_out)

    stored = type(results).get_result_keys(results, wanted)
    return {name for name in stored if not is_by_backend(wanted[name]) or is_finished(name)}
