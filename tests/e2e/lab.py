"""A scratch checkout of this project, for the real `asv` command to work on."""

import os
import shutil
import subprocess
import sys

from tests.support import ROOT

_COPIED = ["gpukernels", "gpukernels_src", "benchmarks"]
_FILES = ["asv.conf.json", "pyproject.toml", "README.md", "LICENSE", ".gitignore"]


class Lab:
    machine = "lab-cpu"

    def __init__(self, path):
        self.path = path
        for name in _COPIED:
            shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in _FILES:
            shutil.copy(ROOT / name, path)
        self.git("init", "-q", "-b", "main")
        self.git("add", ".")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, *arguments]
        return subprocess.check_output(command, cwd=self.path, text=True).strip()

    def commit(self, message, file=None, old=None, new=None):
        if file is not None:
            text = (self.path / file).read_text()
            assert old in text
            (self.path / file).write_text(text.replace(old, new))
        self.git("commit", "-qam", message, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def run(self, module, *arguments):
        return subprocess.run(
            [sys.executable, "-m", module, *arguments],
            cwd=self.path,
            env={**os.environ, "GPUKERNELS_HOST": "lab"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def asv(self, *arguments):
        return self.run("asv", *arguments)
