"""Native CPU kernels, written as LLVM IR builders."""
