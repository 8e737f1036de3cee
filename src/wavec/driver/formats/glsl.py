"""GLSL source text."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module
from wavec.shading.preprocessor import Preprocessed


def preprocess(file: Input, compilation: Compilation) -> Preprocessed:
    from wavec.shading.glsl.dialect import Dialect

    return Dialect(compilation.source, compilation.diagnostics).preprocess(file.source())


def read(file: Input, compilation: Compilation) -> Module:
    from wavec.shading.glsl.reader import read_glsl

    module, reconverges = read_glsl(
        file.source(), compilation.source, compilation.diagnostics, compilation.dependencies
    )
    compilation.spirv.hlsl_names = False
    compilation.spirv.maximal_reconvergence |= reconverges
    return module


def write(module: Module, compilation: Compilation) -> str:
    from wavec.shading.glsl.writing.writer import write_glsl

    return write_glsl(module, compilation.text, compilation.diagnostics)
