"""The mathematics that shading languages have in common, in terms of the IR's operations."""

from __future__ import annotations

import math
from collections.abc import Callable

from wavec.ir import ops
from wavec.ir.nodes import Const, Print, Value, const_bits, word
from wavec.ir.types import I32
from wavec.shading.core import operators
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.tree import Builtin, Operation
from wavec.shading.core.types import VOID, Numeric, Scalar

Vector = list[Value]


def first_scalar(call: Builtin) -> Scalar:
    type = call.args[0].type
    assert isinstance(type, Numeric)
    return type.scalar


class PerScalar(Operation):
    """Applies a function to the arguments' first scalars, then their second, and so on."""

    def __init__(self, function: Callable[[ShaderBuilder, Scalar, Vector], Value]) -> None:
        self.function = function

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        scalar = first_scalar(call)
        return [self.function(b, scalar, _column(args, n)) for n in range(call.type.count)]


class PerScalarPair(Operation):
    """The same for a function with two results, which fill the call's result and outputs."""

    def __init__(
        self, function: Callable[[ShaderBuilder, Scalar, Vector], tuple[Value, Value]]
    ) -> None:
        self.function = function

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        scalar = first_scalar(call)
        pairs = [self.function(b, scalar, _column(args, n)) for n in range(len(args[0]))]
        return [pair[0] for pair in pairs] + [pair[1] for pair in pairs]


class Whole(Operation):
    def __init__(self, function: Callable[[ShaderBuilder, Scalar, list[Vector]], Vector]) -> None:
        self.function = function

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        return self.function(b, first_scalar(call), args)


class Direct(Operation):
    """One IR operation on all the arguments' scalars."""

    def __init__(self, info: ops.OpInfo, imm: int = 0) -> None:
        self.info = info
        self.imm = imm

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        operands, result = [value for arg in args for value in arg], call.type
        if result is VOID:
            return b.multi(self.info, I32, 0, operands, self.imm)
        assert isinstance(result, Numeric)
        if self.info.flags & ops.MULTI:
            return b.multi(self.info, result.scalar.ir, result.count, operands, self.imm)
        return [b.op(self.info, result.scalar.ir, operands)]


class Printing(Operation):
    def __init__(self, format: str) -> None:
        self.format = format

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        b.append(Print(self.format, [value for arg in args for value in arg], b.location))
        return []


class MatrixProduct(Operation):
    """Of a matrix with `inner` columns and one with `inner` rows. A vector is either."""

    def __init__(self, inner: int) -> None:
        self.inner = inner

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        (left, right), inner, scalar = args, self.inner, first_scalar(call)
        columns = len(right) // inner
        return [
            _sum_of_products(b, scalar, left[start : start + inner], right[column::columns])
            for start in range(0, len(left), inner)
            for column in range(columns)
        ]


def _column(args: list[Vector], position: int) -> Vector:
    return [arg[position if len(arg) > 1 else 0] for arg in args]


def _sum_of_products(b: ShaderBuilder, scalar: Scalar, left: Vector, right: Vector) -> Value:
    total = b.binary(operators.MULTIPLY.of(scalar), left[0], right[0])
    for n in range(1, len(left)):
        total = multiply_add(b, scalar, [left[n], right[n], total])
    return total


def _scaled(b: ShaderBuilder, x: Value, factor: float) -> Value:
    return b.binary(ops.FMUL, x, b.real(x, factor))


# Functions of scalars


