"""The integer and bit functions that GLSL and SPIR-V share, in terms of the IR's operations."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.formulas import Vector
from wavec.ir.nodes import Value, const_bits
from wavec.ir.types import F32, F64, I32, INTEGERS, Type


def reduce(b: Builder, info: ops.OpInfo, values: Vector) -> Value:
    result = values[0]
    for value in values[1:]:
        result = b.binary(info, result, value)
    return result


def signed_modulo(b: Builder, x: Vector) -> Value:
    """The result has the sign of the divisor."""
    rest, zero = b.binary(ops.SREM, x[0], x[1]), const_bits(x[0].type, 0)
    opposed = b.compare(ops.SLT, b.binary(ops.XOR, rest, x[1]), zero)
    wraps = b.binary(ops.AND, opposed, b.compare(ops.NE, rest, zero))
    return b.select(wraps, b.binary(ops.ADD, rest, x[1]), rest)


def signum(b: Builder, x: Vector) -> Value:
    return b.binary_bits(ops.SMIN, b.binary_bits(ops.SMAX, x[0], -1), 1)


def add_with_carry(b: Builder, x: Value, y: Value) -> tuple[Value, Value]:
    total = b.binary(ops.ADD, x, y)
    return total, b.op(ops.ZEXT, x.type, [b.compare(ops.ULT, total, x)])


def subtract_with_borrow(b: Builder, x: Value, y: Value) -> tuple[Value, Value]:
    return b.binary(ops.SUB, x, y), b.op(ops.ZEXT, x.type, [b.compare(ops.ULT, x, y)])


def saturated_sum(b: Builder, x: Value, y: Value, signed: bool) -> Value:
    if not signed:
        return b.binary(ops.ADD, x, b.binary(ops.UMIN, y, b.invert(x)))
    total, top = b.binary(ops.ADD, x, y), x.type.bits - 1
    overflow = b.binary(ops.AND, b.binary(ops.XOR, total, x), b.binary(ops.XOR, total, y))
    limit = b.binary_bits(ops.XOR, b.binary_bits(ops.ASHR, x, top), x.type.sign_bit - 1)
    return b.select(b.compare(ops.SLT, overflow, const_bits(x.type, 0)), limit, total)


def integer_dot(b: Builder, type: Type, v: list[Vector], signs: tuple[bool, bool]) -> Value:
    """Of two vectors, each widened to `type` as its sign says."""
    products = [
        b.binary(ops.MUL, b.resize(x, type, signs[0]), b.resize(v[1][n], type, signs[1]))
        for n, x in enumerate(v[0])
    ]
    return reduce(b, ops.ADD, products)


# An empty bit field is a case apart, since it would shift by the whole width.


def extract_field(b: Builder, x: Value, offset: Value, count: Value, signed: bool) -> Value:
    zero = const_bits(x.type, 0)
    spare = b.binary(ops.SUB, const_bits(x.type, x.type.bits), count)
    top = b.binary(ops.SHL, x, b.binary(ops.SUB, spare, offset))
    field = b.binary(ops.ASHR if signed else ops.LSHR, top, spare)
    return b.select(b.compare(ops.EQ, count, zero), zero, field)


def insert_field(b: Builder, x: Vector) -> Value:
    base, field, offset, count = x
    type = base.type
    spare = b.binary(ops.SUB, const_bits(type, type.bits), count)
    mask = b.binary(ops.SHL, b.binary(ops.LSHR, const_bits(type, -1), spare), offset)
    placed = b.binary(ops.AND, b.binary(ops.SHL, field, offset), mask)
    merged = b.binary(ops.OR, b.binary(ops.AND, base, b.invert(mask)), placed)
    return b.select(b.compare(ops.EQ, count, const_bits(type, 0)), base, merged)


def pack_halves(b: Builder, v: list[Vector]) -> Vector:
    low, high = [b.op(ops.PACK_HALF, I32, [x]) for x in v[0]]
    return [b.binary(ops.OR, low, b.binary_bits(ops.SHL, high, 16))]


def unpack_halves(b: Builder, v: list[Vector]) -> Vector:
    halves = [v[0][0], b.binary_bits(ops.LSHR, v[0][0], 16)]
    return [b.op(ops.UNPACK_HALF, F32, [half]) for half in halves]


def reinterpret(b: Builder, scalars: Vector, type: Type) -> Vector:
    """The same bits as scalars of another type, the lowest first."""
    source = scalars[0].type
    if source.bits == type.bits:
        return [b.convert(ops.BITCAST, type, x) for x in scalars]
    if source.bits > type.bits:
        return [part for x in scalars for part in _split(b, x, type)]
    if type is F64:
        words = reinterpret(b, scalars, I32)
        return [b.op(ops.MAKE_DOUBLE, F64, words[n : n + 2]) for n in range(0, len(words), 2)]
    count = type.bits // source.bits
    joined: Vector = []
    for index, x in enumerate(scalars):
        part = b.resize(b.convert(ops.BITCAST, INTEGERS[source.bits], x), INTEGERS[type.bits])
        if index % count:
            shifted = b.binary_bits(ops.SHL, part, index % count * source.bits)
            part = b.binary(ops.OR, joined.pop(), shifted)
        joined.append(part)
    return [b.convert(ops.BITCAST, type, x) for x in joined]


def _split(b: Builder, x: Value, type: Type) -> Vector:
    if x.type is F64:
        words = [b.op(half, I32, [x]) for half in (ops.DOUBLE_LOW, ops.DOUBLE_HIGH)]
        return reinterpret(b, words, type)
    whole = b.convert(ops.BITCAST, INTEGERS[x.type.bits], x)
    shifts = range(type.bits, x.type.bits, type.bits)
    parts = [whole, *[b.binary_bits(ops.LSHR, whole, shift) for shift in shifts]]
    return [b.convert(ops.BITCAST, type, b.resize(part, INTEGERS[type.bits])) for part in parts]
