"""HLSL source text."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module
from wavec.shading.hlsl.reader import read_hlsl


def read(file: Input, compilation: Compilation) -> Module:
    return read_hlsl(
        file.source(), compilation.source, compilation.diagnostics, compilation.dependencies
    )


def write(module: Module, compilation: Compilation) -> str:
    from wavec.shading.hlsl.writing.writer import write_hlsl

    return write_hlsl(module, compilation.text, compilation.diagnostics)
