"""The JIT: a shader as native SIMD code, made by LLVM.

`kernel` compiles a module and `launch` runs it. The rest write the LLVM IR, or serve it as it runs.
"""
