"""A tagged commit's wheel, away from its checkout."""

import json
import os
import shutil
import subprocess
import sys

from tests.e2e.lab import Lab


def test_the_wheel_runs_alone_and_has_the_tags_version(tmp_path_factory):
    lab, home = Lab(tmp_path_factory.mktemp("lab")), tmp_path_factory.mktemp("home")
    lab.commit("Start")
    lab.git("tag", "v9.8.7")
    built = lab.run("hatchling", "build", "-t", "wheel", "-d", str(home))
    assert built.returncode == 0, built.stdout
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--target", str(home / "site")]
    installed = lab.run("pip", *install, str(home / "gpukernels-9.8.7-py3-none-any.whl"))
    assert installed.returncode == 0, installed.stdout
    shutil.rmtree(lab.path)

    program = [sys.executable, home / "site/bin/gpukernels"]
    words = ["run", "compute.vector.fp32", "-k", "cpu", "--quick", "--json", "-"]
    env = {**os.environ, "PYTHONPATH": str(home / "site")}
    record = json.loads(subprocess.check_output([*program, *words], cwd=home, env=env))
    # A checkout's copy would name its commit.
    assert (record["version"], record["commit"]) == ("9.8.7", None)
    assert [row["status"] for row in record["results"]] == ["ok"]
