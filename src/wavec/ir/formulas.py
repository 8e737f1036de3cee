"""The float functions that shading languages and SPIR-V share, in terms of the IR's operations.

A function of scalars takes one list, of its arguments. A function of vectors takes a list of
them. A square matrix is one vector, and its order does not matter.
"""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import Value, const_bits, constant, word
from wavec.ir.types import F16, F32, F64, I32, INTEGERS, Type

Vector = list[Value]

_EXPONENT_BITS: Final = {F16: 5, F32: 8, F64: 11}


def scaled(b: Builder, x: Value, factor: float) -> Value:
    return b.binary(ops.FMUL, x, constant(x.type, factor))


def _plus(b: Builder, x: Value, addend: float) -> Value:
    return b.binary(ops.FADD, x, constant(x.type, addend))


def _difference_of_products(b: Builder, p: Value, q: Value, r: Value, s: Value) -> Value:
    return b.binary(ops.FSUB, b.binary(ops.FMUL, p, q), b.binary(ops.FMUL, r, s))


# Functions of scalars


def degrees(b: Builder, x: Vector) -> Value:
    return scaled(b, x[0], 180 / math.pi)


def radians(b: Builder, x: Vector) -> Value:
    return scaled(b, x[0], math.pi / 180)


def sign(b: Builder, x: Vector) -> Value:
    type = x[0].type
    zero = constant(type, 0)
    not_positive = b.select(b.compare(ops.FLT, x[0], zero), constant(type, -1), zero)
    return b.select(b.compare(ops.FLT, zero, x[0]), constant(type, 1), not_positive)


def mix(b: Builder, x: Vector) -> Value:
    """GLSL's, which unlike HLSL's `lerp` is exact at both ends."""
    rest = b.binary(ops.FSUB, constant(x[2].type, 1), x[2])
    return b.binary(ops.FADD, b.binary(ops.FMUL, x[0], rest), b.binary(ops.FMUL, x[1], x[2]))


def modulo(b: Builder, x: Vector) -> Value:
    """The result has the sign of the divisor."""
    quotient = b.unary(ops.FLOOR, b.binary(ops.FDIV, x[0], x[1]))
    return b.binary(ops.FSUB, x[0], b.binary(ops.FMUL, x[1], quotient))


def step(b: Builder, x: Vector) -> Value:
    type = x[0].type
    return b.select(b.compare(ops.FLT, x[1], x[0]), constant(type, 0), constant(type, 1))


def smoothstep(b: Builder, x: Vector) -> Value:
    low, high, at = x
    ratio = b.binary(ops.FDIV, b.binary(ops.FSUB, at, low), b.binary(ops.FSUB, high, low))
    t = b.unary(ops.SATURATE, ratio)
    slope = b.binary(ops.FSUB, constant(t.type, 3), scaled(b, t, 2.0))
    return b.binary(ops.FMUL, b.binary(ops.FMUL, t, t), slope)


def _log_with_root(b: Builder, x: Value, addend: float) -> Value:
    root = b.unary(ops.SQRT, _plus(b, b.binary(ops.FMUL, x, x), addend))
    return b.unary(ops.LOG, b.binary(ops.FADD, x, root))


def asinh(b: Builder, x: Vector) -> Value:
    return b.binary(ops.FMUL, sign(b, x), _log_with_root(b, b.unary(ops.FABS, x[0]), 1.0))


def acosh(b: Builder, x: Vector) -> Value:
    return _log_with_root(b, x[0], -1.0)


def atanh(b: Builder, x: Vector) -> Value:
    below = b.binary(ops.FSUB, constant(x[0].type, 1), x[0])
    return scaled(b, b.unary(ops.LOG, b.binary(ops.FDIV, _plus(b, x[0], 1.0), below)), 0.5)


def modf(b: Builder, x: Value) -> tuple[Value, Value]:
    """The fraction and the whole part."""
    whole = b.unary(ops.FTRUNC, x)
    return b.binary(ops.FSUB, x, whole), whole


def _exponent_field(type: Type) -> tuple[int, int]:
    """Its position in the float's highest word, and its bias."""
    bits = _EXPONENT_BITS.get(type, 8)
    return max(min(type.bits, 32) - 1 - bits, 0), (1 << bits - 1) - 1


def _from_words(b: Builder, type: Type, low: Value, high: Value) -> Value:
    if type is F64:
        return b.op(ops.MAKE_DOUBLE, F64, [low, high])
    return b.convert(ops.BITCAST, type, b.resize(high, INTEGERS[type.bits]))


def frexp(b: Builder, x: Value) -> tuple[Value, Value]:
    """The mantissa, and the exponent as an i32. Denormals count as zero."""
    type = x.type
    position, bias = _exponent_field(type)
    low: Value = word(0)
    if type is F64:
        low, high = b.op(ops.DOUBLE_LOW, I32, [x]), b.op(ops.DOUBLE_HIGH, I32, [x])
    else:
        high = b.resize(b.convert(ops.BITCAST, INTEGERS[type.bits], x), I32)
    biased = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, high, position), 2 * bias + 1)
    rest = b.binary_bits(ops.AND, high, ~(2 * bias + 1 << position))
    mantissa = _from_words(b, type, low, b.binary_bits(ops.OR, rest, bias - 1 << position))
    is_zero = b.compare(ops.EQ, biased, word(0))
    exponent = b.select(is_zero, word(0), b.binary_bits(ops.SUB, biased, bias - 1))
    return b.select(is_zero, const_bits(type, 0), mantissa), exponent


