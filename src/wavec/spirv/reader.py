"""Reads one entry point of a SPIR-V module for Vulkan, without simplifying it."""

from __future__ import annotations

from typing import Final

from wavec.cfg.closing import close_values
from wavec.ir import module as m
from wavec.ir.folding import specialized
from wavec.ir.module import Module
from wavec.ir.nodes import PRECISE, Function, word
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.binary import Binary, Instruction
from wavec.spirv.grammar import entries, name_of
from wavec.spirv.reading import constants
from wavec.spirv.reading.blocks import SpirvFunction
from wavec.spirv.reading.context import WHOLE, Context
from wavec.spirv.reading.control import Program
from wavec.spirv.reading.entities import SpirvType, Text
from wavec.spirv.reading.instructions import read_extended, read_line
from wavec.spirv.reading.specialized import read_specialized
from wavec.spirv.reading.types import TYPE_OPCODES, read_type
from wavec.spirv.reading.variables import VariableReader
from wavec.spirv.vocabulary import EXECUTION_MODELS
from wavec.support.diagnostics import CompileError, Diagnostics, error_at
from wavec.support.source import RecordedLocation

_STAGES: Final = {model: stage for stage, model in EXECUTION_MODELS.items()}

# fmt: off
# The beginnings of the names of the capabilities that can be read. Of those for other stages, a
# pixel shader's builtins need some, and other entry points may need the rest.
_CAPABILITIES: Final = (
    "Matrix", "Shader", "Geometry", "Tessellation", "Float16", "Float64", "Int8", "Int16", "Int64",
    "Image", "Sampled", "Storage", "Uniform", "InputAttachment", "ClipDistance", "CullDistance",
    "SampleRateShading", "SparseResidency", "MinLod", "DerivativeControl", "InterpolationFunction",
    "MultiView", "GroupNonUniform", "SubgroupBallotKHR", "SubgroupVoteKHR", "DrawParameters",
    "DeviceGroup", "VariablePointers", "DenormPreserve", "SignedZeroInfNanPreserve",
    "RoundingModeRTE", "StencilExportEXT", "FragmentFullyCoveredEXT", "FragmentBarycentricKHR",
    "FragmentShadingRateKHR", "FragmentShaderPixelInterlockEXT", "ComputeDerivativeGroup",
    "FragmentShaderSampleInterlockEXT", "RuntimeDescriptorArray", "VulkanMemoryModel",
    "DemoteToHelperInvocation", "DotProduct", "AtomicFloat16", "AtomicFloat32", "AtomicFloat64",
    "ExpectAssumeKHR", "QuadControlKHR", "FloatControls2", "FMAKHR", "ReplicatedCompositesEXT",
    "SampleMaskPostDepthCoverage",
)
# Modes that ask for nothing that the IR does not do anyway.
_IMPLIED_MODES: Final = (
    "OriginUpperLeft", "DepthReplacing", "DepthUnchanged", "StencilRefReplacingEXT",
    "MaximallyReconvergesKHR", "SubgroupUniformControlFlowKHR", "RequireFullQuadsKHR",
    "QuadDerivativesKHR", "DerivativeGroupLinearKHR", "DenormPreserve", "RoundingModeRTE",
)
# The engines honour these, but no writer asks a device for them.
_UNWRITTEN_MODES: Final = (
    "DenormPreserve", "RoundingModeRTE", "SignedZeroInfNanPreserve", "RequireFullQuadsKHR",
    "QuadDerivativesKHR",
)
_IGNORED: Final = {
    o.Nop, o.Source, o.SourceContinued, o.SourceExtension, o.ModuleProcessed, o.Extension,
    o.EntryPoint, o.DecorationGroup, o.ExtInstWithForwardRefsKHR,
}
# fmt: on


def read_spirv(
    data: bytes, path: str, diagnostics: Diagnostics, entry: str = "", stage: str = ""
) -> Module:
    """`entry` and `stage` choose among several entry points. An empty one matches any."""
    binary = Binary(data, path)
    if not (1, 0) <= binary.version <= (1, 6):
        major, minor = binary.version
        raise error_at(RecordedLocation(path), f"word 1: SPIR-V {major}.{minor} is not supported")
    points = [x for x in binary.instructions if x.opcode == o.EntryPoint]
    if not points:
        raise error_at(RecordedLocation(path), f"word {len(data) // 4}: there is no entry point")
    point = _choose_entry_point(points, entry, stage)
    lists_resources = len(points) > 1 and binary.version >= (1, 4)
    return _ModuleReader(point, lists_resources, diagnostics).read(binary)


