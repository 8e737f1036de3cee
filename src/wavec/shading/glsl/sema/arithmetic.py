"""GLSL's operators."""

from __future__ import annotations

from typing import Final

from wavec.ir import bit_formulas, ops
from wavec.shading.core import library, operators, tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.operators import splat
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric
from wavec.shading.glsl.sema.context import Context, require_data
from wavec.shading.glsl.sema.conversions import common_scalar, with_scalar
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_SIGNED_MODULO: Final = library.ScalarFormula(bit_formulas.signed_modulo)


class _Equality(tree.Operation):
    """Of whole vectors, matrices, arrays and structs."""

    def __init__(self, operator: str) -> None:
        self.kinds = operators.COMPARISONS[operator]
        self.combiner = ops.AND if operator == "==" else ops.OR

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        tests = [
            b.compare(self.kinds.of(scalar), args[0][n], args[1][n])
            for n, scalar in enumerate(call.args[0].type.scalars())
        ]
        return [bit_formulas.reduce(b, self.combiner, tests)]


def binary(ctx: Context, location: Location, operator: str, left: Expr, right: Expr) -> Expr:
    a, b = left.type, right.type
    result: Expr | None = None
    if operator in ("==", "!="):
        result = _equality(ctx, location, operator, left, right)
    elif operator in ("&&", "||", "^^"):
        if a is b and a is core.BOOL.type:
            result = _logical(location, operator, left, right)
    elif isinstance(a, Numeric) and isinstance(b, Numeric):
        if operator in ("<<", ">>"):
            if a.scalar.is_integer and b.scalar.is_integer and b.count in (1, a.count):
                result = operators.binary(location, operator, a, left, with_scalar(right, a.scalar))
        else:
            scalar = common_scalar(ctx, a.scalar, b.scalar)
            if scalar is not None and scalar is not core.BOOL:
                operands = [with_scalar(left, scalar), with_scalar(right, scalar)]
                result = _arithmetic(location, operator, a.of(scalar), b.of(scalar), operands)
    if result is None:
        raise error_at(location, f"invalid operands to '{operator}': {spell(a)} and {spell(b)}")
    return result


def _arithmetic(
    location: Location, operator: str, a: Numeric, b: Numeric, operands: list[Expr]
) -> Expr | None:
    if operator == "*" and (a.rows or b.rows) and a.count > 1 and b.count > 1:
        return _matrix_product(location, a, b, operands)
    type = a if b.count == 1 else b
    if a is not type and a.count > 1:
        return None
    if operator in operators.COMPARISONS and type.count > 1:
        return None
    if type.scalar.is_float and operator in ("%", "&", "|", "^"):
        return None
    # A negative operand of `%` is undefined, but shaders rely on what glslang makes of it.
    if operator == "%" and type.scalar.is_signed and not _is_foldable(operands):
        return tree.Builtin(type, location, _SIGNED_MODULO, operands, True)
    return operators.binary(location, operator, type, operands[0], operands[1])


def _is_foldable(operands: list[Expr]) -> bool:
    return bool(tree.shared_traits(operands) & tree.FOLDABLE)


def _matrix_product(
    location: Location, a: Numeric, b: Numeric, operands: list[Expr]
) -> Expr | None:
    """The typed tree's rows are GLSL's columns, so it holds both operands transposed."""
    inner = a.rows or a.columns
    if b.columns != inner:
        return None
    type = a.scalar.shaped(b.rows, a.columns) if a.rows else a.scalar.vector(b.rows)
    return tree.Builtin(type, location, library.MatrixProduct(inner, True), operands, True)


def balanced(ctx: Context, left: Expr, right: Expr) -> list[Expr] | None:
    """Both, converted to one type."""
    a, b = left.type, right.type
    if a is b:
        return [left, right]
    if not isinstance(a, Numeric) or not isinstance(b, Numeric) or a.of(b.scalar) is not b:
        return None
    scalar = common_scalar(ctx, a.scalar, b.scalar)
    return None if scalar is None else [with_scalar(left, scalar), with_scalar(right, scalar)]


def _equality(
    ctx: Context, location: Location, operator: str, left: Expr, right: Expr
) -> Expr | None:
    operands = balanced(ctx, left, right)
    if operands is None:
        return None
    type = operands[0].type
    if isinstance(type, Numeric) and type.count == 1:
        return operators.binary(location, operator, type, operands[0], operands[1])
    require_data(location, type, f"an operand of '{operator}'")
    return tree.Builtin(core.BOOL.type, location, _Equality(operator), operands, True)


def _logical(location: Location, operator: str, left: Expr, right: Expr) -> Expr:
    if operator == "^^":
        return operators.binary(location, "^", core.BOOL.type, left, right)
    if operator == "&&":
        return tree.Conditional(location, left, right, splat(core.BOOL.type, location, 0))
    return tree.Conditional(location, left, splat(core.BOOL.type, location, 1), right)


def unary(location: Location, operator: str, operand: Expr) -> Expr:
    type = operand.type
    if isinstance(type, Numeric):
        if operator == ("!" if type is core.BOOL.type else "~" if type.scalar.is_integer else ""):
            return operators.invert(location, type, operand)
        if operator == "-" and type.scalar is not core.BOOL:
            return operators.negate(location, type, operand)
        if operator == "+" and type.scalar is not core.BOOL:
            return tree.Convert(type, location, operand)
    raise error_at(location, f"invalid operand to '{operator}': {spell(type)}")
