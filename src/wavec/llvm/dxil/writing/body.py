"""Writes the entry point: sends each op to the module that knows it, and ends the blocks."""

from __future__ import annotations

from typing import Final

from wavec.cfg.graph import BasicBlock, Graph
from wavec.ir import module, nodes, ops, types
from wavec.ir.access import variable_of
from wavec.ir.module import Module
from wavec.ir.nodes import Const, Op
from wavec.llvm import model
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.arithmetic import write_arithmetic
from wavec.llvm.dxil.writing.buffers import write_buffer_access
from wavec.llvm.dxil.writing.constants import write_constant_load
from wavec.llvm.dxil.writing.emitter import Emitter
from wavec.llvm.dxil.writing.images import write_image_access
from wavec.llvm.dxil.writing.lanes import require_quads, write_barrier, write_lane_operation
from wavec.llvm.dxil.writing.profile import Profile
from wavec.llvm.dxil.writing.resources import Resources
from wavec.llvm.dxil.writing.signatures import Signature
from wavec.llvm.dxil.writing.survey import Survey
from wavec.llvm.dxil.writing.varyings import Varyings
from wavec.llvm.model import I32, VOID, Instruction, MetadataNode, MetadataString
from wavec.support.diagnostics import error_at

_BRANCH_HINTS: Final = {nodes.DONT_FLATTEN: 1, nodes.FLATTEN: 2}
_DOUBLE_EXTENSIONS: Final = ("fdiv", "uitofp", "sitofp", "fptoui", "fptosi")
_MAX_GROUP_BYTES: Final = 32768
_ACROSS_LANES: Final = ops.CONVERGENT | ops.UNIFORM | ops.DIVERGENT


