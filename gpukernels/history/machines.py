"""One asv machine per device, and what is registered about it."""

import json
import os
import platform
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gpukernels.errors import UsageError
from gpukernels.history.journal import append_line, read_lines
from gpukernels.measure.inventory import Device

REGISTRATIONS = "registrations.jsonl"
HOST_VARIABLE = "GPUKERNELS_HOST"
# benchmarks/_harness.py reads this.
MACHINE_VARIABLE = "GPUKERNELS_MACHINE"


@dataclass(frozen=True)
class Machine:
    name: str
    device: Device

    def identity(self) -> dict[str, str]:
        """asv splits a series when any of these changes, so no driver or kernel version is here."""
        return {"machine": self.name, "device": self.device.name, "arch": platform.machine()}


def host_name() -> str:
    name = os.environ.get(HOST_VARIABLE)
    if name is None:
        return re.sub("[^A-Za-z0-9_-]", "-", platform.node().partition(".")[0]) or "host"
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise UsageError(f"the host name {name!r} may hold only letters, digits, '.', '_' and '-'")
    return name


def machine_of(device: Device) -> Machine:
    return Machine(f"{host_name()}-{device.id}", device)


def find_machine(name: str | None, devices: list[Device]) -> Machine:
    """By default the best device's. A name is a device id, alone or after any host name."""
    if name is None:
        return machine_of(devices[0])
    for device in devices:
        if name == device.id:
            return machine_of(device)
        if re.fullmatch(f"[A-Za-z0-9][A-Za-z0-9._-]*-{re.escape(device.id)}", name):
            return Machine(name, device)
    raise UsageError.unknown("machine", name, [machine_of(device).name for device in devices])


def registrations(results: Path, machine: str) -> list[dict[str, Any]]:
    """The machine's description each time that it changed, such as at a driver upgrade."""
    return read_lines(results / machine / REGISTRATIONS)


def register(results: Path, machine: Machine, forget_missing: bool = False) -> dict[str, Any]:
    """Note the device as it is now. A backend that once worked stays expected until forgotten."""
    known = registrations(results, machine.name)
    device, last = machine.device, known[-1] if known else {}
    if last and last["device"]["name"] != device.name:
        raise UsageError(
            f"the machine {machine.name} is registered as {last['device']['name']}, but this is "
            f"{device.name}; give this host another name with {HOST_VARIABLE}"
        )
    expected = sorted({*device.backends, *([] if forget_missing else last.get("expected", []))})
    drivers = {name: info.driver for name, info in device.backends.items()}
    if (expected, drivers) == (last.get("expected"), last.get("drivers")):
        return last
    now = datetime.now(UTC).isoformat(timespec="seconds")
    entry = {"date": now, "expected": expected, "drivers": drivers, "device": device.to_dict()}
    append_line(results / machine.name / REGISTRATIONS, entry)
    return entry


def announcement(results: Path, machine: Machine, expected: list[str]) -> str:
    """What a benchmark's process needs in order to find its device without probing."""
    device = machine.device
    return json.dumps(
        {
            "device": device.id,
            "backends": {name: [info.index, info.name] for name, info in device.backends.items()},
            "lost": {
                name: absence.reason
                for name, absence in device.unavailable.items()
                if name in expected
            },
            "folder": str((results / machine.name).resolve()),
        }
    )


def announced() -> dict[str, Any]:
    """The `announcement` of the machine that asv is measuring."""
    return json.loads(os.environ[MACHINE_VARIABLE])


def expected_backends(machine: dict[str, Any]) -> set[str]:
    return {*machine["backends"], *machine["lost"]}
