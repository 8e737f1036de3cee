"""A module compiled for one wave size, on this processor."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Final

import llvmlite.binding as llvm

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.run.interpreter.program import Program
from wavec.run.jit.arithmetic import C_FUNCTIONS
from wavec.run.jit.control import Control
from wavec.run.jit.groups import PARAMETERS, Worker
from wavec.run.jit.operations import is_for_the_host
from wavec.run.jit.wave import FRAME, GROUP_MEMORY, HOST, POINT, WAVE_INDEX, WORKSPACE, WaveCode
from wavec.run.jit.workspace import Layout, check_size
from wavec.support.diagnostics import error_at

_ENTRY: Final = "run_groups"
_SIGNATURE: Final = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(PARAMETERS))
_MOST_LINES: Final = 1_000_000  # LLVM takes a minute for so many, and cannot be interrupted
_COMPILING: Final = threading.Lock()


class Kernel:
    """It holds no state of any run."""

    def __init__(self, program: Program, wave_size: int, flushes_denormals: bool) -> None:
        body = program.module.entry.body
        for op in walk(body):
            if op.info is ops.CALL:
                raise error_at(op.location, "the JIT cannot run a call that was not inlined")
        self.program = program
        self.layout = Layout(program, wave_size)
        wave = WaveCode(self.layout, flushes_denormals)
        Control(wave).write_body()
        self.sites = wave.sites
        self.suspends = bool(wave.suspension.constructs)
        check_size(self.layout.size(self.suspends), body.location)
        self.may_spin = bool(wave.suspension.spinning)
        self.needs_interpreter = any(map(is_for_the_host, wave.sites))
        text = _module_text(wave, self.suspends)
        if text.count("\n") > _MOST_LINES:
            message = f"the shader is too large for the JIT, at over {_MOST_LINES} instructions"
            raise error_at(body.location, f"{message}; use the reference engine")
        if "half" in text and not _converts_halves():
            raise error_at(body.location, "the JIT needs a processor with F16C for 16-bit floats")
        with _COMPILING:
            self._engine = _compile(text)
        self.run_groups: Callable[..., None] = _SIGNATURE(self._engine.get_function_address(_ENTRY))


def _module_text(wave: WaveCode, suspends: bool) -> str:
    pointers = [
        str(pointer) if pointer in (WORKSPACE, HOST) else f"ptr noalias {pointer.name}"
        for pointer in [*PARAMETERS, GROUP_MEMORY, FRAME]
    ]
    header = f"internal i32 @wave({', '.join(pointers)}, {WAVE_INDEX}, {POINT}) nounwind"
    worker = Worker(wave.layout, suspends).function(_ENTRY)
    return "\n\n".join([*wave.code.globals.values(), wave.code.function(header), worker])


@cache
def _features() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "win32":  # where LLVM would find the old msvcrt's, and not Python's
        runtime = ctypes.CDLL("ucrtbase")
        for name in C_FUNCTIONS:
            llvm.add_symbol(name, ctypes.cast(runtime[name], ctypes.c_void_p).value)
    return llvm.get_host_cpu_features()


def _converts_halves() -> bool:
    """Otherwise LLVM calls a library that the process may lack. Only x86 has the choice."""
    return bool(_features().get("f16c", True))


def _target_machine() -> Any:
    features = _features().flatten()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=2, jit=True)


def _optimized(text: str, machine: Any) -> Any:
    """The shader is optimized already: LLVM's own pipeline takes thrice as long, for little."""
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_sccp_pass()
    passes.add_simplify_cfg_pass()
    passes.add_aggressive_dce_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module


def _compile(text: str) -> Any:
    machine = _target_machine()
    engine = llvm.create_mcjit_compiler(_optimized(text, machine), machine)
    engine.finalize_object()
    return engine
