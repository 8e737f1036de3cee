"""The text form of LLVM IR, as LLVM 3.7 (DXIL) and current LLVM spell it."""
