"""Vulkan 1.2, through the `vulkan` package, with Slang as the compiler."""
