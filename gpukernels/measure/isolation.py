"""A child process for driver calls, so that a crash or a hang costs one call."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from gpukernels.version import IMPORT_ROOT

Answer = TypeVar("Answer")

_STANDARD_ERROR = 2
# multiprocessing's spawn would import the caller's script again, and fork breaks drivers.
_START = f"import sys; sys.path[:] = sys.argv[3:]; import {__name__} as m; m.serve()"


class WorkerLost(RuntimeError):
    """The child crashed or ran past its deadline."""


class Worker:
    """Started by the first call, and again by the next one after a loss."""

    def __init__(self) -> None:
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, function: Callable[..., Answer], *arguments: Any, deadline: float) -> Answer:
        """`function(*arguments)` in the child. Its exceptions are raised here."""
        process, connection = self._child = self._child or _start_child()
        try:
            connection.send((function, arguments))
            if not connection.poll(deadline):
                self.stop()
                raise WorkerLost(f"no answer within {deadline:g} s")
            answer, error = connection.recv()
        except (EOFError, ConnectionError):
            self.stop()
            raise WorkerLost(f"the process crashed ({_exit_cause(process.returncode)})") from None
        if error is not None:
            raise error
        return answer

    def stop(self) -> None:
        if self._child is not None:
            (process, connection), self._child = self._child, None
            process.kill()
            process.communicate()
            connection.close()


def _start_child() -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = socket.socketpair()
    level = logging.getLogger("gpukernels").getEffectiveLevel()
    with theirs:
        words = [str(theirs.fileno()), str(level), *sys.path, str(IMPORT_ROOT)]
        # Drivers print, and standard output may be carrying JSON.
        process = subprocess.Popen(
            [sys.executable, "-c", _START, *words],
            stdin=subprocess.PIPE,
            stdout=_STANDARD_ERROR,
            pass_fds=[theirs.fileno()],
        )
    return process, Connection(ours.detach())


def _exit_cause(status: int) -> str:
    return signal.Signals(-status).name if status < 0 else f"exit status {status}"


def serve() -> None:
    """The child's loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    logging.basicConfig()
    logging.getLogger("gpukernels").setLevel(int(sys.argv[2]))
    connection = Connection(int(sys.argv[1]))
    while True:
        function, arguments = connection.recv()
        try:
            connection.send((function(*arguments), None))
        except Exception as error:
            connection.send((None, error))


def _exit_with_parent() -> None:
    # Nothing is ever written to this pipe; it closes when the parent dies, however it dies.
    os.read(0, 1)
    os._exit(1)
