"""A real Slurm of one node, on the loopback interface, with a key of its own."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import absent

_CONFIGURATION = """
ClusterName=testcluster
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=lab Nodes=node Default=YES State=UP
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_until(ready):
    deadline = time.monotonic() + 30
    while not ready():
        assert time.monotonic() < deadline, "Slurm did not start"
        time.sleep(0.2)


@contextmanager
def one_node_cluster():
    """Yields the variables that point Slurm's commands at it."""
    if os.geteuid() != 0 or not all(map(shutil.which, ["slurmctld", "slurmd", "munged"])):
        absent("slurm", "this needs root, and Debian's slurmctld, slurmd and munge")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        host, ports = socket.gethostname().partition(".")[0], [_free_port(), _free_port()]
        (folder / "slurm.conf").write_text(_CONFIGURATION.format(**locals()))
        (folder / "key").write_bytes(os.urandom(64))
        variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        environment = os.environ | variables

        def start(*command):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            daemon = stack.enter_context(subprocess.Popen(command, env=environment, **quiet))
            stack.callback(daemon.terminate)

        def node_is_idle():
            query = ["sinfo", "--noheader", "--format=%t"]
            return subprocess.run(query, env=environment, capture_output=True).stdout == b"idle\n"

        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        _wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        _wait_until(node_is_idle)
        yield variables
