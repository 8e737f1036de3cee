"""Appending operations to a list, folding as they come."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.folding import fold
from wavec.ir.images import ImageOperands
from wavec.ir.nodes import Const, Op, Value, const_bits
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, VOID, Type
from wavec.support.source import Location


class Builder:
    """Straight-line code. `wavec.ir.ssa` adds control flow and variables.

    Readers of other compilers' output turn `folds` off, so that they do not simplify.
    """

    def __init__(self, into: list[Op], folds: bool = True) -> None:
        self.ops = into
        self.folds = folds
        self.unfolded = 0  # ops with these flags stay, even on constants
        self.location: Location | None = None  # given to each new op
        self.flags = 0  # likewise
        self.op_count = 0

    def append(self, op: Op) -> None:
        self.ops.append(op)
        self.op_count += 1

    def emit(self, info: OpInfo, type: Type, args: list[Value], imm: int = 0) -> Op:
        """Append an op as it is. `args` becomes the op's own list."""
        op = Op(info, type, args, self.location)
        op.flags = self.flags
        op.imm = imm
        self.append(op)
        return op

    def op(self, info: OpInfo, type: Type, args: list[Value]) -> Value:
        """The one result of an operation. A constant goes last where the order is free."""
        if self.folds and not info.flags & self.unfolded:
            known = fold(info, type, args)
            if known is not None:
                return known
            if info.flags & ops.COMMUTES and isinstance(args[0], Const):
                args.reverse()
        return self.emit(info, type, args)

    def multi(
        self, info: OpInfo, type: Type, count: int, args: list[Value], imm: int = 0
    ) -> list[Value]:
        """The `count` results of a MULTI operation."""
        op = self.emit(info, VOID, args, imm)
        return [op.add_result(type) for _ in range(count)]

    def unary(self, info: OpInfo, a: Value) -> Value:
        return self.op(info, a.type, [a])

    def binary(self, info: OpInfo, a: Value, b: Value) -> Value:
        return self.op(info, a.type, [a, b])

    def binary_bits(self, info: OpInfo, a: Value, bits: int) -> Value:
        """A binary operation whose second operand is the constant with this encoding."""
        return self.op(info, a.type, [a, const_bits(a.type, bits)])

    def compare(self, info: OpInfo, a: Value, b: Value) -> Value:
        return self.op(info, BOOL, [a, b])

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.op(ops.SELECT, if_true.type, [condition, if_true, if_false])

    def invert(self, a: Value) -> Value:
        return self.binary_bits(ops.XOR, a, -1)

    def convert(self, info: OpInfo, type: Type, a: Value) -> Value:
        return a if a.type is type else self.op(info, type, [a])

    def resize(self, a: Value, type: Type, signed: bool = False) -> Value:
        """An integer at another width."""
        if type.bits < a.type.bits:
            return self.op(ops.TRUNC, type, [a])
        return self.convert(ops.SEXT if signed else ops.ZEXT, type, a)

    def load(self, ref: Value, indices: list[Value], type: Type, count: int = 1) -> list[Value]:
        return self.multi(ops.LOAD, type, count, [ref, *indices], len(indices))

    def store(self, ref: Value, indices: list[Value], values: list[Value]) -> None:
        self.emit(ops.STORE, VOID, [ref, *indices, *values], len(indices))

    def atomic(self, info: OpInfo, ref: Value, indices: list[Value], values: list[Value]) -> Value:
        return self.emit(info, values[0].type, [ref, *indices, *values], len(indices))

    def image(self, info: OpInfo, operands: ImageOperands, types: list[Type]) -> list[Value]:
        op = self.emit(info, VOID, operands.args(), operands.imm())
        return [op.add_result(type) for type in types]
