"""Finding OpenCL drivers, and their quirks."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import pyopencl

from gpukernels.backends.base import pci_address
from gpukernels.errors import Unsupported

cl: Any = pyopencl

_NO_DRIVER = (
    "no working OpenCL driver; install the GPU's, or for the CPU pocl-opencl-icd "
    "or gpukernels with the extra opencl-cpu"
)


@cache
def find_devices() -> list[Any]:
    """Every device once, in the loader's order."""
    # The driver from PyPI registers itself under a path that exists only on its build machine.
    intel = Path(sys.prefix, "lib", "libintelocl.so")
    if intel.exists():
        os.environ.setdefault("OCL_ICD_FILENAMES", str(intel))
    try:
        listed = cl.get_platforms()
    except cl.Error as error:
        raise Unsupported("driver", _NO_DRIVER) from error
    # A driver that is registered twice is listed twice.
    platforms = {(platform.name, platform.version): platform for platform in listed}
    devices = [device for platform in platforms.values() for device in _devices_of(platform)]
    if not devices:
        raise Unsupported("driver", _NO_DRIVER)
    return devices


def _devices_of(platform: Any) -> list[Any]:
    try:
        return platform.get_devices(cl.device_type.CPU | cl.device_type.GPU)
    except cl.Error:
        return []


def vendor_facts(device: Any, extensions: list[str]) -> dict[str, Any]:
    """The fields of DeviceInfo that only vendor extensions give."""
    if "cl_nv_device_attribute_query" in extensions:
        slot = device.pci_slot_id_nv >> 3
        return {
            "pci": pci_address(device.pci_domain_id_nv, device.pci_bus_id_nv, slot),
            "arch": f"sm_{device.compute_capability_major_nv}{device.compute_capability_minor_nv}",
            "subgroup_size": device.warp_size_nv,
        }
    if "cl_amd_device_attribute_query" in extensions and device.type & cl.device_type.GPU:
        place = device.topology_amd
        return {
            "pci": pci_address(0, place.bus & 0xFF, place.device),
            "arch": device.name.split(":")[0],
            "subgroup_size": device.wavefront_width_amd,
        }
    return {}