def _choose_entry_point(points: list[Instruction], entry: str, stage: str) -> Instruction:
    matches = [
        point
        for point in points
        if entry in ("", point.string(2)[0]) and stage in ("", _STAGES.get(point.operand(0)))
    ]
    if len(matches) != 1:
        problem = "several entry points match" if matches else "no entry point matches"
        known = [f"{p.string(2)[0]!r} ({name_of('ExecutionModel', p.operand(0))})" for p in points]
        raise points[0].error(f"{problem}; the module has {', '.join(known[:20])}")
    model = matches[0].operand(0)
    if model not in _STAGES:
        raise matches[0].error(f"the stage {name_of('ExecutionModel', model)} is not supported")
    return matches[0]


class _ModuleReader:
    def __init__(self, point: Instruction, lists_resources: bool, diagnostics: Diagnostics) -> None:
        self.point = point
        self.diagnostics = diagnostics
        name, interface = point.string(2)
        self.module = Module(
            _STAGES[point.operand(0)], Function(name, RecordedLocation(point.path))
        )
        self.context = Context(self.module, point)
        self.variables = VariableReader(self.context, point.operands[interface:], lists_resources)
        self.functions: dict[int, SpirvFunction] = {}
        self.types: dict[int, int] = {}  # of every result
        self.group_size_mode: Instruction | None = None
        self.has_group_size_constant = False
        self.is_interlocked = False

    def read(self, binary: Binary) -> Module:
        c, module = self.context, self.module
        code, c.builder = c.builder, constants.SpecBuilder(c)
        code.location = c.builder.location = module.entry.body.location
        self._read_declarations(binary)
        self.variables.finish()
        self._read_group_size()
        for variable in module.variables:
            if self.is_interlocked and variable.traits & m.WRITABLE:
                variable.traits |= m.ORDERED

        c.instruction, c.builder, c.in_function = self.point, code, True
        function = self.functions.get(self.point.operand(1))
        if function is None or function.parameters:
            raise c.error("it names no function that takes no arguments")
        body = module.entry.body
        Program(c, self.functions).read_entry(function, body)
        body.regions[0].ops[:0] = c.prologue.ops
        c.instruction = function.declaration
        try:
            close_values(body)
        except CompileError as error:
            raise c.restated(error) from None
        return module

    def _read_declarations(self, binary: Binary) -> None:
        c = self.context
        grammar = entries("Op")
        function: SpirvFunction | None = None
        for instruction in binary.instructions:
            c.instruction = instruction
            opcode = instruction.opcode
            if opcode in grammar and grammar[opcode].operands[:1] == ["t"]:
                c.require(c.literal(1) not in self.types, f"%{c.literal(1)} is defined twice")
                self.types[c.literal(1)] = c.literal(0)
            if function is None and opcode == o.Function:
                function = self.functions[c.literal(1)] = SpirvFunction(instruction)
            elif function is None:
                self._declaration(opcode)
            elif opcode == o.FunctionEnd:
                function.finish(instruction)
                function = None
            else:
                function.add(instruction, opcode == o.Switch and self._is_64_bit(c.literal(0)))
        c.require(function is None, "the module is cut short")

    def _is_64_bit(self, id: int) -> bool:
        type = self.context.entities.get(self.types.get(id, 0))
        return isinstance(type, SpirvType) and type.scalar.bits == 64

    def _declaration(self, opcode: int) -> None:
        c = self.context
        if opcode in TYPE_OPCODES:
            c.require(c.literal(0) not in c.entities, f"%{c.literal(0)} is defined twice")
            read_type(c)
        elif opcode in (o.ConstantNull, o.Undef) and c.type(0).is_specialized:
            read_specialized(c)
        elif opcode in constants.EXPRESSIONS:
            c.define(constants.EXPRESSIONS[opcode](c))
            if c.decoration(e.DecorationBuiltIn, c.literal(1)) == e.BuiltInWorkgroupSize:
                self.module.group_size = [c.as_word(size) for size in c.exactly(1, 3)]
                self.has_group_size_constant = True
        elif opcode == o.Variable:
            self.variables.read()
        elif opcode == o.Capability:
            name = name_of("Capability", c.literal(0))
            c.require(name.startswith(_CAPABILITIES), f"the capability {name} is not supported")
            self.module.native_16bit = self.module.native_16bit or "16" in name
        elif opcode == o.MemoryModel:
            name = name_of("AddressingModel", c.literal(0))
            c.require(name == "Logical", f"the addressing model {name} is not supported")
        elif opcode in (o.ExecutionMode, o.ExecutionModeId):
            if c.literal(0) == self.point.operand(1):
                self._mode(name_of("ExecutionMode", c.literal(1)))
        elif opcode in (o.String, o.ExtInstImport):
            c.entities[c.literal(0)] = Text(c.instruction.string(1)[0])
        elif opcode in (o.Line, o.NoLine):
            read_line(c)
        elif opcode == o.ExtInst:
            read_extended(c)
        elif opcode not in _IGNORED:
            self._annotation(opcode)

    def _annotation(self, opcode: int) -> None:
        c, instruction = self.context, self.context.instruction
        if opcode == o.Name:
            c.names[c.literal(0), WHOLE] = instruction.string(1)[0]
        elif opcode == o.MemberName:
            c.names[c.literal(0), c.literal(1)] = instruction.string(2)[0]
        elif opcode in (o.Decorate, o.DecorateId, o.DecorateString):
            c.decorations[c.literal(0), WHOLE, c.literal(1)] = (instruction, 2)
        elif opcode in (o.MemberDecorate, o.MemberDecorateString):
            c.decorations[c.literal(0), c.literal(1), c.literal(2)] = (instruction, 3)
        elif opcode in (o.GroupDecorate, o.GroupMemberDecorate):
            shared = [(key[2], at) for key, at in c.decorations.items() if key[0] == c.literal(0)]
            c.charge(len(c.decorations) + len(shared) * c.operand_count())
            by_member = opcode == o.GroupMemberDecorate
            for index in range(1, c.operand_count(), 1 + int(by_member)):
                member = c.literal(index + 1) if by_member else WHOLE
                for decoration, at in shared:
                    c.decorations[c.literal(index), member, decoration] = at
        else:
            raise c.error("this instruction is not supported outside a function")

    def _mode(self, name: str) -> None:
        c, module = self.context, self.module
        if name in _UNWRITTEN_MODES:
            message = f"what wavec writes will not ask the device for the mode {name}"
            self.diagnostics.warning(module.entry.body.location, message)
        if name in ("LocalSize", "LocalSizeId"):
            self.group_size_mode = c.instruction
        elif name == "EarlyFragmentTests":
            module.early_depth = True
        elif name in ("DepthGreater", "DepthLess"):
            self.variables.depth_builtin = "depth_less" if name == "DepthLess" else "depth_greater"
        elif name == "PostDepthCoverage":
            module.early_depth = True
            self.variables.coverage_builtin = "post_depth_coverage"
        elif name == "DerivativeGroupQuadsKHR":
            module.quad_grid = True
        elif name in ("SignedZeroInfNanPreserve", "FPFastMathDefault"):
            c.flags = PRECISE
        elif name.startswith(("PixelInterlock", "SampleInterlock")):
            self.is_interlocked = True
        else:
            c.require(name in _IMPLIED_MODES, f"the execution mode {name} is not supported")

    def _read_group_size(self) -> None:
        c, module, mode = self.context, self.module, self.group_size_mode
        c.instruction = mode or self.point
        if module.stage != m.COMPUTE:
            module.group_size = [word(1), word(1), word(1)]
        elif not self.has_group_size_constant:
            c.require(mode is not None, "a compute shader needs a group size")
            by_id = c.instruction.opcode == o.ExecutionModeId
            module.group_size = [
                c.as_word(c.scalar(index)) if by_id else word(c.literal(index))
                for index in range(2, 5)
            ]
        positive = all(specialized(size, {}).bits for size in module.group_size)
        c.require(positive, "a group size cannot be 0")
