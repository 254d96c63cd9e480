import json
import subprocess
import sys

import pytest

from gpukernels.backends import cgroups
from gpukernels.backends.host_memory import free_host_bytes
from tests.support import ROOT

MIB = 1 << 20
VERSION_2 = "0::/job/step", "job", ("memory.max", "memory.current", "inactive_file")
VERSION_1 = (
    "3:cpu,cpuacct:/\n4:memory:/docker/abc",
    "memory",
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
CAPPED_RUN = """
import json, resource, psutil
from gpukernels.backends import open_backend
from gpukernels.measure.runner import measure
from gpukernels.measure.settings import Settings
from gpukernels.suites.registry import find_case

backend = open_backend("cpu", 0)
def run(case):
    result = measure(find_case(case), backend, "cpu", Settings(trials=1, warmups=0))
    return result.status, result.reason

# Threads and the compiler take their address space on first use.
run("compute.vector.fp32")
limit = psutil.Process().memory_info().vms + (24 << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
print(json.dumps([run(case) for case in ("memory.copy", "memory.latency", "cache.latency.curve")]))
"""


@pytest.mark.parametrize(("membership", "limited", "names"), [VERSION_2, VERSION_1])
def test_a_containers_limit_counts(membership, limited, names, tmp_path, monkeypatch):
    limit, usage, droppable = names
    (tmp_path / "membership").write_text(membership)
    (tmp_path / limited / "step").mkdir(parents=True)
    (tmp_path / limited / "step" / limit).write_text("max\n")
    (tmp_path / limited / limit).write_text(f"{100 * MIB}\n")
    (tmp_path / limited / usage).write_text(f"{70 * MIB}\n")
    (tmp_path / limited / "memory.stat").write_text(f"anon 5\n{droppable} {10 * MIB}\n")
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    assert free_host_bytes() == 40 * MIB


def test_under_a_memory_cap_a_set_that_a_cache_would_hold_is_refused():
    done = subprocess.run([sys.executable, "-c", CAPPED_RUN], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr
    for status, reason in json.loads(done.stdout):
        assert status == "unsupported"
        assert "too little to defeat the cache" in reason
