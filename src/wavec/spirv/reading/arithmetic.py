"""Reads the core arithmetic instructions, a component at a time."""

from __future__ import annotations

from typing import Final

from wavec.ir import bit_formulas, formulas, ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import Const, Value, const_bits, constant
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, F32, I32, INTEGERS, Type
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.reading.composites import columns, transposed
from wavec.spirv.reading.context import Context, Expression
from wavec.spirv.vocabulary import BOOLEAN_INSTRUCTIONS, DERIVATIVES, INSTRUCTIONS

# fmt: off
_DIRECT: Final = {
    **{opcode: info for info, opcode in INSTRUCTIONS.items()},
    **{opcode: info for info, opcode in BOOLEAN_INSTRUCTIONS.items()},
    **{opcode: info for info, opcode in DERIVATIVES.items()},
    o.DPdx: ops.DDX_COARSE, o.DPdy: ops.DDY_COARSE, o.FmaKHR: ops.FMA,
}
# A comparison as one of the IR's: whether its operands swap, and whether its result inverts.
_COMPARISONS: Final = {
    o.UGreaterThan: (ops.ULT, True, False), o.UGreaterThanEqual: (ops.ULE, True, False),
    o.SGreaterThan: (ops.SLT, True, False), o.SGreaterThanEqual: (ops.SLE, True, False),
    o.FOrdGreaterThan: (ops.FLT, True, False), o.FOrdGreaterThanEqual: (ops.FLE, True, False),
    o.FUnordLessThan: (ops.FLE, True, True), o.FUnordLessThanEqual: (ops.FLT, True, True),
    o.FUnordGreaterThan: (ops.FLE, False, True), o.FUnordGreaterThanEqual: (ops.FLT, False, True),
}
# Whether each operand is signed.
_INTEGER_DOTS: Final = {
    o.SDot: (True, True), o.UDot: (False, False), o.SUDot: (True, False),
    o.SDotAccSat: (True, True), o.UDotAccSat: (False, False), o.SUDotAccSat: (True, False),
}
# fmt: on
_SMALLEST_NORMAL_HALF: Final = 2.0**-14


def componentwise(c: Context, info: OpInfo, first: int) -> list[Value]:
    """Apply an op to the operands from number `first` on."""
    type = numeric_type(c)
    operands = [c.like_result(index) for index in range(first, max(c.operand_count(), first + 1))]
    return [c.builder.op(info, type, args) for args in transposed(operands)]


def numeric_type(c: Context) -> Type:
    """Of the result's components."""
    type = c.value_type().scalar
    c.require(type.bits > 0, "its result must be a scalar, a vector or a matrix")
    return type


def _pairs(c: Context) -> list[list[Value]]:
    return transposed([c.like_result(2), c.like_result(3)])


def _direct(c: Context) -> list[Value]:
    rounding = c.decoration(e.DecorationFPRoundingMode, c.literal(1), absent=e.FPRoundingModeRTE)
    c.require(rounding == e.FPRoundingModeRTE, "an FPRoundingMode other than RTE is not supported")
    return componentwise(c, _DIRECT[c.instruction.opcode], 2)


def _comparison(c: Context) -> list[Value]:
    b = c.builder
    info, swaps, inverts = _COMPARISONS[c.instruction.opcode]
    results = [b.op(info, BOOL, pair[::-1] if swaps else pair) for pair in _pairs(c)]
    return [b.invert(result) for result in results] if inverts else results


def _ordered_difference(c: Context) -> list[Value]:
    b = c.builder
    differ = [
        b.binary(ops.OR, b.compare(ops.FLT, x, y), b.compare(ops.FLT, y, x)) for x, y in _pairs(c)
    ]
    return differ if c.instruction.opcode == o.FOrdNotEqual else [b.invert(x) for x in differ]


def _not(c: Context) -> list[Value]:
    return [c.builder.invert(x) for x in c.like_result(2)]


