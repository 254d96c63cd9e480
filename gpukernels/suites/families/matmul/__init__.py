"""Square matrix products: on the device alone, and from host arrays to a host array."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from gpukernels.backends import GPU_APIS
from gpukernels.kernels.matmul.product import BF16, FORMATS, FP16, FP32, FP64, INT8, Format
from gpukernels.measure.case import Case, Tier
from gpukernels.measure.units import MILLISECONDS, TFLOPS, TOPS
from gpukernels.suites.families.matmul import rows
from gpukernels.suites.peers import VENDOR_APIS

_SIZES = [2**power for power in range(5, 15)]
_ALL, _REALS = list(FORMATS.values()), [FP64, FP32]
_TIERS = {
    "matmul.fp32.4096": Tier.HEADLINE,
    "matmul.fp32.8192": Tier.TRACKED,
    "matmul.fp32.512": Tier.TRACKED,
    "matmul.plain.fp32.4096": Tier.TRACKED,
    "matmul.cublas.fp32.8192": Tier.TRACKED,
    "matmul.host.fp32.4096": Tier.TRACKED,
    "matmul.numpy.host.fp32.1024": Tier.TRACKED,
}


def _cases(
    row: str,
    what: str,
    how: Callable[..., Any],
    formats: Iterable[Format],
    backends: tuple[str, ...],
    sizes: Iterable[int] = _SIZES,
) -> list[Case]:
    from_host = row.endswith("host.")
    timed = "from host arrays to a host array" if from_host else "on the device; 2 n^3 operations"
    return [
        Case(
            case_id := f"matmul.{row}{form.name}.{n}",
            f"{what} on {form.name} squares of {n}, {timed}",
            MILLISECONDS if from_host else TOPS if form is INT8 else TFLOPS,
            partial(rows.from_host if from_host else rows.on_device, how, form, n),
            tier=_TIERS.get(case_id, Tier.SWEEP),
            backends=backends,
            features=form.features,
        )
        for form in formats
        for n in sizes
    ]


CASES = [
    *_cases("", "gk.matmul", rows.ours, _ALL, GPU_APIS),
    *_cases("plain.", "gk.matmul with plain=True", rows.plain, [FP32], GPU_APIS),
    # Beyond this a single launch of it could trip a display's watchdog.
    *_cases("naive.", "A thread for each element", rows.naive, _REALS, GPU_APIS, _SIZES[:-2]),
    *_cases("cublas.", "cuBLAS", rows.cublas, _ALL, VENDOR_APIS),
    *_cases("cupy.", "cupy.matmul", rows.with_cupy, _REALS, VENDOR_APIS),
    *_cases("torch.", "torch.matmul", rows.with_torch, [*_REALS, FP16, BF16], VENDOR_APIS),
    *_cases("host.", "gk.matmul", rows.ours_from_host, _ALL, GPU_APIS),
    *_cases("cupy.host.", "cupy.matmul", rows.cupy_from_host, _REALS, VENDOR_APIS),
    *_cases("numpy.host.", "numpy.matmul", rows.with_numpy, _REALS, ("cpu",)),
]
