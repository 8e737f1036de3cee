"""HLSL source text."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module
from wavec.shading.hlsl.predefined import predefined_macros
from wavec.shading.hlsl.reader import read_hlsl
from wavec.shading.preprocessor import preprocess, render


def read(file: Input, compilation: Compilation) -> Module:
    return read_hlsl(
        file.source(), compilation.source, compilation.diagnostics, compilation.dependencies
    )


def preprocessed_text(file: Input, compilation: Compilation) -> str:
    options = compilation.source
    result = preprocess(file.source(), options, predefined_macros(options), compilation.diagnostics)
    compilation.dependencies += result.files
    return render(result.tokens)
