"""The AMDGPU back end, from a compute shader to a program."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from wavec.amdgpu import abi, cleanup, motion, waits
from wavec.amdgpu.abi import Signature
from wavec.amdgpu.allocation import allocate_registers
from wavec.amdgpu.far_branches import STRETCH, Code, bridge_far_branches
from wavec.amdgpu.isa.layout import lay_out
from wavec.amdgpu.isa.model import (
    CODE_END,
    KERNEL_ALIGNMENT,
    Align,
    Constant,
    Instruction,
    Label,
    Program,
    Symbol,
)
from wavec.amdgpu.isa.rules import settle
from wavec.amdgpu.isa.targets import PROCESSORS, Target
from wavec.amdgpu.local_memory import place_variables
from wavec.amdgpu.machine import SCALAR, VECTOR, Instr, MachineFunction, format_function
from wavec.amdgpu.masks import lower_masks
from wavec.amdgpu.prepare import prepare
from wavec.amdgpu.selection.kernel import select_instructions
from wavec.amdgpu.verifier import verify
from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Const
from wavec.passes.lower_builtins import lower_builtins
from wavec.passes.lower_typed_buffers import lower_typed_buffers
from wavec.passes.manager import run_passes
from wavec.passes.specialize import specialize
from wavec.support.diagnostics import UsageError, error_at
from wavec.support.limits import MAX_GROUP_THREADS

DEFAULT_PROCESSOR: Final = "gfx1030"
_MOVERS: Final = ("machine-cse", "machine-licm", "machine-sink")
_VERIFIABLE: Final = ("isel", *_MOVERS, "machine-dce", "lower-masks")
PHASES: Final = (*_VERIFIABLE, "regalloc", "branch-folding", "insert-waits", "hazards")

_VECTOR_REGISTERS: Final = 256  # for each of the 256 threads that a compute unit runs at once
_CACHE_LINE: Final = 64
_PREFETCHED_WORDS: Final = 48  # gfx10 fetches this far past the line of the last instruction


@dataclass
class Options:
    processor: str = ""
    wave_size: int = 0  # 0 leaves it to the shader, and then to the processor
    optimizes: bool = True
    flushes_denormals: bool = False  # in 32-bit arithmetic
    verifies: bool = False
    stop_after: str = ""  # one of PHASES
    register_limit: int = 0  # of each bank, if it is to be lower than the hardware's


@dataclass
class Kernel:
    """A module, and where it must differ from wavec's own conventions."""

    module: Module
    signature: Signature | None = None
    most_threads: int = 0  # if set, a group has any shape within this and the module's extents


def choose_target(module: Module, options: Options) -> Target:
    processor = options.processor or DEFAULT_PROCESSOR
    if processor not in PROCESSORS:
        known = ", ".join(PROCESSORS)
        raise UsageError(f"the processor '{processor}' is not supported; use one of {known}")
    sizes = [64] if processor == "gfx900" else [32, 64]
    if options.wave_size and options.wave_size not in sizes:
        raise UsageError(f"{processor} has no waves of {options.wave_size} lanes")
    sizes = [options.wave_size] if options.wave_size else sizes
    least, most, preferred = [*module.wave_sizes, 0, 0, 0][:3]
    allowed = [size for size in sizes if not least or least <= size <= (most or least)]
    if not allowed:
        message = f"a wave size of {least} is not supported on {processor}"
        raise error_at(module.entry.body.location, message)
    return Target(processor, preferred if preferred in allowed else allowed[0])


def compile_kernels(kernels: list[Kernel], options: Options) -> Program | str:
    """The program, or with `stop_after`, the text of the machine IR. The modules are changed."""
    program = Program(choose_target(kernels[0].module, options))
    listings = []
    for kernel in kernels:
        if choose_target(kernel.module, options) != program.target:
            raise error_at(kernel.module.entry.body.location, "the kernels' wave sizes differ")
        listings.append(_compile(kernel, program, options))
    if options.stop_after:
        return "\n".join(listings)
    if not program.target.is_gfx9:
        end = program.target.opcodes["s_code_end"]
        program.code.append(Align(_CACHE_LINE, CODE_END))
        program.code += [Instruction(end, ()) for _ in range(_PREFETCHED_WORDS)]
    if len(program.code) > 2 * STRETCH:
        lay_out(program)  # which refuses a branch that crowded islands have put out of reach
    return program


def compile_module(module: Module, options: Options) -> Program:
    program = compile_kernels([Kernel(module)], options)
    assert isinstance(program, Program)
    return program


