"""Which subgroup operations a Vulkan device offers, and in which stages."""

from gpukernels.backends.vulkan.api import vk
from gpukernels.backends.vulkan.backend import VulkanBackend
from gpukernels.errors import Unsupported


def require_subgroups(backend: VulkanBackend, stage: str, *operations: str) -> None:
    offered = backend.physical.properties(vk.VkPhysicalDeviceVulkan11Properties())
    stages = {
        "compute": vk.VK_SHADER_STAGE_COMPUTE_BIT,
        "fragment": vk.VK_SHADER_STAGE_FRAGMENT_BIT,
    }
    bits = {
        "arithmetic": vk.VK_SUBGROUP_FEATURE_ARITHMETIC_BIT,
        "ballot": vk.VK_SUBGROUP_FEATURE_BALLOT_BIT,
        "quad": vk.VK_SUBGROUP_FEATURE_QUAD_BIT,
    }
    in_stage = offered.subgroupSupportedStages & stages[stage]
    for name in operations:
        if not (in_stage and offered.subgroupSupportedOperations & bits[name]):
            raise Unsupported("driver", f"no subgroup {name} operations in {stage} shaders")
