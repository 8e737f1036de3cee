"""Reads constants and specialization constants."""

from __future__ import annotations

from typing import Final

from wavec.ir.builder import Builder
from wavec.ir.folding import fold
from wavec.ir.layout import SIGNED, ScalarType
from wavec.ir.nodes import Const, Op, SpecConstant, SpecExpression, Undef, Value, const_bits
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, Type
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.binary import Instruction
from wavec.spirv.reading import arithmetic, composites
from wavec.spirv.reading.context import Context, Expression
from wavec.support.limits import MAX_EXPRESSION_DEPTH


class SpecBuilder(Builder):
    """Outside functions, arithmetic makes constants or specialization expressions."""

    def __init__(self, context: Context) -> None:
        super().__init__([])
        self.context = context
        self.sizes: dict[Value, int] = {}  # as trees, which is how they are evaluated

    def op(self, info: OpInfo, type: Type, args: list[Value]) -> Value:
        self.context.check_ops([Op(info, type, args, None)])
        known = fold(info, type, args)
        if known is not None:
            return known
        expression = SpecExpression(info, type, args)
        size = self.sizes[expression] = 1 + sum([self.sizes.get(arg, 0) for arg in args])
        message = f"a constant needs more than the limit of {MAX_EXPRESSION_DEPTH} operations"
        self.context.require(size <= MAX_EXPRESSION_DEPTH, message)
        return expression


def _literal(c: Context) -> Const:
    type = c.value_type()
    opcode = c.instruction.opcode
    c.require(isinstance(type.memory, ScalarType), "its type is not a scalar")
    if opcode not in (o.Constant, o.SpecConstant):
        return const_bits(BOOL, int(opcode in (o.ConstantTrue, o.SpecConstantTrue)))
    high = c.literal(3) if type.scalar.bits == 64 else 0
    return const_bits(type.scalar, high << 32 | c.literal(2))


def _constant(c: Context) -> list[Value]:
    return [_literal(c)]


def _spec_constant(c: Context) -> list[Value]:
    default, id = _literal(c), c.literal(1)
    if not c.has(e.DecorationSpecId, id):
        return [default]
    memory = c.type(0).memory
    signed = isinstance(memory, ScalarType) and memory.kind == SIGNED
    constant = SpecConstant(c.name(id), c.decoration(e.DecorationSpecId, id), default, signed)
    c.module.spec_constants.append(constant)
    return [constant]


def _null(c: Context) -> list[Value]:
    return [const_bits(type, 0) for type in c.value_type().scalars()]


def undefined(c: Context) -> list[Value]:
    return [Undef(type) for type in c.value_type().scalars()]


def _spec_operation(c: Context) -> list[Value]:
    outer, opcode = c.instruction, c.literal(2)
    operands = outer.operands[:2] + outer.operands[3:]
    c.instruction = Instruction(outer.path, outer.offset, opcode, operands)
    read = arithmetic.EXPRESSIONS.get(opcode) or composites.EXPRESSIONS.get(opcode)
    if read is None:
        raise c.error("this is not supported in a specialization constant")
    return read(c)


EXPRESSIONS: Final[dict[int, Expression]] = {
    o.ConstantTrue: _constant,
    o.ConstantFalse: _constant,
    o.Constant: _constant,
    o.ConstantComposite: composites.construct,
    o.ConstantCompositeReplicateEXT: composites.replicate,
    o.ConstantNull: _null,
    o.Undef: undefined,
    o.SpecConstantTrue: _spec_constant,
    o.SpecConstantFalse: _spec_constant,
    o.SpecConstant: _spec_constant,
    o.SpecConstantComposite: composites.construct,
    o.SpecConstantCompositeReplicateEXT: composites.replicate,
    o.SpecConstantOp: _spec_operation,
}
