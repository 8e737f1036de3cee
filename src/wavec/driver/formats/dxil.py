"""DXIL for Direct3D 12."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module


def read(file: Input, compilation: Compilation) -> Module:
    from wavec.llvm.dxil.reading.module import read_dxil

    return read_dxil(file.data, file.path)


def write(module: Module, compilation: Compilation) -> bytes:
    from wavec.llvm.dxil.writer import write_dxil

    return write_dxil(module, compilation.dxil)


def listing(data: bytes) -> str:
    from wavec.llvm.dxil.listing.disassembler import disassemble

    return disassemble(data)
