"""SPIR-V for Vulkan."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module


def read(file: Input, compilation: Compilation) -> Module:
    from wavec.spirv.reader import read_spirv

    source = compilation.source
    return read_spirv(file.data, file.path, compilation.diagnostics, source.entry, source.stage)


def write(module: Module, compilation: Compilation) -> bytes:
    from wavec.spirv.writer import write_spirv

    return write_spirv(module, compilation.spirv, compilation.diagnostics)


def listing(data: bytes) -> str:
    from wavec.spirv.listing import disassemble

    return disassemble(data)
