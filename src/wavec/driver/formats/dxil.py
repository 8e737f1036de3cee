"""DXIL for Direct3D 12."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.ir.module import Module


def write(module: Module, compilation: Compilation) -> bytes:
    from wavec.llvm.dxil.writer import write_dxil

    return write_dxil(module, compilation.dxil)


def listing(data: bytes) -> str:
    from wavec.llvm.dxil.listing.disassembler import disassemble

    return disassemble(data)
