"""The Metal Shading Language, which wavec only writes."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.ir.module import Module
from wavec.shading.msl.writer import write_msl


def write(module: Module, compilation: Compilation) -> str:
    return write_msl(module, compilation.text, compilation.diagnostics)
