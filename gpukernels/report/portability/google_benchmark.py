"""Google Benchmark's JSON, with names of the form Problem[-Variant][/Size]."""

from collections.abc import Iterator
from typing import Any

from gpukernels.errors import UsageError
from gpukernels.report.portability.rows import Row, precision_name
from gpukernels.report.rates import NANOSECONDS

_TIMES = {
    "wall": "real_time",
    "cpu": "cpu_time",
    "kernel": "kernel_time",
    "search": "neighbor_search",
    "position": "position_update_reset",
    "velocity": "velocity_update",
    "force": "force_update",
}


def read(name: str, document: dict[str, Any]) -> list[Row]:
    try:
        return list(_rows(name, document["context"], document["benchmarks"]))
    except KeyError as error:
        raise UsageError(f"{name} lacks {error}, or uses it as a time unit") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise UsageError(f"{name} is not Google Benchmark's JSON: {error}") from error


def _rows(name: str, context: dict[str, Any], entries: list[dict[str, Any]]) -> Iterator[Row]:
    if "paradigm" not in context:
        raise ValueError("its context has no paradigm; add --benchmark_context=paradigm=NAME")
    for entry in entries:
        if entry.get("run_type", "iteration") != "iteration":
            continue
        title, *arguments = entry["name"].split("/")
        problem, _, variant = title.partition("-")
        sizes = [word for part in arguments if (word := part.removeprefix("size:")).isdigit()]
        scale = NANOSECONDS[entry["time_unit"]]
        failed = entry.get("error_occurred") or entry.get("skipped")
        message = entry.get("error_message") or entry.get("skip_message")
        yield {
            "problem": problem,
            "paradigm": context["paradigm"],
            "variant": variant,
            "precision": precision_name(context.get("float_type", "")),
            "platform": context.get("hardware") or context["host_name"],
            "size": float(sizes[0] if sizes else entry.get("NumFaces", 1)),
            "iterations": float(entry["iterations"]),
            **{column: float(entry[key]) * scale for column, key in _TIMES.items() if key in entry},
            "origin": f"{name}, {entry['name']}",
            "fault": f"it did not run: {message}" if failed else "",
        }
