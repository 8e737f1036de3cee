"""The ways to lower a built-in function, and the functions that depend on a source type."""

from __future__ import annotations

import math
from collections.abc import Callable

from wavec.ir import formulas, ops
from wavec.ir.bit_formulas import reduce, reinterpret
from wavec.ir.builder import Builder
from wavec.ir.module import COMPUTE
from wavec.ir.nodes import Const, Print, Value, const_bits
from wavec.ir.types import I32
from wavec.shading.core import operators
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.tree import Builtin, Convert, Expr, Operation, Swizzle
from wavec.shading.core.types import MAX_SHORT, VOID, Numeric, Scalar
from wavec.support.source import Location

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


class ScalarFormula(Operation):
    """`PerScalar` for one of `wavec.ir.formulas`, which need no source type."""

    def __init__(self, formula: Callable[[Builder, Vector], Value]) -> None:
        self.formula = formula

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        return [self.formula(b, _column(args, n)) for n in range(call.type.count)]


class VectorFormula(Operation):
    def __init__(self, formula: Callable[[Builder, list[Vector]], Vector]) -> None:
        self.formula = formula

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        return self.formula(b, args)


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


class Reinterpret(Operation):
    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        return reinterpret(b, args[0], call.type.scalars()[0].ir)


class Barrier(Operation):
    def __init__(self, info: ops.OpInfo, memory: int) -> None:
        self.info = info
        self.memory = memory

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        if self.info is ops.BARRIER or self.memory == ops.GROUP_MEMORY:
            b.require_stage("a group barrier", COMPUTE)
        memory = self.memory if b.module.stage == COMPUTE else self.memory & ~ops.GROUP_MEMORY
        return b.multi(self.info, I32, 0, [], memory)


class Width(Operation):
    """`fwidth`, of two derivatives."""

    def __init__(self, across: ops.OpInfo, down: ops.OpInfo) -> None:
        self.axes = [across, down]

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        b.require_quads("a derivative")
        return [
            b.op(ops.FADD, x.type, [b.unary(ops.FABS, b.unary(axis, x)) for axis in self.axes])
            for x in args[0]
        ]


class NonUniform(Operation):
    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        b.non_uniform.update(args[0])
        return args[0]


class MatrixProduct(Operation):
    """Of a matrix with `inner` columns and one with `inner` rows. A vector is either."""

    def __init__(self, inner: int, swapped: bool = False) -> None:
        self.inner = inner
        self.swapped = swapped  # the second argument is the left factor

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        left, right = args[::-1] if self.swapped else args
        inner, scalar = self.inner, first_scalar(call)
        columns = len(right) // inner
        return [
            _sum_of_products(b, scalar, left[start : start + inner], right[column::columns])
            for start in range(0, len(left), inner)
            for column in range(columns)
        ]


def transposed(location: Location, matrix: Expr) -> Expr | None:
    type = matrix.type
    if not isinstance(type, Numeric) or not type.rows:
        return None
    positions = [n % type.rows * type.columns + n // type.rows for n in range(type.count)]
    value = Convert(type, location, matrix)  # so that the result is no place
    return Swizzle(type.scalar.shaped(type.columns, type.rows), location, value, positions)


def _column(args: list[Vector], position: int) -> Vector:
    return [arg[position if len(arg) > 1 else 0] for arg in args]


def _sum_of_products(b: ShaderBuilder, scalar: Scalar, left: Vector, right: Vector) -> Value:
    total = b.binary(operators.MULTIPLY.of(scalar), left[0], right[0])
    for n in range(1, len(left)):
        total = multiply_add(b, scalar, [left[n], right[n], total])
    return total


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


def log10(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return formulas.scaled(b, b.unary(ops.LOG2, x[0]), math.log10(2))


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
    return formulas.modf(b, x[0])


# Functions of vectors


def dot(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    if scalar.is_float and len(v[0]) <= MAX_SHORT:
        return [formulas.dot(b, v[0], v[1])]
    return [_sum_of_products(b, scalar, v[0], v[1])]


def all_true(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [reduce(b, ops.AND, v[0])]


def any_true(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [reduce(b, ops.OR, v[0])]
