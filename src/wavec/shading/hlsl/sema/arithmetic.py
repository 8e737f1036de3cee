"""The built-in operators: the types that their operands meet in, and literals' arithmetic."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.folding import evaluate
from wavec.ir.types import I64, Number
from wavec.shading.core import operators, tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.operators import splat
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import (
    IMPOSSIBLE,
    RESOURCE_HEAP,
    SAMPLER_HEAP,
    cost,
    implicit,
    natural_scalar,
    numeric_type,
    reshape,
)
from wavec.shading.hlsl.sema.scalars import Literal, arithmetic_scalar, common_scalar, common_shape
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import Location


def _invalid(location: Location, operator: str, left: Expr, right: Expr) -> CompileError:
    return error_at(location, f"invalid operands to '{operator}': '{left.type}' and '{right.type}'")


def _promoted(scalar: Scalar) -> Scalar:
    return core.INT if scalar is core.BOOL else arithmetic_scalar(scalar)


def _operand(ctx: Context, expr: Expr, type: Numeric) -> Expr:
    """One scalar is left as it is, to serve for each of the others."""
    if expr.type is type:
        return expr
    if expr.type.count == 1:
        return reshape(expr, type.scalar.type)
    return implicit(ctx, expr, type)


def binary(ctx: Context, location: Location, operator: str, left: Expr, right: Expr) -> Expr:
    a, b = left.type, right.type
    if not isinstance(a, Numeric) or not isinstance(b, Numeric):
        raise _invalid(location, operator, left, right)
    compares = operator in operators.COMPARISONS
    shape = a if a is b else common_shape(a, b)
    is_scoped = a.scalar.is_scoped or b.scalar.is_scoped
    if shape is None or (is_scoped and not (compares and a.scalar is b.scalar)):
        raise _invalid(location, operator, left, right)
    scalar = common_scalar(a.scalar, b.scalar)
    if scalar.is_float and not compares and operators.ARITHMETIC[operator].floating is None:
        raise _invalid(location, operator, left, right)
    if isinstance(left, Literal) and isinstance(right, Literal):
        return _fold_literals(location, operator, shape.of(scalar), left.number, right.number)
    if operator in ("<<", ">>"):
        return _shift(ctx, location, operator, shape, left, right)
    if scalar is not core.BOOL or operator not in ("&", "|", "^", "==", "!="):
        scalar = natural_scalar(_promoted(scalar), [left, right])
    type = shape.of(scalar)
    left, right = _operand(ctx, left, type), _operand(ctx, right, type)
    result = operators.binary(location, operator, type, left, right)
    is_of_one_enum = a is b and a.scalar.underlying is not None and not compares
    return reshape(result, a) if is_of_one_enum else result  # so that flags combine, as in DXC


def _shift(
    ctx: Context, location: Location, operator: str, shape: Numeric, left: Expr, right: Expr
) -> Expr:
    """The result has the left operand's type, and only the low bits of the count matter."""
    scalar = _promoted(numeric_type(left, "an operand").scalar)
    if scalar.is_literal:
        scalar = natural_scalar(scalar, [left])
        if scalar is core.INT and numeric_type(right, "an operand").scalar is core.UINT:
            scalar = core.UINT
    type = shape.of(scalar)
    right = _operand(ctx, right, type)
    mask = splat(scalar.type, location, scalar.ir.bits - 1)
    masked = operators.binary(location, "&", numeric_type(right, "an operand"), right, mask)
    return operators.binary(location, operator, type, _operand(ctx, left, type), masked)


def _fold_literals(location: Location, operator: str, type: Numeric, a: Number, b: Number) -> Expr:
    scalar = type.scalar
    operands: list[Number] = [float(a), float(b)]
    if not scalar.is_float:
        operands = [int(a) & I64.mask, int(b) & (63 if operator in ("<<", ">>") else I64.mask)]
    if operator in operators.COMPARISONS:
        if operator[0] == ">":
            operands.reverse()
        info = operators.COMPARISONS[operator].of(scalar)
        truth = evaluate(info, core.BOOL.ir, scalar.ir, operands)
        return splat(type.of(core.BOOL), location, truth or 0)
    result = evaluate(operators.ARITHMETIC[operator].of(scalar), scalar.ir, scalar.ir, operands)
    if result is None:
        raise error_at(location, "division by zero in a constant expression")
    return Literal(type, location, I64.signed(result) if isinstance(result, int) else result)


