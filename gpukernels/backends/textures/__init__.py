"""Images that kernels sample, read and write, for the backends that have them."""

from importlib import import_module

from gpukernels.backends.base import Backend
from gpukernels.backends.textures.base import Textures

_CLASSES = {"cuda": "CudaTextures", "opencl": "OpenCLTextures", "vulkan": "VulkanTextures"}
TEXTURE_BACKENDS = tuple(_CLASSES)


def textures_of(backend: Backend) -> Textures:
    name = backend.info.backend
    return getattr(import_module(f"{__name__}.{name}"), _CLASSES[name])(backend)
