"""Meshes stored as tables of numbers, which the mesh libraries read wrongly or not at all."""

import re
from itertools import takewhile

import numpy as np

from gpukernels.backends.base import Array

_FLAGGED = r"\n[ \t]*{}(?![^\s#])([^#\n]*)"


def flagged_rows(text: str) -> tuple[Array, list[Array]]:
    """The `v` rows of OBJ, and its `f` rows in runs of one width.

    meshio knows neither colours nor relative indices, and trimesh splits and reorders vertices.
    """
    text = "\n" + re.sub(r"\\[ \t]*\n", " ", text.lower().replace("\x1a", ""))
    vertex_lines, face_lines = (re.findall(_FLAGGED.format(flag), text) for flag in "vf")
    if not (vertex_lines and face_lines):
        return np.empty((0, 3)), []
    # np.loadtxt would pass over it, and so renumber the others.
    if not all(map(str.strip, vertex_lines)):
        raise ValueError("a vertex has no coordinates")
    # What follows a slash numbers a texture coordinate or a normal.
    faces = re.sub(r"/\S*", "", "\n".join(face_lines))
    widths = np.array([len(line.split()) for line in faces.split("\n")])
    if widths.min() < 3:
        raise ValueError(f"face {widths.argmin()}, counted from 0, has under three corners")
    corners = np.loadtxt([faces.replace("\n", " ")], np.int64)
    if corners.min() < 0:
        is_vertex = np.array(
            [flag == "v" for flag, _ in re.findall(_FLAGGED.format("([vf])"), text)]
        )
        corners += (corners < 0) * (np.cumsum(is_vertex)[~is_vertex] + 1).repeat(widths)
    starts = np.flatnonzero(np.diff(widths, prepend=0))
    runs = np.split(corners - 1, np.cumsum(widths)[starts[1:] - 1])
    blocks = [run.reshape(-1, width) for run, width in zip(runs, widths[starts], strict=True)]
    return _rows("vertices", vertex_lines, len(vertex_lines), range(3)), blocks


def tetgen_pair(node_lines: list[str], face_lines: list[str]) -> tuple[Array, Array]:
    """Each file has a count, then rows of a number, three values and perhaps markers."""
    node_counts, node_lines = _counted(node_lines)
    face_counts, face_lines = _counted(face_lines)
    nodes = _rows("nodes", node_lines, node_counts[0], range(4))
    faces = _rows("faces", face_lines, face_counts[0], range(4))
    if (np.diff(nodes[:, 0]) != 1).any():
        raise ValueError("the nodes are not numbered consecutively")
    return nodes[:, 1:], faces[:, 1:] - nodes[0, 0]


def plate_model(lines: list[str]) -> tuple[Array, Array]:
    """Vertices, then plates, each row perhaps numbered. The count of plates follows that of the
    vertices, or else stands before the plates.
    """
    (vertex_count, *others), lines = _counted(lines)
    vertex_lines, plate_lines = lines[:vertex_count], lines[vertex_count:]
    if not others:
        others, plate_lines = _counted(plate_lines)
    vertices = _rows("vertices", vertex_lines, vertex_count)
    plates = _rows("plates", plate_lines, others[0])
    if {vertices.shape[1], plates.shape[1]} - {3, 4}:
        raise ValueError("a row must hold three values, after its number if it has one")
    if vertices.shape[1] == 4 and (np.diff(vertices[:, 0]) != 1).any():
        raise ValueError("the vertices have four columns, and the first does not number them")
    vertices, plates = vertices[:, -3:], plates[:, -3:]

    lows, highs = vertices.min(axis=0), vertices.max(axis=0)
    latitudes = (lows >= -90) & (lows < -60) & (highs > 60) & (highs <= 90)
    if latitudes.any() and ((lows >= 0) & (highs > 270) & (highs <= 360)).any():
        raise ValueError("the vertices seem to be latitudes, longitudes and radii; give x, y and z")
    if plates.min() > 0 and plates.max() < vertex_count:
        raise ValueError("the plates could count from 0 or from 1; remove the unused vertices")
    return vertices, plates - (plates.min() > 0)


def _counted(lines: list[str]) -> tuple[list[int], list[str]]:
    """The counts in the first line of numbers, after any titles, and the lines below it."""
    for at, line in enumerate(lines):
        if not line[0].isalpha():
            counts = [int(word) for word in takewhile(str.isdigit, line.split())]
            if not counts:
                raise ValueError(f"expected a line of counts, and found {line[:60]!r}")
            return counts, lines[at + 1 :]
    raise ValueError("a line of counts is missing")


def _rows(name: str, lines: list[str], count: int, columns: range | None = None) -> Array:
    if len(lines) != count or not count:
        raise ValueError(f"{count:,} {name} are announced, and {len(lines):,} follow")
    return np.loadtxt(lines, usecols=columns, ndmin=2)