class BodyWriter(Emitter):
    def __init__(
        self, target: model.Module, shader: Module, flat: Graph, survey: Survey, profile: Profile
    ) -> None:
        super().__init__(target, flat, profile, survey, Resources(shader, survey, profile))
        self.flat = flat
        self.quad_grid = shader.quad_grid
        self.inputs = Signature(shader, module.INPUT, profile)
        self.outputs = Signature(shader, module.OUTPUT, profile)
        self.varyings = Varyings(self, self.inputs, self.outputs)
        self._guard: model.Value | None = None

    def write(self, entry: model.Function) -> None:
        self.write_body(self.flat, entry)
        self.instructions = []
        self.varyings.fill_unwritten()
        last = entry.blocks[0].instructions.pop()
        entry.blocks[0].instructions += [*self.instructions, last]
        self._check_group_memory()
        if self.survey.unusual_width is not None:
            self.location = self.survey.unusual_width.location
            self._note_widths(entry)

    def write_op(self, op: Op) -> None:
        if op.info.flags & ops.PARTIAL and _divides_by_zero(op):
            self.define(op, self.target.scalar(self.value(op.args[0]).type, -1))
        else:
            super().write_op(op)

    def write_special(self, op: Op) -> None:
        info = op.info
        self.location = op.location
        if info.flags & ops.DERIVATIVE:
            require_quads(self, self.quad_grid)
        if op.args and op.args[0].type is types.REF:
            if info is not ops.HANDLE:  # a handle is made where it is first used
                self._access(op)
        elif info is ops.DEMOTE:
            self._discard(self.value(op.args[0]) if op.args else self.flag(True))
        elif info is ops.IS_HELPER:
            self.define(op, self._is_helper())
        elif info is ops.CALL or info is ops.PRINT:
            raise self.refuse("printf" if info is ops.PRINT else "a call that cannot be inlined")
        elif info.flags & ops.ORDERS:
            write_barrier(self, op)
        elif info.flags & _ACROSS_LANES:
            write_lane_operation(self, op)
        else:
            write_arithmetic(self, op)

    def _access(self, op: Op) -> None:
        variable = variable_of(op.args[0])
        if variable.space == module.INPUT:
            self.varyings.write_input_access(op, variable)
        elif variable.space == module.OUTPUT:
            self.varyings.write_output_access(op, variable)
        elif variable not in self.resources.of:
            raise self.refuse(f"'{op.info.name}' on {variable.space} memory")
        else:
            resource = self.resources.of[variable]
            if resource.is_typed():
                write_image_access(self, op, resource)
            elif resource.kind in (enums.RAW_BUFFER, enums.STRUCTURED_BUFFER):
                write_buffer_access(self, op, resource)
            elif op.info is ops.LOAD:
                write_constant_load(self, op, resource)
            else:
                raise self.refuse(f"'{op.info.name}' on a constant buffer")

    def _discard(self, condition: model.Value) -> None:
        if self.profile.stage != module.PIXEL:
            raise error_at(self.location, "only a pixel shader can discard")
        self.dx("Discard", VOID, [condition])

    def _is_helper(self) -> model.Value:
        if self.profile.stage != module.PIXEL:
            return self.flag(False)
        if self.profile.minor >= 6 or self.survey.has(ops.DEMOTE):
            self.require(6, "IsHelperLane in a shader that discards")
            return self.dx("IsHelperLane", model.I1, [])
        return self.compare("eq", self.dx("Coverage", I32, []), self.target.i32(0))

    def guard_condition(self) -> model.Value:
        """DXC's `dx.break`: a test of a constant that drivers know not to fold."""
        if self._guard is None:
            target = self.target
            zero, type = target.i32(0), target.array_type(I32, 1)
            variable = target.add_variable("dx.break.cond", type)
            variable.linkage, variable.constant = "internal", True
            variable.initializer = target.zero(type)
            address = Instruction("getelementptr", target.pointer_type(I32), [variable, zero, zero])
            address.source_type, address.flags = type, ("inbounds",)
            current, self.instructions = self.instructions, self.prologue
            loaded = self.emit(Instruction("load", I32, [model.ConstantExpression(address)]))
            self._guard = self.compare("eq", loaded, zero)
            self.instructions = current
        return self._guard

    def annotate_branch(self, block: BasicBlock, terminator: Instruction) -> None:
        if block.branch_of is not None and block.branch_of.hint in _BRANCH_HINTS:
            kind, hint = "dx.controlflow.hints", _BRANCH_HINTS[block.branch_of.hint]
            _attach_hint(terminator, kind, [MetadataString(kind), self.target.i32(hint)])
        if block.latch_of is not None and block.latch_of.hint == nodes.DONT_UNROLL:
            keep_rolled = MetadataNode([MetadataString("llvm.loop.unroll.disable")])
            _attach_hint(terminator, "llvm.loop", [keep_rolled])

    def write_terminate(self, block: BasicBlock) -> None:
        self.location = block.location
        self._discard(self.flag(True))

    def write_return(self, values: list[model.Value]) -> Instruction:
        self.varyings.copy_shadows_out()
        return super().write_return([])

    def write_unreachable(self) -> Instruction:
        return super().write_return([])

    def _check_group_memory(self) -> None:
        arrays = [each.value_type for each in self.target.variables if each.type.size]
        size = sum([array.size * array.inner().size // 8 for array in arrays])
        if arrays and self.profile.stage != module.COMPUTE:
            raise error_at(self.profile.location, "only a compute shader has groupshared memory")
        if size > _MAX_GROUP_BYTES:
            message = f"{size} bytes of groupshared memory are more than {_MAX_GROUP_BYTES}"
            raise error_at(self.profile.location, message)

    def _note_widths(self, entry: model.Function) -> None:
        """The validator derives these flags from the instructions, and wants no more or less."""
        flags = 0
        for block in entry.blocks:
            for made in block.instructions:
                seen = [made.type, *[operand.type for operand in made.operands]]
                if model.DOUBLE in seen:
                    flags |= features.DOUBLES
                    flags |= features.DOUBLE_EXTENSIONS if made.opcode in _DOUBLE_EXTENSIONS else 0
                if model.I64 in seen:
                    flags |= features.INT64
                    flags |= features.GROUP_ATOMIC_64 if made.detail.orderings else 0
                if model.HALF in seen or model.I16 in seen:
                    flags |= features.LOW_PRECISION | features.NATIVE_16BIT
                if made.type is model.I8 or (model.I8 in seen and made.callee is None):
                    raise self.refuse("an 8-bit integer")
        if flags & features.LOW_PRECISION:
            self.require(2, "a 16-bit type")
        if flags & features.GROUP_ATOMIC_64:
            self.require(6, "a 64-bit atomic")
        self.profile.flags |= flags


def _divides_by_zero(op: Op) -> bool:
    """The validator refuses this, though Direct3D defines it to give all ones."""
    info = op.info
    divides = info is ops.UDIV or info is ops.UREM or info is ops.SDIV or info is ops.SREM
    divisor = op.args[-1]
    return divides and isinstance(divisor, Const) and divisor.bits == 0


def _attach_hint(terminator: Instruction, kind: str, operands: list[model.Value]) -> None:
    node = MetadataNode([])
    node.distinct = True
    node.operands = [node, *operands]
    terminator.own_detail().metadata.append((kind, node))
