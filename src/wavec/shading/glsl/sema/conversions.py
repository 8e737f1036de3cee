"""Implicit conversions, which keep a shape and never narrow; and what may be assigned to."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as ast
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar, Type
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema.context import Context, require_data
from wavec.shading.glsl.sema.symbols import owner_of, qualifiers_of
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

# The costs of conversions, for choosing between overloads.
IMPOSSIBLE: Final = -1
_PROMOTES: Final = 1
_WIDENS: Final = 2
_BECOMES_FLOAT: Final = 3
_BECOMES_DOUBLE: Final = 4


def converts(ctx: Context, source: Scalar, target: Scalar) -> bool:
    if source is target:
        return True
    if source is core.BOOL or source.rank > target.rank or source.ir.bits > target.ir.bits:
        return False
    # GLSL ES converts only the types that extensions bring.
    return ctx.dialect.has("conversions") or source.ir.bits != 32 or target.ir.bits != 32


def common_scalar(ctx: Context, a: Scalar, b: Scalar) -> Scalar | None:
    return b if converts(ctx, a, b) else a if converts(ctx, b, a) else None


def cost(ctx: Context, source: Type, target: Type) -> int:
    if source is target:
        return 0
    if not isinstance(source, Numeric) or not isinstance(target, Numeric):
        return IMPOSSIBLE
    a, b = source.scalar, target.scalar
    if source.of(b) is not target or not converts(ctx, a, b):
        return IMPOSSIBLE
    if a.is_float == b.is_float:
        return _PROMOTES if b is core.INT or b is core.FLOAT32 else _WIDENS
    return _BECOMES_DOUBLE if b is core.FLOAT64 else _BECOMES_FLOAT


def with_scalar(expr: Expr, scalar: Scalar) -> Expr:
    """The same shape with other elements."""
    type = expr.type
    assert isinstance(type, Numeric)
    return expr if type.scalar is scalar else tree.Convert(type.of(scalar), expr.location, expr)


def implicit(ctx: Context, expr: Expr, target: Type) -> Expr:
    if expr.type is target:
        return expr
    if cost(ctx, expr.type, target) == IMPOSSIBLE:
        raise error_at(expr.location, f"cannot convert {spell(expr.type)} to {spell(target)}")
    return tree.Convert(target, expr.location, expr)


def condition(ctx: Context, node: ast.Expression) -> Expr:
    expr = ctx.value(node)
    if expr.type is not core.BOOL.type:
        raise error_at(node.location, f"a condition must be a 'bool', not {spell(expr.type)}")
    return expr


def require_assignable(target: Expr) -> None:
    location, owner = target.location, owner_of(target)
    if owner is None:
        raise error_at(location, "this expression cannot be assigned to")
    qualifiers = qualifiers_of(target)
    fixed = qualifiers & (syntax.CONST | syntax.UNIFORM | syntax.READ_ONLY)
    if fixed or (owner.storage == tree.BOUND and qualifiers & syntax.IN):
        reason = syntax.spell_qualifier(fixed or syntax.IN)
        raise error_at(location, f"cannot assign to '{owner.name}', which is '{reason}'")
    require_data(location, target.type, "what is assigned to")
    while isinstance(target, tree.Part):
        if isinstance(target, tree.Swizzle) and len(set(target.positions)) < target.type.count:
            raise error_at(location, "cannot assign to a swizzle that repeats a component")
        target = target.base


def written(ctx: Context, target: Expr) -> Expr:
    require_assignable(target)
    ctx.recorder.write(target)
    return target


def assignment(location: Location, target: Expr, value: Expr) -> tree.Assign:
    """GLSL evaluates the left side before the right."""
    if target.type.is_specialized:
        raise error_at(location, "an array of specialized size cannot be assigned whole")
    held = tree.Temporary(value.type, location)
    assign = tree.Assign(location, target, held)
    assign.operand = held, value
    return assign
