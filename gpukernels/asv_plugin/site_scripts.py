"""Local copies of the scripts that asv's pages load from CDNs.

`python -m gpukernels.asv_plugin.site_scripts` fetches them into the cache ahead of a publish.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from gpukernels.cache import cache_dir, write_atomically
from gpukernels.errors import Unsupported

# npm package -> the name that asv's page asks for -> the file in the package.
_PACKAGES = {
    "jquery@3.3.1": {"jquery-3.3.1.min.js": "dist/jquery.min.js"},
    "jquery.flot@0.8.3": {
        f"jquery.flot{part}.min.js": f"jquery.flot{part}.js"
        for part in ("", ".time", ".selection", ".categories")
    },
    "flot-orderbars@1.0.0": {"jquery.flot.orderBars.js": "js/jquery.flot.orderBars.js"},
    "stupid-table-plugin@1.1.3": {"stupidtable.min.js": "stupidtable.min.js"},
    "blueimp-md5@2.19.0": {"md5.min.js": "js/md5.min.js"},
    "bootstrap@3.1.1": {
        "bootstrap.min.js": "dist/js/bootstrap.min.js",
        "bootstrap.min.css": "dist/css/bootstrap.min.css",
    },
}


def local_scripts() -> list[Path]:
    """The cached files, fetched if this is their first use."""
    files = []
    for package, members in _PACKAGES.items():
        folder = cache_dir() / "site" / package
        if not all((folder / name).exists() for name in members):
            _fetch(package, members, folder)
        files += [folder / name for name in members]
    return files


def _fetch(package: str, members: dict[str, str], folder: Path) -> None:
    # The extra `npm` puts it beside this Python, which need not be on the PATH.
    search = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    npm = shutil.which("npm", path=search)
    if npm is None:
        raise Unsupported("package", "the site's scripts need npm; install it, or the extra npm")
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", "--ignore-scripts", "--fetch-retries=1", package]
        packed = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if packed.returncode:
            raise Unsupported(
                "package",
                f"npm could not fetch {package} for the site. Publish once with a network, or "
                f"copy {folder.parent} from a host that has.\n{packed.stderr}",
            )
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for name, member in members.items():
                content = archive.extractfile(f"package/{member}")
                assert content is not None
                write_atomically(folder / name, content.read())


if __name__ == "__main__":
    local_scripts()
