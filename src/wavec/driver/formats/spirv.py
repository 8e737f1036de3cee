"""SPIR-V for Vulkan."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.ir.module import Module


def write(module: Module, compilation: Compilation) -> bytes:
    from wavec.spirv.writer import write_spirv

    return write_spirv(module, compilation.spirv, compilation.diagnostics)


def listing(data: bytes) -> str:
    from wavec.spirv.listing import disassemble

    return disassemble(data)
