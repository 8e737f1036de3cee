"""LLVM IR as text. The disassembly of a DXIL shader is read as DXIL."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input, dxil
from wavec.ir.module import Module
from wavec.llvm import model


def parse(file: Input) -> model.Module:
    from wavec.llvm.text.parser import parse_module

    return parse_module(file.source().text, file.path)


def read(file: Input, compilation: Compilation) -> Module:
    source = parse(file)
    if source.is_dxil():
        from wavec.llvm.dxil.reading.module import read_dxil_module

        return dxil.rebound(read_dxil_module(source, source, file.path), compilation)
    from wavec.llvm.reading.module import read_module

    return read_module(source, file.path, compilation.source.entry)


def write(module: Module, compilation: Compilation) -> str:
    from wavec.llvm.text.printer import print_module
    from wavec.llvm.writing.kernel import write_module

    return print_module(write_module(module))