def ldexp(b: Builder, x: Vector) -> Value:
    """Of an integer exponent. Two exact factors reach further than one could."""
    result, type = x[0], x[0].type
    position, bias = _exponent_field(type)
    raised = b.binary_bits(ops.SMAX, b.resize(x[1], I32, True), 2 - 2 * bias)
    exponent = b.binary_bits(ops.SMIN, raised, 2 * bias)
    half = b.binary_bits(ops.ASHR, exponent, 1)
    for part in [half, b.binary(ops.SUB, exponent, half)]:
        high = b.binary_bits(ops.SHL, b.binary_bits(ops.ADD, part, bias), position)
        result = b.binary(ops.FMUL, result, _from_words(b, type, word(0), high))
    return result


def pack_normalized(b: Builder, x: Vector, signed: bool) -> Value:
    """Two or four floats as one word, the first lowest."""
    bits = 32 // len(x)
    fields: Vector = []
    for index, value in enumerate(x):
        raised = b.binary(ops.FMAX, value, constant(F32, -int(signed)))
        unit = b.binary(ops.FMIN, raised, constant(F32, 1))
        level = b.unary(ops.ROUND, scaled(b, unit, float((1 << bits - int(signed)) - 1)))
        field = b.binary_bits(ops.AND, b.op(ops.F2S, I32, [level]), (1 << bits) - 1)
        fields.append(b.binary_bits(ops.SHL, field, index * bits))
    packed = fields[0]
    for field in fields[1:]:
        packed = b.binary(ops.OR, packed, field)
    return packed


def unpack_normalized(b: Builder, packed: Value, count: int, signed: bool) -> Vector:
    bits = 32 // count
    largest = constant(F32, (1 << bits - int(signed)) - 1)
    values: Vector = []
    for index in range(count):
        top = b.binary_bits(ops.SHL, packed, 32 - bits * (index + 1))
        field = b.binary_bits(ops.ASHR if signed else ops.LSHR, top, 32 - bits)
        value = b.binary(ops.FDIV, b.op(ops.S2F, F32, [field]), largest)
        values.append(b.binary(ops.FMAX, value, constant(F32, -1)) if signed else value)
    return values


# Functions of vectors


def dot(b: Builder, left: Vector, right: Vector) -> Value:
    return b.op(ops.DOT if len(left) > 1 else ops.FMUL, left[0].type, left + right)


def length(b: Builder, v: list[Vector]) -> Vector:
    if len(v[0]) == 1:
        return [b.unary(ops.FABS, v[0][0])]
    return [b.unary(ops.SQRT, dot(b, v[0], v[0]))]


def distance(b: Builder, v: list[Vector]) -> Vector:
    return length(b, [[b.binary(ops.FSUB, x, v[1][n]) for n, x in enumerate(v[0])]])


def normalize(b: Builder, v: list[Vector]) -> Vector:
    scale = b.unary(ops.RSQRT, dot(b, v[0], v[0]))
    return [b.binary(ops.FMUL, x, scale) for x in v[0]]


def cross(b: Builder, v: list[Vector]) -> Vector:
    x, y = v
    return [_difference_of_products(b, x[i], y[j], x[j], y[i]) for i, j in ((1, 2), (2, 0), (0, 1))]


def reflect(b: Builder, v: list[Vector]) -> Vector:
    incident, normal = v
    twice = scaled(b, dot(b, incident, normal), 2.0)
    return [
        b.binary(ops.FSUB, x, b.binary(ops.FMUL, twice, normal[n])) for n, x in enumerate(incident)
    ]


def refract(b: Builder, v: list[Vector]) -> Vector:
    incident, normal = v[0], v[1]
    eta = b.convert(ops.FCONVERT, incident[0].type, v[2][0])
    one, zero = constant(eta.type, 1), constant(eta.type, 0)
    cosine = dot(b, incident, normal)
    sine_squared = b.binary(ops.FSUB, one, b.binary(ops.FMUL, cosine, cosine))
    k = b.binary(ops.FSUB, one, b.binary(ops.FMUL, b.binary(ops.FMUL, eta, eta), sine_squared))
    along = b.binary(ops.FADD, b.binary(ops.FMUL, eta, cosine), b.unary(ops.SQRT, k))
    passes = b.compare(ops.FLE, zero, k)
    return [
        b.select(passes, _difference_of_products(b, eta, x, along, normal[n]), zero)
        for n, x in enumerate(incident)
    ]


def face_forward(b: Builder, v: list[Vector]) -> Vector:
    facing = b.compare(ops.FLT, dot(b, v[1], v[2]), constant(v[0][0].type, 0))
    return [b.select(facing, x, b.unary(ops.FNEG, x)) for x in v[0]]


def _minor(b: Builder, matrix: Vector, row: int, column: int) -> Value:
    size = math.isqrt(len(matrix))
    rest = [x for n, x in enumerate(matrix) if n // size != row and n % size != column]
    return determinant(b, [rest])[0]


def determinant(b: Builder, v: list[Vector]) -> Vector:
    """By expansion along the first row."""
    matrix = v[0]
    size = math.isqrt(len(matrix))
    total = matrix[0]
    for column in range(size if size > 1 else 0):
        term = b.binary(ops.FMUL, matrix[column], _minor(b, matrix, 0, column))
        total = b.binary(ops.FSUB if column % 2 else ops.FADD, total, term) if column else term
    return [total]


def inverse(b: Builder, v: list[Vector]) -> Vector:
    """The transposed cofactors, over the determinant."""
    matrix = v[0]
    size = math.isqrt(len(matrix))
    cofactors: Vector = []
    for row in range(size):
        for column in range(size):
            minor = _minor(b, matrix, column, row)
            cofactors.append(b.unary(ops.FNEG, minor) if (row + column) % 2 else minor)
    whole = dot(b, matrix[:size], cofactors[::size])
    return [b.binary(ops.FDIV, x, whole) for x in cofactors]
