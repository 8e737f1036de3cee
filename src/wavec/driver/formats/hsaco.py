"""HSA code objects."""

from __future__ import annotations

from wavec.amdgpu.code_object import write_code_object
from wavec.driver.compilation import Compilation
from wavec.driver.formats.amdgpu import compile_program
from wavec.ir.module import Module


def write(module: Module, compilation: Compilation) -> bytes:
    return write_code_object(compile_program(module, compilation))
