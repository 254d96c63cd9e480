import os
import subprocess
import sys
import time

import psutil
import pytest

from gpukernels.measure.isolation import Worker, WorkerLost
from tests.support import ROOT


def test_a_crash_or_a_hang_costs_one_call():
    with Worker() as worker:
        with pytest.raises(WorkerLost, match="SIGABRT"):
            worker.call(os.abort, deadline=60)
        assert worker.call(abs, -1, deadline=60) == 1
        with pytest.raises(WorkerLost, match="no answer"):
            worker.call(time.sleep, 60, deadline=0.2)
        with pytest.raises(ZeroDivisionError):
            worker.call(divmod, 1, 0, deadline=60)


def test_the_child_dies_with_a_killed_parent():
    script = (
        "import os, time; from gpukernels.measure.isolation import Worker; w = Worker();"
        "print(w.call(os.getpid, deadline=60), flush=True); w.call(time.sleep, 60, deadline=60)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    psutil.wait_procs([child], timeout=5)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
