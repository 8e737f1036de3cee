"""From the IR to an LLVM module."""