def _negate(c: Context) -> list[Value]:
    return [c.builder.binary(ops.SUB, const_bits(x.type, 0), x) for x in c.like_result(2)]


def resized(b: Builder, value: Value, type: Type) -> Value:
    """A count of bits, which may have any width, at that of the value that it applies to."""
    if isinstance(value, Const) and not value.type.is_float:
        return const_bits(type, value.bits)
    return b.resize(value, type)


def _shift(c: Context) -> list[Value]:
    b, info = c.builder, _DIRECT[c.instruction.opcode]
    return [b.binary(info, x, resized(b, count, x.type)) for x, count in _pairs(c)]


def _resize(c: Context) -> list[Value]:
    signed = c.instruction.opcode == o.SConvert
    return [c.builder.resize(x, numeric_type(c), signed) for x in c.like_result(2)]


def _bit_count(c: Context) -> list[Value]:
    b = c.builder
    return [b.resize(b.op(ops.BIT_COUNT, I32, [x]), numeric_type(c)) for x in c.like_result(2)]


def _modulo(c: Context) -> list[Value]:
    formula = bit_formulas.signed_modulo if c.instruction.opcode == o.SMod else formulas.modulo
    return [formula(c.builder, pair) for pair in _pairs(c)]


def _quantize(c: Context) -> list[Value]:
    b = c.builder
    results: list[Value] = []
    for x in c.like_result(2):
        half = b.op(ops.UNPACK_HALF, F32, [b.op(ops.PACK_HALF, I32, [x])])
        tiny = b.compare(ops.FLT, b.unary(ops.FABS, half), constant(F32, _SMALLEST_NORMAL_HALF))
        results.append(b.select(tiny, b.binary(ops.FMUL, half, constant(F32, 0)), half))
    return results


def reinterpret(c: Context, scalars: list[Value], type: Type) -> list[Value]:
    """The same bits as scalars of another type, the lowest first."""
    source = scalars[0].type if scalars else BOOL
    c.require(min(source.bits, type.bits) >= 8, "only numbers can be reinterpreted")
    c.require(len(scalars) * source.bits % type.bits == 0, "the sizes differ")
    return bit_formulas.reinterpret(c.builder, scalars, type)


def _bitcast(c: Context) -> list[Value]:
    return reinterpret(c, c.scalars(2), numeric_type(c))


def reduced(c: Context, info: OpInfo, values: list[Value]) -> Value:
    c.require(bool(values), "an operand is empty")
    return bit_formulas.reduce(c.builder, info, values)


def _vote(c: Context) -> list[Value]:
    return [reduced(c, ops.OR if c.instruction.opcode == o.Any else ops.AND, c.scalars(2))]


def _scaled(c: Context) -> list[Value]:
    return [c.builder.binary(ops.FMUL, x, c.scalar(3)) for x in c.scalars(2)]


def _product(c: Context) -> list[Value]:
    """Each row of the left operand with each column of the right."""
    opcode = c.instruction.opcode
    if opcode == o.OuterProduct:
        left, right = c.scalars(2), c.scalars(3)
        c.charge(len(left) * len(right))
        return [c.builder.binary(ops.FMUL, x, y) for y in right for x in left]
    by_matrix = opcode in (o.MatrixTimesVector, o.MatrixTimesMatrix)
    rows = transposed(columns(c, 2)) if by_matrix else [c.scalars(2)]
    of_matrix = opcode in (o.VectorTimesMatrix, o.MatrixTimesMatrix)
    vectors = columns(c, 3) if of_matrix else [c.scalars(3)]
    c.require(len(rows[0]) == len(vectors[0]), "the sizes differ")
    type = numeric_type(c)
    return [c.builder.op(ops.DOT, type, row + column) for column in vectors for row in rows]


