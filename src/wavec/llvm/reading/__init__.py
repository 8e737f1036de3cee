"""From an LLVM module to the IR."""