def unary(ctx: Context, location: Location, operator: str, operand: Expr) -> Expr:
    type = operand.type
    if (
        not isinstance(type, Numeric)
        or type.scalar.is_scoped
        or (operator == "~" and type.scalar.is_float)
    ):
        raise error_at(location, f"invalid operand to '{operator}': '{type}'")
    if operator == "!":
        type = type.of(core.BOOL)
        return operators.invert(location, type, reshape(operand, type))
    if operator == "+":
        return reshape(operand, type.of(_promoted(type.scalar)))
    if isinstance(operand, Literal):
        return Literal(type, location, -operand.number if operator == "-" else ~int(operand.number))
    type = type.of(natural_scalar(_promoted(type.scalar), []))
    operand = reshape(operand, type)
    if operator == "-":
        return operators.negate(location, type, operand)
    return operators.invert(location, type, operand)


def logical(ctx: Context, location: Location, operator: str, left: Expr, right: Expr) -> Expr:
    """Before HLSL 2021 both sides are always evaluated, and may be vectors."""
    if ctx.options.hlsl_version < 2021:
        left = implicit(ctx, left, numeric_type(left, "an operand").of(core.BOOL))
        right = implicit(ctx, right, numeric_type(right, "an operand").of(core.BOOL))
        return binary(ctx, location, operator[0], left, right)
    for operand in (left, right):
        if isinstance(operand.type, Numeric) and operand.type.count > 1:
            instead = "and" if operator == "&&" else "or"
            message = f"the operands of '{operator}' must be scalars; for vectors use '{instead}'"
            raise error_at(location, message)
    left, right = implicit(ctx, left, core.BOOL.type), implicit(ctx, right, core.BOOL.type)
    if operator == "&&":
        return tree.Conditional(location, left, right, splat(core.BOOL.type, location, 0))
    return tree.Conditional(location, left, splat(core.BOOL.type, location, 1), right)


def conditional(ctx: Context, location: Location, test: Expr, left: Expr, right: Expr) -> Expr:
    is_vector = isinstance(test.type, Numeric) and test.type.count > 1
    if ctx.options.hlsl_version < 2021:
        is_descriptor = left.type is RESOURCE_HEAP or left.type is SAMPLER_HEAP  # no value yet
        if is_vector or not (is_descriptor or left.traits & right.traits & tree.HARMLESS):
            return select(ctx, location, test, left, right)
    elif is_vector:
        raise error_at(location, "the condition of '?:' must be a scalar; for vectors use 'select'")
    type = _common_type(location, left, right)
    test = implicit(ctx, test, core.BOOL.type)
    return tree.Conditional(location, test, implicit(ctx, left, type), implicit(ctx, right, type))


class _Select(tree.Operation):
    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        return [b.select(args[0][0], value, args[2][n]) for n, value in enumerate(args[1])]


def select(ctx: Context, location: Location, test: Expr, left: Expr, right: Expr) -> Expr:
    """A choice, for each component, between two values that are both evaluated."""
    mask = numeric_type(test, "a condition")
    type = _common_type(location, left, right)
    if not isinstance(type, Numeric):
        args = [implicit(ctx, test, core.BOOL.type), implicit(ctx, left, type)]
        return tree.Builtin(type, location, _Select(), [*args, implicit(ctx, right, type)], True)
    shape = common_shape(type, mask)
    if shape is None:
        raise error_at(location, f"a condition of type '{mask}' cannot choose a '{type}'")
    result = shape.of(natural_scalar(type.scalar, [left, right]))
    args = [_operand(ctx, test, result.of(core.BOOL)), _operand(ctx, left, result)]
    return tree.Elementwise(result, location, ops.SELECT, [*args, _operand(ctx, right, result)])


def _common_type(location: Location, left: Expr, right: Expr) -> core.Type:
    a, b = left.type, right.type
    if isinstance(a, Numeric) and isinstance(b, Numeric):
        shape = common_shape(a, b)
        if shape is not None:
            return shape.of(common_scalar(a.scalar, b.scalar))
    elif cost(b, a) != IMPOSSIBLE:
        return a
    elif cost(a, b) != IMPOSSIBLE:
        return b
    raise error_at(location, f"incompatible operand types '{a}' and '{b}'")