def _integer_dot(c: Context) -> list[Value]:
    b, type = c.builder, numeric_type(c)
    signs = _INTEGER_DOTS[c.instruction.opcode]
    vectors = [c.scalars(2), c.exactly(3, c.data(2).type.count)]
    accumulates = c.instruction.opcode >= o.SDotAccSat
    if c.operand_count() > 4 + int(accumulates):  # a format follows: the vectors are packed
        vectors = [reinterpret(c, packed, INTEGERS[8]) for packed in vectors]
    c.require(0 < len(vectors[0]) == len(vectors[1]), "the sizes differ")
    total = bit_formulas.integer_dot(b, type, vectors, signs)
    return [bit_formulas.saturated_sum(b, total, c.scalar(4), signs[0]) if accumulates else total]


def _extended(c: Context) -> list[Value]:
    """The low results, and then the carries or the high halves."""
    b, opcode = c.builder, c.instruction.opcode
    lows: list[Value] = []
    highs: list[Value] = []
    for x, y in transposed([c.scalars(2), c.exactly(3, c.data(2).type.count)]):
        if opcode == o.IAddCarry:
            low, high = bit_formulas.add_with_carry(b, x, y)
        elif opcode == o.ISubBorrow:
            low, high = bit_formulas.subtract_with_borrow(b, x, y)
        else:
            low = b.binary(ops.MUL, x, y)
            high = b.binary(ops.UMULHI if opcode == o.UMulExtended else ops.SMULHI, x, y)
        lows.append(low)
        highs.append(high)
    return lows + highs


def _bit_field(c: Context) -> list[Value]:
    b, opcode, type = c.builder, c.instruction.opcode, numeric_type(c)
    first = 4 if opcode == o.BitFieldInsert else 3
    offset, count = resized(b, c.scalar(first), type), resized(b, c.scalar(first + 1), type)
    if opcode == o.BitFieldInsert:
        return [bit_formulas.insert_field(b, [*pair, offset, count]) for pair in _pairs(c)]
    signed = opcode == o.BitFieldSExtract
    return [bit_formulas.extract_field(b, x, offset, count, signed) for x in c.like_result(2)]


def _width(c: Context) -> list[Value]:
    b = c.builder
    fine = c.instruction.opcode == o.FwidthFine
    axes = [ops.DDX_FINE, ops.DDY_FINE] if fine else [ops.DDX_COARSE, ops.DDY_COARSE]
    return [
        reduced(c, ops.FADD, [b.unary(ops.FABS, b.unary(axis, x)) for axis in axes])
        for x in c.like_result(2)
    ]


def _table() -> dict[int, Expression]:
    groups: list[tuple[Expression, list[int]]] = [
        (_direct, [opcode for opcode in _DIRECT if opcode != o.Select]),
        (_comparison, list(_COMPARISONS)),
        (_ordered_difference, [o.FOrdNotEqual, o.FUnordEqual]),
        (_not, [o.Not, o.LogicalNot]),
        (_negate, [o.SNegate]),
        (_shift, [o.ShiftLeftLogical, o.ShiftRightLogical, o.ShiftRightArithmetic]),
        (_resize, [o.UConvert, o.SConvert]),
        (_bit_count, [o.BitCount]),
        (_modulo, [o.SMod, o.FMod]),
        (_quantize, [o.QuantizeToF16]),
        (_bitcast, [o.Bitcast]),
        (_vote, [o.Any, o.All]),
        (_scaled, [o.VectorTimesScalar, o.MatrixTimesScalar]),
        (_product, [o.Dot, o.OuterProduct, o.VectorTimesMatrix, o.MatrixTimesVector]),
        (_product, [o.MatrixTimesMatrix]),
        (_integer_dot, list(_INTEGER_DOTS)),
        (_extended, [o.IAddCarry, o.ISubBorrow, o.UMulExtended, o.SMulExtended]),
        (_bit_field, [o.BitFieldInsert, o.BitFieldSExtract, o.BitFieldUExtract]),
        (_width, [o.Fwidth, o.FwidthFine, o.FwidthCoarse]),
    ]
    return {opcode: read for read, opcodes in groups for opcode in opcodes}


EXPRESSIONS: Final = _table()