def multiply_add(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    if scalar.is_float:
        return b.op(ops.FMAD, scalar.ir, x)
    return b.binary(ops.ADD, b.binary(ops.MUL, x[0], x[1]), x[2])


def absolute(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    if scalar.is_float:
        return b.unary(ops.FABS, x[0])
    if not scalar.is_signed:
        return x[0]
    return b.binary(ops.SMAX, x[0], b.binary(ops.SUB, const_bits(scalar.ir, 0), x[0]))


def integer_sign(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    less, zero = operators.LESS.of(scalar), const_bits(scalar.ir, 0)
    positive = b.convert(ops.ZEXT, I32, b.compare(less, zero, x[0]))
    if not scalar.is_float and not scalar.is_signed:
        return positive
    return b.binary(ops.SUB, positive, b.convert(ops.ZEXT, I32, b.compare(less, x[0], zero)))


def clamp(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    raised = b.binary(operators.MAXIMUM.of(scalar), x[0], x[1])
    return b.binary(operators.MINIMUM.of(scalar), raised, x[2])


def interpolate(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.binary(ops.FADD, b.binary(ops.FMUL, x[2], b.binary(ops.FSUB, x[1], x[0])), x[0])


def step(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.select(b.compare(ops.FLT, x[1], x[0]), b.real(x[0], 0.0), b.real(x[0], 1.0))


def smoothstep(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    low, high, at = x
    ratio = b.binary(ops.FDIV, b.binary(ops.FSUB, at, low), b.binary(ops.FSUB, high, low))
    t = b.unary(ops.SATURATE, ratio)
    slope = b.binary(ops.FSUB, b.real(t, 3.0), _scaled(b, t, 2.0))
    return b.binary(ops.FMUL, b.binary(ops.FMUL, t, t), slope)


def degrees(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return _scaled(b, x[0], 180 / math.pi)


def radians(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return _scaled(b, x[0], math.pi / 180)


def log10(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return _scaled(b, b.unary(ops.LOG2, x[0]), math.log10(2))


def power(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    """Shaders rely on a square being a product, which is defined for a negative base."""
    base, exponent = x
    if isinstance(exponent, Const) and exponent.number() == 2:
        return b.binary(ops.FMUL, base, base)
    return b.binary(ops.POW, base, exponent)


def reciprocal(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.binary(ops.FDIV, b.real(x[0], 1.0), x[0])


def is_finite(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.compare(ops.FLT, b.unary(ops.FABS, x[0]), b.real(x[0], math.inf))


def is_normal(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    least = b.real(x[0], 2.0 ** {16: -14, 32: -126, 64: -1022}[scalar.ir.bits])
    return b.binary(
        ops.AND, is_finite(b, scalar, x), b.compare(ops.FLE, least, b.unary(ops.FABS, x[0]))
    )


def fraction_and_whole(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    whole = b.unary(ops.FTRUNC, x[0])
    return b.binary(ops.FSUB, x[0], whole), whole


def mantissa_and_exponent(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    """C's `frexp` of a 32-bit float, with an integer exponent. Denormals count as zero."""
    bits = b.convert(ops.BITCAST, I32, x[0])
    biased = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, bits, 23), 0xFF)
    is_zero = b.compare(ops.EQ, biased, word(0))
    fraction = b.binary_bits(ops.OR, b.binary_bits(ops.AND, bits, 0x807FFFFF), 0x3F000000)
    mantissa = b.convert(ops.BITCAST, scalar.ir, b.select(is_zero, word(0), fraction))
    return mantissa, b.select(is_zero, word(0), b.binary_bits(ops.SUB, biased, 126))


# Functions of vectors


def dot_product(b: ShaderBuilder, scalar: Scalar, left: Vector, right: Vector) -> Value:
    if scalar.is_float and len(left) > 1:
        return b.op(ops.DOT, scalar.ir, left + right)
    return _sum_of_products(b, scalar, left, right)


def dot(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [dot_product(b, scalar, v[0], v[1])]


def length(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    if len(v[0]) == 1:
        return [b.unary(ops.FABS, v[0][0])]
    return [b.unary(ops.SQRT, dot_product(b, scalar, v[0], v[0]))]


def distance(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return length(b, scalar, [[b.binary(ops.FSUB, x, v[1][n]) for n, x in enumerate(v[0])]])


def normalize(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    scale = b.unary(ops.RSQRT, dot_product(b, scalar, v[0], v[0]))
    return [b.binary(ops.FMUL, x, scale) for x in v[0]]


def _difference_of_products(b: ShaderBuilder, p: Value, q: Value, r: Value, s: Value) -> Value:
    return b.binary(ops.FSUB, b.binary(ops.FMUL, p, q), b.binary(ops.FMUL, r, s))


def cross(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    x, y = v
    return [_difference_of_products(b, x[i], y[j], x[j], y[i]) for i, j in ((1, 2), (2, 0), (0, 1))]


def reflect(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    incident, normal = v
    twice = _scaled(b, dot_product(b, scalar, incident, normal), 2.0)
    return [
        b.binary(ops.FSUB, x, b.binary(ops.FMUL, twice, normal[n])) for n, x in enumerate(incident)
    ]


def refract(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    incident, normal, eta = v[0], v[1], v[2][0]
    one, zero = b.real(eta, 1.0), b.real(eta, 0.0)
    cosine = dot_product(b, scalar, incident, normal)
    sine_squared = b.binary(ops.FSUB, one, b.binary(ops.FMUL, cosine, cosine))
    k = b.binary(ops.FSUB, one, b.binary(ops.FMUL, b.binary(ops.FMUL, eta, eta), sine_squared))
    along = b.binary(ops.FADD, b.binary(ops.FMUL, eta, cosine), b.unary(ops.SQRT, k))
    passes = b.compare(ops.FLE, zero, k)
    return [
        b.select(passes, _difference_of_products(b, eta, x, along, normal[n]), zero)
        for n, x in enumerate(incident)
    ]


def face_forward(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    facing = b.compare(ops.FLT, dot_product(b, scalar, v[1], v[2]), b.real(v[0][0], 0.0))
    return [b.select(facing, x, b.unary(ops.FNEG, x)) for x in v[0]]


def determinant(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    """By expansion along the first row."""
    matrix = v[0]
    size = math.isqrt(len(matrix))
    total = matrix[0]
    for column in range(size if size > 1 else 0):
        minor = [x for n, x in enumerate(matrix) if n >= size and n % size != column]
        term = b.binary(ops.FMUL, matrix[column], determinant(b, scalar, [minor])[0])
        total = b.binary(ops.FSUB if column % 2 else ops.FADD, total, term) if column else term
    return [total]


def reduce(b: ShaderBuilder, info: ops.OpInfo, values: Vector) -> Value:
    result = values[0]
    for value in values[1:]:
        result = b.binary(info, result, value)
    return result


def all_true(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [reduce(b, ops.AND, v[0])]


def any_true(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [reduce(b, ops.OR, v[0])]
