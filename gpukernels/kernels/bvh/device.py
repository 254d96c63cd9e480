"""Casting rays from host arrays on a device."""

from functools import cached_property

import numpy as np

from gpukernels.backends.base import Array, Backend, Buffer, Step
from gpukernels.kernels import staging
from gpukernels.kernels.bvh.reference import ReferenceCaster
from gpukernels.kernels.bvh.tracing import UNTRACED, HitBuffers, Rays, shapes_for, trace_steps
from gpukernels.kernels.bvh.tree import Tree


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
        backend, count, per_ray = self._backend, len(origins), len(limits) != 1
        distances, faces = np.empty(count, origins.dtype), np.empty(count, np.int32)
        with staging.turn:
            shared = [] if per_ray else [backend.to_device(limits)]

            def trace(rows: int, *buffers: Buffer) -> list[Step]:
                starts, ways, bounds = *buffers[:-2], *shared
                rays, hits = Rays(rows, starts, ways, bounds, per_ray), HitBuffers(*buffers[-2:])
                return trace_steps(self._tree, rays, hits, any_hit, shapes_for(backend)[0])

            inputs = [origins, directions, limits] if per_ray else [origins, directions]
            staging.rowwise(backend, inputs, [distances, faces], trace)
        if faces.min(initial=0) == UNTRACED:
            left = faces == UNTRACED
            their_limits = np.broadcast_to(limits, (count, 2))[left]
            distances[left], faces[left] = self._reference.cast(
                origins[left], directions[left], their_limits, any_hit
            )
        return distances, faces
