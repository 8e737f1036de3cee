"""HLSL source text."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module
from wavec.shading import preprocessor
from wavec.shading.hlsl.predefined import predefined_macros
from wavec.shading.hlsl.reader import read_hlsl
from wavec.shading.preprocessor import Preprocessed


def preprocess(file: Input, compilation: Compilation) -> Preprocessed:
    macros = predefined_macros(compilation.source)
    return preprocessor.preprocess(
        file.source(), compilation.source, macros, compilation.diagnostics
    )


def read(file: Input, compilation: Compilation) -> Module:
    return read_hlsl(
        file.source(), compilation.source, compilation.diagnostics, compilation.dependencies
    )


def write(module: Module, compilation: Compilation) -> str:
    from wavec.shading.hlsl.writing.writer import write_hlsl

    return write_hlsl(module, compilation.text, compilation.diagnostics)
