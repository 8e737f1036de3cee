"""LLVM 3.7 bitcode, which is what a DXIL container holds."""
