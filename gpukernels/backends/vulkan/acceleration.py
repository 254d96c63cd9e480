"""Vulkan acceleration structures. Shaders take a top level by its address."""

from typing import Any

import numpy as np

from gpukernels.backends.base import Array, Buffer, Call, Step
from gpukernels.backends.vulkan.api import ffi, raw_function, vk
from gpukernels.backends.vulkan.backend import VulkanBackend
from gpukernels.backends.vulkan.memory import destroy_with

_INSTANCE = np.dtype(
    [
        ("transform", np.float32, (3, 4)),
        ("index_and_mask", np.uint32),
        ("hit_group_and_flags", np.uint32),
        ("structure", np.uint64),
    ]
)
_VISIBLE_TO_ALL_RAYS = 0xFF << 24


class AccelerationStructure:
    """Allocated when made; `build()` is the step that fills it. It keeps its `inputs` alive."""

    def __init__(
        self, backend: VulkanBackend, level: int, geometry: Any, count: int, inputs: object
    ) -> None:
        self._backend, self._count, self._inputs = backend, count, inputs
        device = backend.device
        self._request = vk.VkAccelerationStructureBuildGeometryInfoKHR(
            type=level,
            flags=vk.VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
            geometryCount=1,
            pGeometries=[geometry],
        )
        sizes = vk.VkAccelerationStructureBuildSizesInfoKHR()
        on_device = vk.VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR
        backend.function("vkGetAccelerationStructureBuildSizesKHR")(
            device, on_device, self._request, [count], sizes
        )
        self._storage = backend.allocate_for(
            sizes.accelerationStructureSize,
            vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR,
        )
        creation = vk.VkAccelerationStructureCreateInfoKHR(
            buffer=self._storage.handle.buffer, size=self._storage.nbytes, type=level
        )
        handle = backend.function("vkCreateAccelerationStructureKHR")(device, creation, None)
        destroy_with(self, backend.function("vkDestroyAccelerationStructureKHR"), device, handle)
        limits = backend.physical.properties(
            vk.VkPhysicalDeviceAccelerationStructurePropertiesKHR()
        )
        alignment = limits.minAccelerationStructureScratchOffsetAlignment
        self._scratch = backend.allocate(sizes.buildScratchSize + alignment)
        scratch = self._scratch.handle.address
        self._request.scratchData.deviceAddress = scratch + -scratch % alignment
        self._request.dstAccelerationStructure = handle
        query = vk.VkAccelerationStructureDeviceAddressInfoKHR(accelerationStructure=handle)
        address_of = raw_function(device, "vkGetAccelerationStructureDeviceAddressKHR")
        self.address: int = address_of(device, ffi.addressof(query))

    def as_argument(self) -> Buffer:
        """Passes the address to a shader, and keeps the structure alive as long as the step."""
        return Buffer(0, self)

    def build(self) -> Step:
        def record() -> None:
            extent = ffi.new("VkAccelerationStructureBuildRangeInfoKHR*", [self._count])
            extents = ffi.new("VkAccelerationStructureBuildRangeInfoKHR*[]", [extent])
            raw_function(self._backend.device, "vkCmdBuildAccelerationStructuresKHR")(
                self._backend.commands, 1, ffi.addressof(self._request), extents
            )
            self._backend.barrier()

        return Call(record)


def _build_input(backend: VulkanBackend, array: Array) -> Buffer:
    usage = vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR
    buffer = backend.allocate_for(array.nbytes, usage)
    backend.upload(buffer, array)
    return buffer


def triangle_structure(backend: VulkanBackend, triangles: Array) -> AccelerationStructure:
    """A bottom level over opaque triangles, given as an (n, 3, 3) array of corners."""
    corners = _build_input(backend, triangles.astype(np.float32))
    geometry = vk.VkAccelerationStructureGeometryKHR(
        geometryType=vk.VK_GEOMETRY_TYPE_TRIANGLES_KHR, flags=vk.VK_GEOMETRY_OPAQUE_BIT_KHR
    )
    geometry.geometry.triangles = vk.VkAccelerationStructureGeometryTrianglesDataKHR(
        vertexFormat=vk.VK_FORMAT_R32G32B32_SFLOAT,
        vertexStride=12,
        maxVertex=3 * len(triangles) - 1,
        indexType=vk.VK_INDEX_TYPE_NONE_KHR,
    )
    geometry.geometry.triangles.vertexData.deviceAddress = corners.handle.address
    bottom = vk.VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR
    return AccelerationStructure(backend, bottom, geometry, len(triangles), corners)


def top_level(backend: VulkanBackend, bottom: AccelerationStructure) -> AccelerationStructure:
    """A top level that holds `bottom` once, where it stands."""
    instances = np.zeros(1, _INSTANCE)
    instances["transform"] = np.eye(3, 4)
    instances["index_and_mask"] = _VISIBLE_TO_ALL_RAYS
    instances["structure"] = bottom.address
    table = _build_input(backend, instances)
    geometry = vk.VkAccelerationStructureGeometryKHR(geometryType=vk.VK_GEOMETRY_TYPE_INSTANCES_KHR)
    geometry.geometry.instances = vk.VkAccelerationStructureGeometryInstancesDataKHR()
    geometry.geometry.instances.data.deviceAddress = table.handle.address
    top = vk.VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
    return AccelerationStructure(backend, top, geometry, len(instances), (table, bottom))
