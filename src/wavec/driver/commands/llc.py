"""`wavec llc`: LLVM IR to AMDGPU code, with llc's flags."""

from __future__ import annotations

import os
from typing import Final

from wavec.amdgpu.backend import PHASES, Options, compile_kernels
from wavec.amdgpu.isa.printer import format_program
from wavec.driver import status
from wavec.driver.compilation import Compilation
from wavec.driver.flags import Arguments, Flag, FlagTable, ignored
from wavec.driver.formats import FORMATS, llvm, open_input
from wavec.driver.llvm_kernels import kernels_of
from wavec.driver.streams import STANDARD_STREAM, protect_inputs, write_output
from wavec.passes.pipelines import optimize
from wavec.support.diagnostics import UsageError

FLAGS: Final = FlagTable(
    "[IN] [-mcpu=GPU] [-o OUT]",
    [
        Flag("-o", "FILE", "where to write; the default is IN with `.s`, or standard output"),
        Flag("-mtriple", "TRIPLE", "amdgcn-amd-amdhsa, or another that starts with amdgcn"),
        Flag("-march", "ARCH", "amdgcn"),
        Flag("-mcpu", "GPU", "gfx900, gfx1010 or gfx1030, which is the default"),
        Flag("-mattr", "LIST", "+wavefrontsize32 or +wavefrontsize64"),
        Flag("-O", "LEVEL", "optimize: 0 to 3; the default is 2"),
        Flag("-filetype", "TYPE", "asm, which is the default; or null, to write nothing"),
        Flag("-verify-machineinstrs", "", "check the machine IR after each phase"),
        Flag("-stop-after", "PHASE", "write the machine IR as that phase leaves it"),
        ignored("-global-isel -global-isel=0 -global-isel=1", "", "there is one selector"),
        ignored("-amdgpu-atomic-optimizer-strategy", "NAME", "atomics stay as they are written"),
    ],
    any_dashes=True,
)

_WAVE_SIZES: Final = {
    "+wavefrontsize32": 32, "-wavefrontsize64": 32, "+wavefrontsize64": 64, "-wavefrontsize32": 64,
}  # fmt: skip


def run(arguments: Arguments) -> int:
    path = arguments.only_input() if arguments.inputs else STANDARD_STREAM
    beside = path if path == STANDARD_STREAM else os.path.splitext(path)[0] + ".s"
    output = arguments.value("-o", beside)
    protect_inputs([path], [output])
    level = arguments.choice("-O", ("0", "1", "2", "3"), "2")
    is_silent = arguments.choice("-filetype", ("asm", "null"), "asm") == "null"
    arguments.choice("-march", ("amdgcn",), "amdgcn")
    options = Options(arguments.value("-mcpu"), _wave_size(arguments), level != "0")
    options.verifies = arguments.has("-verify-machineinstrs")
    if arguments.has("-stop-after"):
        options.stop_after = arguments.choice("-stop-after", PHASES)
    file = open_input(path, FORMATS["llvm"].name)

    def compile_file() -> str:
        source = llvm.parse(file)
        triple = arguments.value("-mtriple") or ("" if arguments.has("-march") else source.triple)
        if triple and triple.partition("-")[0] != "amdgcn":
            raise UsageError(f"the triple '{triple}' is not supported; use amdgcn-amd-amdhsa")
        kernels = kernels_of(source, file.path)
        for kernel in kernels:
            optimize(kernel.module, level)
        compiled = compile_kernels(kernels, options)
        return compiled if isinstance(compiled, str) else format_program(compiled)

    text = Compilation().step(compile_file)
    if not is_silent:
        write_output(output, text)
    return status.DONE


def _wave_size(arguments: Arguments) -> int:
    size = 0
    for feature in filter(None, ",".join(arguments.values("-mattr")).split(",")):
        if feature not in _WAVE_SIZES:
            raise UsageError(f"the feature '{feature}' is not supported")
        size = _WAVE_SIZES[feature]
    return size
