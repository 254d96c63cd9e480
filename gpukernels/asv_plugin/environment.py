"""asv's environment: each commit's own wheel, over the host's GPU stack, with no network."""

import hashlib
import os
import shutil
import site
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from typing import Any

from asv.environment import Environment


class HostEnvironment(Environment):
    """A bare venv that sees the commit's wheel first, then the packages of asv's own Python.

    Its Python is always called "3", so that upgrading Python does not split the series.
    """

    tool_name = "host"
    matches_python_fallback = False

    def __init__(self, conf: Any, *arguments: Any) -> None:
        conf.build_command = ["python -m hatchling build -t wheel -d {build_cache_dir}"]
        super().__init__(conf, *arguments)
        self._wheel_dir = Path(self._path, "wheel")

    @classmethod
    def matches(cls, python: str) -> bool:
        return python == "3"

    @property
    def dir_name(self) -> str:
        return hashlib.sha256(repr((sys.version, _host_packages())).encode()).hexdigest()[:16]

    def check_presence(self) -> bool:
        return Path(self._path, "asv-env-info.json").exists()

    def _setup(self) -> None:
        venv.create(self._path, symlinks=True)
        lines = [f"import site; site.addsitedir({path!r})" for path in _host_packages()]
        packages = sysconfig.get_path("purelib", "venv", {"base": self._path})
        Path(packages, "host.pth").write_text("\n".join([str(self._wheel_dir), *lines, ""]))

    def run(self, args: list[str], **kwargs: Any) -> Any:
        return self.run_executable("python", args, **kwargs)

    def _uninstall_project(self) -> None:
        self._set_installed_commit_hash(None)
        if self._wheel_dir.exists():
            shutil.rmtree(self._wheel_dir)

    def _install_project(self, repo: Any, commit_hash: str, build_dir: str) -> None:
        # The wheel is pure Python, so unpacking installs it, a second sooner than pip would.
        (wheel,) = Path(self._global_env_vars["ASV_BUILD_CACHE_DIR"]).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(self._wheel_dir)


def _host_packages() -> list[str]:
    extra = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [str(Path(path).resolve()) for path in (*extra, *user, *site.getsitepackages())]
