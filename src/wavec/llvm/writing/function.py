"""The part of writing a function that DXIL and current LLVM share.

That is blocks, phis, the arithmetic that LLVM has instructions for, and a lane's and a group's
own memory. A dialect overrides `write_special` for the other ops, and the hooks after it.
"""

from __future__ import annotations

from typing import Final

from wavec.cfg import graph
from wavec.cfg.graph import BasicBlock, Graph
from wavec.ir import ops
from wavec.ir.module import Variable
from wavec.ir.nodes import PRECISE, Op
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.writing.instructions import TYPES, InstructionWriter
from wavec.llvm.writing.memory import LOCAL_SPACES, LocalMemory
from wavec.support.diagnostics import error_at

BINARY_OPCODES: Final = {
    info: info.name
    for info in (
        ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.UREM, ops.SDIV, ops.SREM, ops.AND, ops.OR, ops.XOR,
        ops.SHL, ops.LSHR, ops.ASHR, ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM,
    )
}  # fmt: skip
PREDICATES: Final = {
    ops.EQ: "eq", ops.NE: "ne", ops.ULT: "ult", ops.ULE: "ule", ops.SLT: "slt", ops.SLE: "sle",
    ops.FEQ: "oeq", ops.FNE: "une", ops.FLT: "olt", ops.FLE: "ole",
}  # fmt: skip
CAST_OPCODES: Final = {
    ops.TRUNC: "trunc", ops.ZEXT: "zext", ops.SEXT: "sext", ops.U2F: "uitofp", ops.S2F: "sitofp",
    ops.F2U: "fptoui", ops.F2S: "fptosi", ops.BITCAST: "bitcast",
}  # fmt: skip

# How an op is written, by its code.
_SPECIAL: Final = 0
_BINARY: Final = 1
_COMPARE: Final = 2
_CAST: Final = 3
_ACCESS: Final = 4


def _form(info: ops.OpInfo) -> int:
    if info in BINARY_OPCODES:
        return _BINARY
    if info in PREDICATES:
        return _COMPARE
    if info in CAST_OPCODES:
        return _CAST
    return _ACCESS if "path" in info.signature and info.flags & ops.IMPURE else _SPECIAL


_FORMS: Final = [_form(info) for info in ops.TABLE.values()]


class FunctionWriter(InstructionWriter):
    def __init__(self, target: model.Module) -> None:
        super().__init__(target)
        self.memory = LocalMemory(self)
        self.float_flags: tuple[str, ...] = ("fast",)  # on arithmetic that is not precise

    def write_body(self, flat: Graph, function: model.Function) -> None:
        """Fill in `function.blocks`. The caller has defined the parameters."""
        self.aliases = flat.aliases
        blocks = [model.Block(block.name if self.keeps_names else "") for block in flat.blocks]
        function.blocks = blocks
        for block in flat.blocks:
            self.instructions = blocks[block.index].instructions
            for phi in block.phis:
                self.define(phi.result, self.emit(Instruction("phi", TYPES[phi.result.type], [])))
            self.begin_block(block)
            for op in block.ops:
                self.write_op(op)
            self.annotate_branch(block, self._write_ending(block, blocks))
        for block in flat.blocks:
            for index, phi in enumerate(block.phis):
                written = blocks[block.index].instructions[index]
                written.operands = [self.value(value) for value in phi.values]
                written.targets = [blocks[source.index] for source in block.predecessors]
        if self.prologue:
            blocks[0].instructions = self.prologue + blocks[0].instructions

    def _write_ending(self, block: BasicBlock, blocks: list[model.Block]) -> Instruction:
        ending = block.ending
        operands = [self.value(value) for value in block.operands]
        targets = [blocks[successor.index] for successor in block.successors]
        if ending == graph.RETURN:
            return self.write_return(operands)
        if ending == graph.TERMINATE:
            self.write_terminate(block)
            return self.write_return([])
        if ending == graph.UNREACHABLE:
            return self.write_unreachable()
        if ending == graph.GUARD:
            operands = [self.guard_condition()]
        instruction = self.emit(Instruction("br", model.VOID, operands))
        instruction.targets = targets
        if ending == graph.SWITCH:
            instruction.opcode = "switch"
            instruction.targets = [targets[-1]]
            for arm, case in enumerate(block.cases):
                for bits in case:
                    operands.append(self.target.scalar(operands[0].type, bits))
                    instruction.targets.append(targets[arm])
        return instruction

    def write_op(self, op: Op) -> None:
        info = op.info
        form = _FORMS[info.code]
        args = op.args
        if form == _BINARY:
            written = self.binary(BINARY_OPCODES[info], self.value(args[0]), self.value(args[1]))
            if op.type.is_float and not op.flags & PRECISE:
                written.flags = self.float_flags
            self.define(op, written)
        elif form == _COMPARE:
            written = self.compare(PREDICATES[info], self.value(args[0]), self.value(args[1]))
            if args[0].type.is_float and not op.flags & PRECISE:
                written.flags = self.float_flags
            self.define(op, written)
        elif form == _CAST:
            self.define(op, self.cast(CAST_OPCODES[info], self.value(args[0]), TYPES[op.type]))
        elif info is ops.SELECT:
            condition = self.value(args[0])
            self.define(op, self.select(condition, self.value(args[1]), self.value(args[2])))
        elif info is ops.FCONVERT:
            opcode = "fptrunc" if op.type.bits < args[0].type.bits else "fpext"
            self.define(op, self.cast(opcode, self.value(args[0]), TYPES[op.type]))
        elif form == _ACCESS and _is_local(op):
            self.memory.write(op)
        else:
            self.write_special(op)

    def write_special(self, op: Op) -> None:
        """Write an op that has no instruction of its own, and `define` its values."""
        raise error_at(op.location, f"'{op.info.name}' is not supported in this format")

    def guard_condition(self) -> model.Value:
        """A boolean that is always true, in a form that this dialect's consumers do not fold."""
        raise NotImplementedError

    def begin_block(self, block: BasicBlock) -> None:
        """Called after a block's phis are written."""

    def annotate_branch(self, block: BasicBlock, terminator: Instruction) -> None:
        """Called for each block, to attach the hints of `branch_of` and `latch_of`."""

    def write_terminate(self, block: BasicBlock) -> None:
        """End the pixel. A `ret` follows."""
        raise error_at(block.location, "'terminate' is not supported in this format")

    def write_return(self, values: list[model.Value]) -> Instruction:
        return self.emit(Instruction("ret", model.VOID, values))

    def write_unreachable(self) -> Instruction:
        return self.emit(Instruction("unreachable", model.VOID, []))


def _is_local(access: Op) -> bool:
    ref = access.args[0]
    return isinstance(ref, Variable) and ref.space in LOCAL_SPACES
