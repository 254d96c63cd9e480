"""The host processor, through llvmlite."""
