"""LLVM IR and DXIL: one in-memory model, its text and bitcode forms, and the DXIL container."""
