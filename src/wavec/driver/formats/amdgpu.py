"""AMDGPU assembly. What is read can be run and checked, but not compiled further."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module
from wavec.support.source import RecordedLocation

if TYPE_CHECKING:
    from wavec.amdgpu.isa.model import Program


def read(file: Input, compilation: Compilation) -> Module:
    from wavec.amdgpu.isa.parser import parse_program
    from wavec.run.emulator.kernels import kernel_module

    program, wanted = parse_program(file.source()), compilation.source.entry
    is_moot = len(program.kernels) == 1  # as when -E is meant for the other side of a check
    return kernel_module(program, "" if is_moot else wanted, RecordedLocation(file.path))


def compile_program(module: Module, compilation: Compilation) -> Program:
    from wavec.amdgpu.backend import Options, compile_module

    options = Options(compilation.mcpu, compilation.wave_size, compilation.level != "0")
    options.flushes_denormals = compilation.dxil.denormals == "ftz"
    return compile_module(module, options)


def write(module: Module, compilation: Compilation) -> str:
    from wavec.amdgpu.isa.printer import format_program

    return format_program(compile_program(module, compilation))
