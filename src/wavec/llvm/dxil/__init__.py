"""DXIL: LLVM 3.7 with `dx.op` calls and metadata, in a Direct3D container."""
