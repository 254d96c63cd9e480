"""Reading the vertices and faces of a mesh file, in the file's order."""

import io
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import meshio
import numpy as np
from trimesh.exchange.off import load_off
from trimesh.exchange.stl import load_stl

from gpukernels.backends.base import Array
from gpukernels.files import MAX_MESH_BYTES, refuse_larger
from gpukernels.kernels.meshes import tables
from gpukernels.kernels.meshes.arrays import polygon_mesh

Mesh = tuple[Array, Array]


def read_mesh(path: str | PathLike[str]) -> Mesh:
    """Vertices, and triangles or quads. A triangle among quads repeats its last corner."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise ValueError(f"cannot read {path}: the suffix must be one of {', '.join(_READERS)}")
    name, reader = _READERS[suffix]
    refuse_larger(path, MAX_MESH_BYTES)
    try:
        if not path.stat().st_size:
            raise ValueError("it is empty")
        vertices, faces = polygon_mesh(*reader(path))
        if not len(faces):
            raise ValueError("it has no faces")
    except (OSError, MemoryError):
        raise
    except Exception as error:
        # The libraries report a malformed file by whatever exception they run into.
        cause = str(error) or "it does not follow the format"
        if isinstance(error, LookupError):
            cause = f"an entry is unknown or missing ({cause})"
        raise ValueError(f"cannot read {path} as {name}: {cause}") from error
    return vertices, faces


def _text(path: Path) -> str:
    # Only comments and names can hold anything but ASCII.
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _lines(path: Path) -> list[str]:
    """Without comments, empty lines or outer spaces."""
    stripped = (line.partition("#")[0].strip(" \t\x1a") for line in _text(path).split("\n"))
    return [line for line in stripped if line]


def _surface_of(mesh: Any) -> Mesh:
    blocks = [block for block in mesh.cells if block.type in ("triangle", "quad", "polygon")]
    return mesh.points, _faces_of([np.asarray(block.data, np.int64) for block in blocks])


def _faces_of(blocks: list[Array]) -> Array:
    """From runs of polygons that have one number of corners."""
    if any(block.shape[1] > 3 for block in blocks):
        blocks = [_fan_of_quads(block) for block in blocks]
    return np.concatenate(blocks) if blocks else np.empty((0, 3))


def _fan_of_quads(polygons: Array) -> Array:
    last = polygons.shape[1] - 1
    fan = [[0, k, k + 1, min(k + 2, last)] for k in range(1, last, 2)]
    return polygons[:, fan].reshape(-1, 4)


def _through_meshio(module: Any, suffix: str, content: bytes) -> Mesh:
    """These readers need a real file, with a suffix in lower case."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"mesh{suffix}")
        copy.write_bytes(content)
        return _surface_of(module.read(copy))


def _obj(path: Path) -> Mesh:
    vertices, blocks = tables.flagged_rows(_text(path))
    return vertices, _faces_of(blocks)


def _stl(path: Path) -> Mesh:
    content = path.read_bytes()
    loaded = load_stl(io.BytesIO(content if b"\0" in content else _text(path).encode()))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    corners = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    return corners, np.arange(len(corners)).reshape(-1, 3)


def _ply(path: Path) -> Mesh:
    content = path.read_bytes()
    if b"format binary" not in content[:1024]:
        # Keep every digit that the text has.
        content = re.sub(
            r"property float(32)? ", "property double ", "\n".join(_lines(path))
        ).encode()
    # meshio would wait for ever for the end of the header, and takes comments only in UTF-8.
    end = re.search(rb"(?m)^end_header\s", content)
    if not end:
        raise ValueError("the header has no end_header")
    header = re.sub(rb"(?m)^comment.*\n", b"", content[: end.start()])
    return _through_meshio(meshio.ply, ".ply", header + content[end.start() :])


def _off(path: Path) -> Mesh:
    text = "\n".join(_lines(path))
    if "OFF" not in text:
        raise ValueError("it does not begin with OFF")
    loaded = load_off(io.StringIO(text))
    return loaded["vertices"], loaded["faces"]


def _medit(path: Path) -> Mesh:
    # meshio wants each count on its own line, and would round version 1 to float32.
    text = re.sub(r"(?m)^([A-Za-z]+)[ \t]+(\d+)$", r"\1\n\2", "\n".join(_lines(path)))
    text = re.sub(r"MeshVersionFormatted\s+\d", "MeshVersionFormatted 2", text)
    return _through_meshio(meshio.medit, ".mesh", text.encode())


def _binary_medit(path: Path) -> Mesh:
    return _through_meshio(meshio.medit, ".meshb", path.read_bytes())


def _tetgen(path: Path) -> Mesh:
    def with_suffix(suffix: str) -> Path:
        if path.suffix.lower() == suffix:
            return path
        siblings = (other for other in sorted(path.parent.iterdir()) if other.stem == path.stem)
        found = (other for other in siblings if other.suffix.lower() == suffix)
        return next(found, path.with_suffix(suffix))

    pair = with_suffix(".node"), with_suffix(".face")
    for file in pair:
        refuse_larger(file, MAX_MESH_BYTES)
    return tables.tetgen_pair(*map(_lines, pair))


def _pds(path: Path) -> Mesh:
    lines = _lines(path)
    flagged = any(line[0] in "vV" and line[1:2].isspace() for line in lines)
    return _obj(path) if flagged else tables.plate_model(lines)


_READERS: dict[str, tuple[str, Callable[[Path], Mesh]]] = {
    ".obj": ("OBJ", _obj),
    ".stl": ("STL", _stl),
    ".ply": ("PLY", _ply),
    ".off": ("OFF", _off),
    ".mesh": ("Medit", _medit),
    ".meshb": ("binary Medit", _binary_medit),
    ".node": ("a TetGen pair", _tetgen),
    ".face": ("a TetGen pair", _tetgen),
    ".tab": ("a PDS plate model", _pds),
}
