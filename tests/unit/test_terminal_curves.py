from dataclasses import replace

from rich.console import Console

from gpukernels.measure.curves import curve
from gpukernels.measure.record import Result
from gpukernels.measure.units import GB_PER_S, NANOSECONDS
from gpukernels.report.curves import curve_drawings

ROW = Result("cache.latency.curve", "cuda", "gpu", "ok", "ns", False, value=300.0)


def drawn(*rows):
    console = Console(width=80, color_system=None)
    with console.capture() as capture:
        console.print(*curve_drawings(rows))
    return capture.get()


def test_a_long_curve_is_a_chart_with_its_levels():
    points = {4096 << i: 20.0 if i < 6 else 300.0 for i in range(12)}
    levels = [
        {"name": "L1", "bytes": 128 << 10, "value": 20.0, "reported_bytes": 256 << 10},
        {"name": "DRAM", "bytes": 8 << 20, "value": 300.0, "reported_bytes": None},
    ]
    text = drawn(replace(ROW, details={"curve": curve("bytes", points, NANOSECONDS, levels)}))
    assert f"20.00 {'▁' * 12}{'█' * 12}" in text
    assert "────L1─────┤───DRAM────┤" in text
    assert "20.00 ns up to 128 KiB; 256 KiB reported" in text
    assert "300.0 ns at 8 MiB" in text


def test_short_curves_share_a_table_and_a_failed_case_draws_nothing():
    row = replace(ROW, details={"curve": curve("[b]bytes", {4096: 1.5, 8192: 3.0}, GB_PER_S)})
    text = drawn(row, replace(row, backend="opencl"), replace(row, backend="hip", value=None))
    assert (text.count("[b]bytes"), text.count("1.500"), text.count("hip")) == (1, 2, 0)