def _compile(kernel: Kernel, program: Program, options: Options) -> str:
    """Add the kernel to the program, or with `stop_after`, give the text of its machine IR."""
    module, target = kernel.module, program.target
    specialize(module)
    extents = [extent.bits for extent in module.group_size if isinstance(extent, Const)]
    threads = kernel.most_threads or math.prod(extents)
    if refused := _unsupported(module, threads):
        raise error_at(module.entry.body.location, f"{refused} is not supported on AMDGPU")
    if len(module.functions) > 1:
        run_passes(module, ["inline", "globaldce"])
    lower_typed_buffers(module)
    signature = kernel.signature or abi.default_signature(module)
    lower_builtins(module, extents, target.wave_size)
    memory = place_variables(module)
    prepare(module, target, options.flushes_denormals)
    function = select_instructions(module, target, signature, memory)
    _run_phases(function, _register_limits(target, threads, options), options)
    if options.stop_after:
        return format_function(function)
    _emit(function, program)
    if signature.is_shader:
        if function.private_size:
            message = "private memory is not supported in amdgpu_cs"
            raise error_at(module.entry.body.location, message)
        program.shaders.append(function.name)
        return ""
    program.kernels[function.name] = abi.descriptor(function, signature, options.flushes_denormals)
    required_size = [] if kernel.most_threads else extents
    described = abi.metadata(function, signature, module, threads, required_size)
    program.metadata["amdhsa.version"] = [1, 2]
    program.metadata["amdhsa.target"] = f"amdgcn-amd-amdhsa--{target.processor}"
    program.metadata.setdefault("amdhsa.kernels", []).append(described)
    return ""


def _unsupported(module: Module, threads: int) -> str:
    """What keeps the entry from being a kernel, or ""."""
    name = module.entry.name
    if module.entry.body.results:
        return "a function that returns a value"
    if module.stage != COMPUTE:
        return f"a {module.stage} shader"
    if not name or not name.isprintable() or '"' in name or "\\" in name:
        return f"the kernel name {name!r}"
    return "" if 0 < threads <= MAX_GROUP_THREADS else f"a group of {threads} threads"


def _run_phases(function: MachineFunction, limits: dict[str, int], options: Options) -> None:
    phases: list[Callable[[MachineFunction], None]] = [
        lambda _: None,
        motion.eliminate_common,
        motion.hoist,
        motion.sink,
        motion.remove_dead_code,
        lower_masks,
        lambda function: _allocate(function, limits),
        cleanup.simplify_branches,
        waits.insert_waits,
        waits.avoid_hazards,
    ]
    for name, phase in zip(PHASES, phases, strict=True):
        if options.optimizes or name not in _MOVERS:
            phase(function)
        if options.verifies and name in _VERIFIABLE:
            verify(function, name)
        if name == options.stop_after:
            return


def _register_limits(target: Target, threads: int, options: Options) -> dict[str, int]:
    """All the waves of a group must fit in one compute unit."""
    vectors = _VECTOR_REGISTERS // -(-threads // _VECTOR_REGISTERS) & ~7
    limits = {SCALAR: target.sgpr_count, VECTOR: vectors}
    return {bank: min(most, options.register_limit or most) for bank, most in limits.items()}


def _allocate(function: MachineFunction, limits: dict[str, int]) -> None:
    abi.drop_unused_inputs(function)
    allocate_registers(function, limits)
    cleanup.use_physical_registers(function)


def _emit(function: MachineFunction, program: Program) -> None:
    prefix = f".L{function.name}."
    targets = {instr.target for instr in function.instrs()}
    code: Code = []
    for block in function.blocks:
        if block in targets:
            code.append(Label(f"{prefix}{block.number}"))
        code += [_instruction(instr, function.target, prefix) for instr in block.instrs]
    program.code += [Align(KERNEL_ALIGNMENT), Label(function.name)]
    program.code += bridge_far_branches(code, function.target, prefix)
    if function.memory.constants:
        program.data += [Align(8), Label(function.constants_label), function.memory.constants]


def _instruction(instr: Instr, target: Target, prefix: str) -> Instruction:
    opcode = target.opcodes[instr.name]
    shown = instr.defs[: len(opcode.results)] + instr.uses[: len(opcode.sources)]
    if instr.target is not None:
        shown = [Symbol(f"{prefix}{instr.target.number}")]
    operands = tuple([Constant(each) if isinstance(each, int) else each for each in shown])
    instruction = Instruction(opcode, operands, instr.modifiers)  # type: ignore[arg-type]
    settle(instruction, target)
    return instruction
