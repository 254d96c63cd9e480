"""Stock asv takes a larger value as worse. For a throughput, it is the drop that is worse."""

from collections.abc import Callable, Iterator
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.commands import compare
from asv.plugins import regressions

from gpukernels.asv_plugin.patching import wrap, wrap_method


class _Throughput(float):
    """Marks a value on its way through asv's comparison, which is not told the benchmark."""


class _ThroughputSteps(list[Any]):
    """Marks a series on its way to asv's regression finder, for the same reason."""


_throughputs: set[str] = set()


def higher_is_better(benchmark: dict[str, Any]) -> bool:
    return benchmark.get("less_is_better") is False


def install() -> None:
    wrap(compare.Compare, "print_table", _print_table)
    wrap(compare, "unroll_result", _unroll_result)
    wrap(compare, "_is_result_better", _is_result_better)
    wrap(regressions, "detect_regressions", _detect_regressions)
    wrap(util, "human_value", _human_value)
    wrap(compare, "human_value", _human_value)
    wrap_method(regressions._GraphDataFilter, "get_graph_data", _get_graph_data)


def _get_graph_data(
    stock: Callable[..., Any], data_filter: Any, graph: Any, benchmark: dict[str, Any]
) -> Iterator[Any]:
    mark = _ThroughputSteps if higher_is_better(benchmark) else list
    for index, name, steps, threshold in stock(data_filter, graph, benchmark):
        yield index, name, mark(steps), threshold


def _print_table(stock: Callable[..., Any], conf: Any, *arguments: Any, **options: Any) -> Any:
    benchmarks = Benchmarks.load(conf)
    _throughputs.update(name for name in benchmarks if higher_is_better(benchmarks[name]))
    return stock(conf, *arguments, **options)


def _unroll_result(stock: Callable[..., Any], benchmark: str, *columns: Any) -> Iterator[Any]:
    for name, value, *rest in stock(benchmark, *columns):
        marked = benchmark in _throughputs and value is not None
        yield name, _Throughput(value) if marked else value, *rest


def _is_result_better(
    stock: Callable[..., bool], a: float, b: float, a_ss: Any, b_ss: Any, *rest: Any, **options: Any
) -> bool:
    if isinstance(a, _Throughput):
        a, b, a_ss, b_ss = b, a, b_ss, a_ss
    return stock(a, b, a_ss, b_ss, *rest, **options)


def _detect_regressions(stock: Callable[..., Any], steps: list[Any], threshold: float) -> Any:
    if not isinstance(steps, _ThroughputSteps):
        return stock(steps, threshold)
    inverted = [(*span, 1 / value, 1 / value, error / value**2) for *span, value, _, error in steps]
    latest, best, jumps = stock(inverted, threshold)
    if latest is None:
        return None, None, None
    return 1 / latest, 1 / best, [(*span, 1 / before, 1 / after) for *span, before, after in jumps]


def _human_value(stock: Callable[..., str], value: Any, unit: str, err: float | None = None) -> str:
    return stock(float(f"{value:.4g}") if isinstance(value, float) else value, unit, err=err)
