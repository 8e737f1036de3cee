"""Reading a DXIL shader: its container, its properties and its entry point."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.layout import ImageType, SamplerType
from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Value, word
from wavec.ir.validator import validate
from wavec.llvm import model
from wavec.llvm.bitcode.reader import read_bitcode
from wavec.llvm.bitcode.span import Span
from wavec.llvm.dxil import container, enums, features, opcodes
from wavec.llvm.dxil.fields import Fields, named
from wavec.llvm.dxil.reading.arithmetic import read_arithmetic
from wavec.llvm.dxil.reading.buffers import read_atomic, read_buffer_call, stored_type
from wavec.llvm.dxil.reading.calls import DxCall, operation_of
from wavec.llvm.dxil.reading.images import read_image_call
from wavec.llvm.dxil.reading.lanes import read_lane_call
from wavec.llvm.dxil.reading.resources import Resources
from wavec.llvm.dxil.reading.root_signature import root_signature_text
from wavec.llvm.dxil.reading.varyings import Varyings
from wavec.llvm.model import Instruction
from wavec.llvm.reading.function import FunctionReader
from wavec.llvm.reading.memory import ref_of
from wavec.llvm.reading.module import set_group_size
from wavec.llvm.reading.program import Program
from wavec.llvm.reading.storage import Storage
from wavec.support.diagnostics import error_at
from wavec.support.source import RecordedLocation

_STAGES: Final = {profile: stage for stage, profile in enums.PROFILES.items()}
_BREAK_CONDITION: Final = "dx.break.cond"
_MANGLED: Final = "\x01?"


def read_dxil(data: bytes, path: str) -> Module:
    """A container, or bare bitcode."""
    if not data.startswith(container.MAGIC):
        source = read_bitcode(Span(data, path))
        return read_dxil_module(source, source, path)
    parts = container.read_container(data, path)
    source = names = read_bitcode(container.main_bitcode(parts, path))
    if "STAT" in parts:
        names = read_bitcode(container.program_bitcode(parts["STAT"]))
    module = read_dxil_module(source, names, path)
    if "RTS0" in parts:
        module.root_signature = root_signature_text(parts["RTS0"])
    return module


def read_dxil_module(source: model.Module, names: model.Module, path: str) -> Module:
    """`names` is the module that reflection reads, where there is one."""
    at = RecordedLocation(path)
    profile, record = named(source, "dx.shaderModel"), named(source, "dx.entryPoints")
    prefix = profile.at(0).own_text()
    if prefix not in _STAGES:
        raise error_at(at, f"only compute, vertex and pixel shaders are supported, not '{prefix}'")
    entry = record.at(0).value
    if not isinstance(entry, model.Function) or not entry.blocks or entry.arguments:
        raise error_at(at, "dx.entryPoints does not name a function that can be an entry point")
    for function in source.functions:
        function.location = function.location or at
    program = Program(Storage(source), entry, _STAGES[prefix])
    module = program.module
    module.shader_model = (profile.number(1), profile.number(2))
    _read_properties(module, entry, record.at(4))
    _Reader(program, Resources(program, names), Varyings(program, record.at(2))).read_all()
    for variable in module.variables:
        if variable.name.startswith(_MANGLED):
            variable.name = variable.name[len(_MANGLED) :].partition("@")[0]
    validate(module)
    if module.stage == COMPUTE and module.shader_model >= (6, 6):
        module.quad_grid = _has_square_quads(module, record.at(4).tag(enums.GROUP_SIZE_TAG))
    return module


def _read_properties(module: Module, entry: model.Function, tags: Fields) -> None:
    flags = tags.tag(enums.FLAGS_TAG).own_number()
    module.robust = True
    module.native_16bit = bool(flags & features.NATIVE_16BIT)
    module.early_depth = bool(flags & features.EARLY_DEPTH)
    module.helpers_in_waves = entry.attributes.string("waveops-include-helper-lanes") is not None
    if module.stage == COMPUTE:
        set_group_size(module, [tags.tag(enums.GROUP_SIZE_TAG).number(axis) for axis in range(3)])
    sizes = tags.tag(enums.WAVE_RANGE_TAG).each() or tags.tag(enums.WAVE_SIZE_TAG).each()
    module.wave_sizes = [size.own_number() for size in sizes if size.own_number()]


def _has_square_quads(module: Module, size: Fields) -> bool:
    if size.number(0) % 2 or size.number(1) % 2:
        return False
    return any(op.info.flags & ops.HELPERS for op in walk(module.entry.body))


def _is_break_condition(pointer: model.Value) -> bool:
    while isinstance(pointer, model.ConstantExpression):
        pointer = pointer.instruction.operands[0]
    return isinstance(pointer, model.GlobalVariable) and pointer.name == _BREAK_CONDITION


class _Reader(FunctionReader):
    def __init__(self, program: Program, resources: Resources, varyings: Varyings) -> None:
        super().__init__(program)
        self.resources = resources
        self.varyings = varyings
        self.members_used: dict[model.Value, int] = {}  # of each aggregate, a bit a member
        for function in program.source.functions:
            for block in function.blocks:
                for instruction in block.instructions:
                    self._survey(instruction)
        resources.finish_survey()

    def _survey(self, instruction: Instruction) -> None:
        for operand in instruction.operands:
            if operand.type.kind == model.STRUCT:
                path = instruction.indices if instruction.opcode == "extractvalue" else ()
                members = 1 << path[0] if path and path[0] < 64 else -1
                self.members_used[operand] = self.members_used.get(operand, 0) | members
        op = operation_of(instruction)
        if op is None or op.result == "H" or "H" not in op.operands:
            return
        at = instruction.location or self.program.entry.location
        for position, letter in enumerate(op.operands, 1):
            if letter == "H":
                self.resources.origin(instruction.operands[position])
        resource = self.resources.origin(instruction.operands[1])[0]
        if op.name.startswith("Atomic"):
            resource.atomics += self.layout.scalar_types(instruction.type, at)
        elif op.name.endswith(("BufferLoad", "BufferStore")):
            moved = instruction.type if op.result == "R" else instruction.operands[4].type
            for type in self.layout.scalar_types(moved, at)[:1]:
                resource.accessed.append(stored_type(type, self.program.module.native_16bit))
        resource.has_counter = resource.has_counter or op.name == "BufferUpdateCounter"

    def is_precise(self, instruction: Instruction) -> bool:
        if instruction.opcode in model.BINARY_OPCODES or instruction.opcode == "fcmp":
            return "fast" not in instruction.flags
        return instruction.attachment("dx.precise") is not None

    def read(self, instruction: Instruction) -> None:
        if instruction.opcode == "load" and _is_break_condition(instruction.operands[0]):
            self.define(instruction, [word(0)])
            self.guards.add(instruction)
        else:
            super().read(instruction)

    def read_external(self, call: Instruction, name: str) -> bool:
        if not name.startswith("dx.op."):
            return super().read_external(call, name)
        op = operation_of(call)
        if op is None:
            code = Fields(call.operands[0] if call.operands else None).own_number()
            fault = "has the wrong operands" if code in opcodes.BY_CODE else "is not supported"
            raise self.error(f"the DXIL operation {code}, '{name}', {fault}")
        if op.result != "H":  # a handle is made where it is used
            dx = DxCall(self, call, op)
            if call.type.kind == model.STRUCT:
                dx.wanted &= self.members_used.get(call, 0)
            self.define(call, self._read_operation(dx))
        return True

    def _read_operation(self, call: DxCall) -> list[Value]:
        results = read_lane_call(call)
        if results is None:
            results = self.varyings.read(call)
        if results is not None:
            return results
        return self._read_access(call) if call.letters.startswith("H") else read_arithmetic(call)

    def _read_access(self, call: DxCall) -> list[Value]:
        resource = self.resources.origin(call.operands[0])[0]
        start = self.resources.start(self, call.operands[0])
        content = start.variable.content
        if call.name.endswith("SamplePosition"):
            raise call.unsupported()
        if isinstance(content, SamplerType):
            raise call.malformed()
        if not isinstance(content, ImageType):
            return read_buffer_call(call, resource, start)
        if call.name.startswith("Atomic"):
            return [read_atomic(call, resource, start)]
        sampler: list[Value] = []
        if call.letters.startswith("HH"):
            sampler = [ref_of(self.b, self.resources.start(self, call.operands[1]))]
        writable = start.variable.is_writable()
        return read_image_call(call, content, ref_of(self.b, start), sampler, writable)
