"""Reading a function of an LLVM module, with all that it calls, as a compute shader."""

from __future__ import annotations

from typing import Final

from wavec.ir import arguments, ops
from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Function, Value, word
from wavec.ir.types import I32
from wavec.ir.validator import validate
from wavec.llvm import model
from wavec.llvm.arguments import recorded_arguments
from wavec.llvm.model import Instruction
from wavec.llvm.reading import amdgcn, buffers, intrinsics
from wavec.llvm.reading.function import FunctionReader
from wavec.llvm.reading.memory import Pointer
from wavec.llvm.reading.program import Program
from wavec.llvm.reading.storage import Storage
from wavec.llvm.reading.whole_wave import WholeWave, whole_wave_reads
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_GROUP_THREADS
from wavec.support.source import RecordedLocation

KERNEL_CONVENTIONS: Final = ("amdgpu_kernel", "amdgpu_cs")
_DEFAULT_KERNEL_THREADS: Final = 64


def read_module(source: model.Module, path: str, entry_name: str = "") -> Module:
    return read_program(Storage(source), find_entry(source, path, entry_name)).module


def find_entry(source: model.Module, path: str, name: str = "") -> model.Function:
    """The function of that name; else the only kernel, `main`, or the only one nobody calls."""
    defined = [function for function in source.functions if function.blocks]
    called = {
        instruction.callee
        for function in defined
        for block in function.blocks
        for instruction in block.instructions
    }
    choices = [[function for function in defined if function.name == name]]
    if not name:
        choices = [
            [function for function in defined if function.convention in KERNEL_CONVENTIONS],
            [function for function in defined if function.name == "main"],
            [function for function in defined if function not in called],
            defined,
        ]
    for choice in choices:
        if len(choice) == 1:
            return choice[0]
    message = f"there is no function '{name}'" if name else "the module defines no function"
    if defined and not name:
        listed = ", ".join([function.name for function in defined])
        message = f"choose the entry point with -E; the functions are {listed}"
    raise error_at(RecordedLocation(path), message)


def read_program(storage: Storage, entry: model.Function, is_whole: bool = True) -> Program:
    """Without recorded arguments, a pointer is a buffer bound at its position among the
    arguments, and the other arguments are the entry's parameters."""
    program = Program(storage, entry, COMPUTE, is_whole)
    _read_dispatch(entry, program.module)
    _Reader(program).read_all()
    validate(program.module)
    return program


def set_group_size(module: Module, extents: list[int]) -> None:
    if not 0 < extents[0] * extents[1] * extents[2] <= MAX_GROUP_THREADS:
        at = module.entry.body.location
        raise error_at(at, f"a group must have 1 to {MAX_GROUP_THREADS} threads")
    module.group_size = [word(extent) for extent in extents]


def _read_dispatch(entry: model.Function, module: Module) -> None:
    extents = [_DEFAULT_KERNEL_THREADS if entry.convention in KERNEL_CONVENTIONS else 1, 1, 1]
    most = (entry.attributes.string("amdgpu-flat-work-group-size") or "").rpartition(",")[2]
    if most.isdecimal() and len(most) < 10:
        extents[0] = int(most)
    for kind, node in entry.metadata:
        stated = [field.value for field in node.operands if isinstance(field, model.IntConstant)]
        if kind == "reqd_work_group_size" and len(stated) == 3:
            extents = stated
    set_group_size(module, extents)
    features = (entry.attributes.string("target-features") or "").split(",")
    module.wave_sizes = [size for size in (32, 64) if f"+wavefrontsize{size}" in features][:1]


class _Reader(FunctionReader):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.wave = WholeWave(self.b)
        self.whole_reads: set[model.Value] = set()

    def begin_function(self, source: model.Function, function: Function) -> None:
        program = self.program
        self.whole_reads = whole_wave_reads(source)
        if function is not program.module.entry:
            return
        recorded = recorded_arguments(program.entry) if program.is_whole else None
        at = program.entry.location
        resources: set[model.Value] = set()
        if program.is_whole:
            resources = buffers.resources_of(program.entry)
        for position, argument in enumerate(program.entry.arguments):
            if recorded is not None and recorded[position].role != arguments.PARAMETER:
                self._define_recorded(argument, recorded[position])
            elif argument.type.kind == model.POINTER or argument in resources:
                self._define_buffer(argument, position, argument not in resources)
            else:
                params = program.parameters(argument, at)
                function.params += params
                self.values[argument] = list(params)

    def _define_buffer(self, argument: model.Argument, position: int, is_address: bool) -> None:
        program, name = self.program, argument.name or f"arg{position}"
        is_local = argument.type.size in (model.GROUP_SPACE, model.STACK_SPACE)
        if program.is_whole and is_address and is_local:
            raise self.error(f"the argument '%{name}' points to a group's or a lane's own memory")
        variable = program.add_buffer(name, position, is_address, program.entry.location)
        program.variables[argument] = variable
        self.pointers[argument] = Pointer(variable)

    def _define_recorded(self, argument: model.Argument, meaning: arguments.Argument) -> None:
        program, b = self.program, self.b
        if meaning.variable is not None:
            self.pointers[argument] = Pointer(program.add(meaning.variable))
        elif meaning.role == arguments.GROUP_COUNT:
            counts = program.builtin("group_count")
            self.values[argument] = b.load(counts, [word(meaning.number)], I32)
        else:
            buffer = self.pointers[program.entry.arguments[meaning.number]].variable
            if meaning.role == arguments.SIZE:
                self.values[argument] = [b.emit(ops.ARRAY_LENGTH, I32, [buffer])]
            else:
                self.pointers[argument] = Pointer(buffer)
                self.pointers[argument].is_counter = True

    def read_external(self, call: Instruction, name: str) -> bool:
        if not name.startswith("llvm.amdgcn."):
            return super().read_external(call, name)
        stem = intrinsics.stem_of(name).removeprefix("amdgcn.")
        results: list[Value] | None = None
        if buffers.buffer_action(call) and self.program.is_whole:
            results = buffers.read_buffer_access(self, call)
        elif all(value.type.kind != model.POINTER for value in [call, *call.operands]):
            args = [value for operand in call.operands for value in self.scalars(operand)]
            types = self.layout.scalar_types(call.type, self.b.location)
            is_whole = call in self.whole_reads
            results = amdgcn.read_lane_move(self.wave, stem, args, is_whole)
            if results is None:
                results = amdgcn.read_intrinsic(self.b, self.program, stem, types, args)
        if results is None:
            raise self.error(f"the intrinsic '{name}' is not supported")
        self.define(call, results)
        return True
