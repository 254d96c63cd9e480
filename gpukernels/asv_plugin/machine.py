"""asv's machine is a device, found without asking and announced to the benchmarks."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.compare import Compare
from asv.console import log
from asv.machine import Machine
from asv.repo import NoSuchNameError, get_repo

from gpukernels.asv_plugin.exclusive import results_folder
from gpukernels.asv_plugin.patching import wrap
from gpukernels.backends import nvidia
from gpukernels.errors import UsageError
from gpukernels.history import machines
from gpukernels.measure.inventory import devices


def install() -> None:
    wrap(Machine, "load", _load)
    wrap(Compare, "run", _compare)


def _load(_stock: object, machine_name: str | None = None, **_: object) -> Any:
    results = results_folder()
    try:
        machine = machines.find_machine(machine_name, devices())
        expected = machines.register(results, machine)["expected"]
    except UsageError as error:
        raise util.UserError(str(error)) from error
    os.environ[machines.MACHINE_VARIABLE] = machines.announcement(results, machine, expected)
    for info in machine.device.backends.values():
        # While nobody holds a card open, NVIDIA's driver starts it afresh for every process.
        nvidia.handle_of(info)
    loaded = Machine()
    vars(loaded).update(machine.identity())
    return loaded


def _compare(stock: Callable[..., None], conf: Any, machine: str | None, **options: Any) -> None:
    """Without --machine, compare on every machine that has both commits."""
    if machine is not None:
        return stock(conf=conf, machine=machine, **options)
    revisions = options["hash_1"], options["hash_2"]
    first, second = (_machines_with(conf, revision) for revision in revisions)
    if not first & second:
        raise util.UserError(f"No machine has results for both {' and '.join(revisions)}")
    for name in sorted(first & second):
        log.info(f"Machine {name}")
        stock(conf=conf, machine=name, **options)
    return None


def _machines_with(conf: Any, revision: str) -> set[str]:
    try:
        commit = get_repo(conf).get_hash_from_name(revision)
    except NoSuchNameError:
        commit = revision
    files = Path(conf.results_dir).glob("*/*.json")
    return {path.parent.name for path in files if path.name.startswith(commit[:8])}
