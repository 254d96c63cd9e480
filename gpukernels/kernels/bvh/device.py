"""Casting rays from host arrays on a device."""

from functools import cached_property

import numpy as np

from gpukernels.backends.base import Array, Backend
from gpukernels.kernels.bvh.reference import ReferenceCaster
from gpukernels.kernels.bvh.tracing import UNTRACED, HitBuffers, Rays, shapes_for, trace_steps
from gpukernels.kernels.bvh.tree import Tree

# Bounds the memory that a call takes, and the length of a launch.
_RAYS_PER_LAUNCH = 1 << 20


class DeviceCaster:
    def __init__(self, backend: Backend, vertices: Array, faces: Array) -> None:
        self._backend, self._mesh = backend, (vertices, faces)
        self._tree = Tree(backend, vertices, faces)
        # Unlike `run`, this waits, so the steps' scratch memory can go.
        backend.time(self._tree.build_steps())

    @cached_property
    def _reference(self) -> ReferenceCaster:
        return ReferenceCaster(*self._mesh)

    def cast(
        self, origins: Array, directions: Array, limits: Array, any_hit: bool
    ) -> tuple[Array, Array]:
        distances, faces = np.empty(len(origins), origins.dtype), np.empty(len(origins), np.int32)
        for first in range(0, len(origins), _RAYS_PER_LAUNCH):
            part = slice(first, first + _RAYS_PER_LAUNCH)
            distances[part], faces[part] = self._launch(
                origins[part],
                directions[part],
                limits[part] if len(limits) > 1 else limits,
                any_hit,
            )
        return distances, faces

    def _launch(
        self, origins: Array, directions: Array, limits: Array, any_hit: bool
    ) -> tuple[Array, Array]:
        backend, count = self._backend, len(origins)
        buffers = [backend.to_device(array) for array in (origins, directions, limits)]
        rays = Rays(count, buffers[0], buffers[1], buffers[2], len(limits) > 1)
        hits = HitBuffers.allocate(backend, count, self._tree.real)
        backend.run(trace_steps(self._tree, rays, hits, any_hit, shapes_for(backend)[0]))
        distances = backend.download(hits.distances, origins.dtype)
        faces = backend.download(hits.faces, np.int32)
        if (left := faces == UNTRACED).any():
            their_limits = np.broadcast_to(limits, (count, 2))[left]
            distances[left], faces[left] = self._reference.cast(
                origins[left], directions[left], their_limits, any_hit
            )
        return distances, faces
