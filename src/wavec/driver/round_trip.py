"""Writing a module in some format, and reading that back so that it can be run."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Format, Input
from wavec.driver.streams import encoded
from wavec.ir.module import Module


def quiet(compilation: Compilation) -> Compilation:
    compilation.on_warning = lambda warning: None
    return compilation


def written(module: Module, compilation: Compilation, target: Format) -> Input:
    """For an optimized module, which the writer may change."""
    return Input(f"<as {target.name}>", encoded(compilation.write(module, target)), target)


def read_back(file: Input, original: Module, compilation: Compilation) -> Module:
    """Text does not say all that it was written for, so that is taken from its origin."""
    again = quiet(Compilation())
    again.source.stage, again.source.shader_model = original.stage, original.shader_model
    again.source.enable_16bit_types = compilation.source.enable_16bit_types or original.native_16bit
    again.source.for_vulkan = compilation.source.for_vulkan
    return again.read(file)
