"""Appending LLVM instructions for the values of one IR function."""

from __future__ import annotations

from typing import Final

from wavec.ir import types
from wavec.ir.nodes import Const, SpecConstant, Undef, Value
from wavec.llvm import model
from wavec.llvm.model import Instruction

TYPES: Final = {
    types.VOID: model.VOID,
    types.BOOL: model.I1,
    types.I8: model.I8,
    types.I16: model.I16,
    types.I32: model.I32,
    types.I64: model.I64,
    types.F16: model.HALF,
    types.F32: model.FLOAT,
    types.F64: model.DOUBLE,
}


class InstructionWriter:
    """Knows what each IR value became, and where the next instruction goes."""

    def __init__(self, target: model.Module) -> None:
        self.target = target
        self.keeps_names = False
        self.values: dict[Value, model.Value] = {}
        self.aliases: dict[Value, Value] = {}
        self.instructions: list[Instruction] = []  # of the current block
        self.prologue: list[Instruction] = []  # goes first in the entry block

    def value(self, value: Value) -> model.Value:
        """A specialization constant has its default."""
        if isinstance(value, Const):
            return self.target.scalar(TYPES[value.type], value.bits)
        known = self.values.get(value)
        if known is not None:
            return known
        if isinstance(value, Undef):
            return self.target.undef(TYPES[value.type])
        return self.value(value.default if isinstance(value, SpecConstant) else self.aliases[value])

    def define(self, value: Value, written: model.Value) -> None:
        self.values[value] = written
        if self.keeps_names and value.name and isinstance(written, Instruction):
            written.name = written.name or value.name

    def emit(self, instruction: Instruction) -> Instruction:
        self.instructions.append(instruction)
        return instruction

    def is_needed(self, result: Value) -> bool:
        """Whether a result of a load must be written. A dialect may know that nothing uses it."""
        return True

    def address(self, computation: Instruction) -> model.Value:
        """Emit a `getelementptr`. A dialect may give an earlier one that is equal."""
        return self.emit(computation)

    def binary(self, opcode: str, a: model.Value, b: model.Value) -> Instruction:
        return self.emit(Instruction(opcode, a.type, [a, b]))

    def binary_bits(self, opcode: str, a: model.Value, bits: int) -> Instruction:
        """A binary instruction whose second operand is the constant with this encoding."""
        return self.binary(opcode, a, self.target.scalar(a.type, bits))

    def compare(self, predicate: str, a: model.Value, b: model.Value) -> Instruction:
        opcode = "fcmp" if a.type.kind == model.FLOATING else "icmp"
        instruction = self.emit(Instruction(opcode, model.I1, [a, b]))
        instruction.predicate = predicate
        return instruction

    def cast(self, opcode: str, a: model.Value, type: model.Type) -> model.Value:
        """`a` itself, if it has the type already."""
        return a if a.type is type else self.emit(Instruction(opcode, type, [a]))

    def resize(self, a: model.Value, type: model.Type) -> model.Value:
        """An unsigned integer at another width."""
        return self.cast("trunc" if type.size < a.type.size else "zext", a, type)

    def select(self, condition: model.Value, a: model.Value, b: model.Value) -> Instruction:
        return self.emit(Instruction("select", a.type, [condition, a, b]))

    def extract(self, aggregate: model.Value, index: int) -> Instruction:
        member = aggregate.type.members[index]
        instruction = self.emit(Instruction("extractvalue", member, [aggregate]))
        instruction.indices = (index,)
        return instruction

    def scaled_sum(self, terms: list[tuple[Value, int]], offset: int) -> model.Value:
        """`offset` plus the sum of `index * scale`, in 32 bits."""
        total: model.Value | None = None
        for index, scale in terms:
            term = self.resize(self.value(index), model.I32)
            if scale & scale - 1 or not scale:
                term = self.binary_bits("mul", term, scale)
            elif scale > 1:
                term = self.binary_bits("shl", term, scale.bit_length() - 1)
            total = term if total is None else self.binary("add", total, term)
        if total is None:
            return self.target.i32(offset)
        return self.binary_bits("add", total, offset) if offset else total
