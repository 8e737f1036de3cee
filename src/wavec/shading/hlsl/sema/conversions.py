"""Implicit conversions and their costs, casts, and initializer lists."""

from __future__ import annotations

from typing import Final

from wavec.ir import numerics
from wavec.ir.module import SAMPLER, WRITABLE
from wavec.ir.nodes import Const, Value, const_bits, constant
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.flattening import flat_count, flat_scalars
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Array, Numeric, Resource, Scalar, Struct, Type
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.scalars import Literal, arithmetic_scalar
from wavec.shading.hlsl.sema.symbols import AUTO, Heap, Record
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

RESOURCE_HEAP: Final = Type("resource descriptor", 0)
SAMPLER_HEAP: Final = Type("sampler descriptor", 0)

# Costs, in DXC's order, each worse than any likely sum of those before it. What is less than
# _RESHAPES only settles calls that DXC finds ambiguous.
IMPOSSIBLE: Final = -1
_LAST_RESORT: Final = 1 << 6  # more than the ranks of two scalars of one kind can differ
_RESHAPES: Final = 1 << 11
_SPLATS: Final = 1 << 15
_WIDENS: Final = 1 << 19
_GAINS_SIGN: Final = 1 << 23
_LOSES_SIGN: Final = 1 << 27
_NARROWS: Final = 1 << 31  # also from a float to an integer, and to a bool
_CHANGES_KIND: Final = 1 << 35  # from an integer to a float, and from a bool
_TRUNCATES: Final = 1 << 39


def cost(source: Type, target: Type) -> int:
    """How bad an implicit conversion is, for choosing between overloads."""
    if source is target:
        return 0
    if isinstance(source, Array) and isinstance(target, Array):
        if target.has_resources:  # a parameter for any number of resources
            return 1 if source.element is target.element and not target.length else IMPOSSIBLE
        is_numeric = isinstance(core.innermost(source), Numeric)
        return _RESHAPES if is_numeric and _is_alike(source, target) else IMPOSSIBLE
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        shape, scalar = _shape_cost(source, target), _scalar_cost(source.scalar, target.scalar)
        return IMPOSSIBLE if IMPOSSIBLE in (shape, scalar) else shape + scalar
    if isinstance(source, Record) and isinstance(target, Record):
        return _WIDENS * len(_base_path(source, target)) or IMPOSSIBLE
    if isinstance(source, Resource) and source.element is target and is_block(source):
        return _WIDENS
    if isinstance(target, Resource):
        heap = SAMPLER_HEAP if target.space == SAMPLER else RESOURCE_HEAP
        return 0 if source is heap else IMPOSSIBLE
    return IMPOSSIBLE


def _is_alike(a: Type, b: Type) -> bool:
    return a.count == b.count and not a.has_resources and flat_scalars(a) == flat_scalars(b)


def legacy_cost(ctx: Context, source: Type, target: Type) -> int:
    """`cost`, and before HLSL 2021 also that between aggregates of the same scalars."""
    price = cost(source, target)
    if price != IMPOSSIBLE or ctx.options.hlsl_version >= 2021:
        return price
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        is_enum = target.scalar.underlying is not None and not target.scalar.is_scoped
        return _NARROWS if is_enum and source.count == 1 else IMPOSSIBLE
    are_aggregates = isinstance(source, (Struct, Array)) and isinstance(target, (Struct, Array))
    return _RESHAPES if are_aggregates and _is_alike(source, target) else IMPOSSIBLE


def _shape_cost(source: Numeric, target: Numeric) -> int:
    if source.rows == target.rows and source.columns == target.columns:
        return 0
    if source.count == 1:
        return 1 if target.count == 1 else _SPLATS
    if target.count == 1:
        return _TRUNCATES
    if bool(source.rows) == bool(target.rows):
        fits = target.rows <= source.rows and target.columns <= source.columns
        return _TRUNCATES if fits else IMPOSSIBLE
    if source.count == target.count:
        return _RESHAPES
    matrix = source if source.rows else target
    is_line = matrix.rows == 1 or matrix.columns == 1
    return _TRUNCATES if is_line and target.count < source.count else IMPOSSIBLE


def _scalar_cost(source: Scalar, target: Scalar) -> int:
    if source is target:
        return 0
    if source.is_scoped or target.underlying is not None:
        return IMPOSSIBLE
    if source.underlying is not None:
        return 1 + _scalar_cost(source.underlying, target)
    natural = core.FLOAT32 if target.is_float else core.INT
    oddness = abs(target.rank - natural.rank)
    if target is core.BOOL or (source.is_float and not target.is_float):
        return _NARROWS + oddness
    if source is core.BOOL or source.is_float != target.is_float:
        return _CHANGES_KIND + oddness + (_LAST_RESORT if target.is_float else 0)
    if source.is_literal:
        return oddness + (_NARROWS + _LAST_RESORT if target.min_precision else 0)
    return abs(target.rank - source.rank) + _resizing_cost(source, target)


def _resizing_cost(source: Scalar, target: Scalar) -> int:
    """Between two integers or two floats. DXC goes by way of the wider, unsigned if either is."""
    if source.kind == target.kind:
        return _WIDENS if target.rank > source.rank else _NARROWS
    growth = target.rank // 2 - source.rank // 2  # the two signs of one width are adjacent
    if growth < 0:
        return _NARROWS + (_LOSES_SIGN if source.is_signed else 0)
    if source.is_signed:
        return _WIDENS if growth else _LOSES_SIGN
    return _GAINS_SIGN + (_WIDENS if growth else 0)


def is_block(type: Resource) -> bool:
    """Whether it is a `ConstantBuffer<T>` or a `TextureBuffer<T>`, which act as their `T`."""
    return type.name.startswith(("ConstantBuffer", "TextureBuffer"))


def block_contents(expr: Expr) -> Expr:
    type = expr.type
    if isinstance(type, Resource) and is_block(type):
        return tree.Contents(type.element, expr.location, expr)
    return expr


def _base_path(derived: Record, base: Record) -> list[int]:
    for index in derived.bases:
        parent = derived.fields[index].type
        assert isinstance(parent, Record)
        rest = _base_path(parent, base)
        if parent is base or rest:
            return [index, *rest]
    return []


def upcast(expr: Expr, base: Record) -> Expr | None:
    derived = expr.type
    if derived is base:
        return expr
    path = _base_path(derived, base) if isinstance(derived, Record) else []
    for index in path:
        expr = tree.Member(expr.location, expr, index)
    return expr if path else None


def implicit(ctx: Context, expr: Expr, target: Type) -> Expr:
    source = expr.type
    if source is target:
        return expr
    price = legacy_cost(ctx, source, target)
    if price == IMPOSSIBLE:
        converted = ctx.convert_by_operator(expr, target)
        if converted is None:
            raise error_at(expr.location, f"cannot implicitly convert '{source}' to '{target}'")
        return converted
    if price >= _TRUNCATES:
        ctx.diagnostics.warning(expr.location, "implicit truncation of vector type")
    if isinstance(target, Numeric):
        return reshape(expr, target)
    if isinstance(target, Resource):
        return _from_heap(ctx, expr, target)
    if isinstance(target, Array) and not target.length:
        return expr
    base = upcast(block_contents(expr), target) if isinstance(target, Record) else None
    return base or tree.Convert(target, expr.location, expr)


def _from_heap(ctx: Context, expr: Expr, target: Resource) -> Expr:
    if isinstance(expr, tree.Conditional):
        arms = _from_heap(ctx, expr.if_true, target), _from_heap(ctx, expr.if_false, target)
        return tree.Conditional(expr.location, expr.condition, arms[0], arms[1])
    if not isinstance(expr, Heap):
        raise error_at(expr.location, f"cast each descriptor to '{target}' where it is taken")
    return ctx.descriptor(expr, target)


def reshape(expr: Expr, target: Numeric) -> Expr:
    """Convert between numeric types that are known to allow it."""
    source = expr.type
    assert isinstance(source, Numeric)
    if source is target:
        return expr
    if source.scalar.is_literal:
        return _retype_literal(expr, target)
    if source.rows > 1 and target.rows > 1 and target.columns < source.columns:
        width = target.columns
        corner = [n // width * source.columns + n % width for n in range(target.count)]
        expr = tree.Swizzle(target.of(source.scalar), expr.location, expr, corner)
        if source.scalar is target.scalar:
            return expr
    return tree.Convert(target, expr.location, expr)


def _retype_literal(expr: Expr, target: Numeric) -> Expr:
    if isinstance(expr, tree.Conditional):
        arms = reshape(expr.if_true, target), reshape(expr.if_false, target)
        return tree.Conditional(expr.location, expr.condition, arms[0], arms[1])
    assert isinstance(expr, Literal)
    scalar, number = target.scalar, expr.number
    if scalar.is_literal:
        return Literal(target, expr.location, float(number) if scalar.is_float else number)
    value: Value
    if scalar is core.BOOL:
        value = const_bits(scalar.ir, int(number != 0))
    elif isinstance(number, float) and not scalar.is_float:
        limit = 1 << 64
        value = const_bits(scalar.ir, numerics.float_to_integer(number, -limit, limit) or 0)
    else:
        value = constant(scalar.ir, number)
    return tree.Constant(target, expr.location, [value] * target.count)


def concrete(expr: Expr) -> Expr:
    """Give a literal the type that it has when nothing else decides."""
    type = expr.type
    if type is RESOURCE_HEAP or type is SAMPLER_HEAP or type is core.STRING:
        raise error_at(expr.location, f"a {type} cannot be used here")
    if not isinstance(type, Numeric) or not type.scalar.is_literal:
        return expr
    return reshape(expr, type.of(natural_scalar(type.scalar, [expr])))


def unused(expr: Expr) -> Expr:
    """An expression whose value nobody uses."""
    if isinstance(expr, Heap):
        expr = expr.index
    return tree.nothing(expr.location) if expr.traits & tree.HARMLESS else concrete(expr)


def natural_scalar(scalar: Scalar, operands: list[Expr]) -> Scalar:
    """The type of an operation on nothing but these literals."""
    if not scalar.is_literal:
        return scalar
    if scalar.is_float:
        return core.FLOAT32
    numbers = [int(operand.number) for operand in operands if isinstance(operand, Literal)]
    low, high = min(numbers, default=0), max(numbers, default=0)
    if low >= -(1 << 31) and high < 1 << 31:
        return core.INT
    return core.UINT if low >= 0 and high < 1 << 32 else core.INT64


def numeric_type(expr: Expr, what: str) -> Numeric:
    type = expr.type
    if not isinstance(type, Numeric):
        raise error_at(expr.location, f"{what} must be a scalar, vector or matrix, not '{type}'")
    return type


def condition(ctx: Context, node: syntax.Expression) -> Expr:
    expr = ctx.expression(node)
    type = expr.type
    if isinstance(type, Numeric) and type.count > 1:
        raise error_at(node.location, f"a condition must be a scalar, not '{type}'")
    return ctx.folded(implicit(ctx, expr, core.BOOL.type))


def integer_constant(ctx: Context, node: syntax.Expression, what: str) -> int:
    expr = ctx.expression(node)
    type = expr.type
    if isinstance(type, Numeric) and type.count == 1 and not type.scalar.is_float:
        if isinstance(expr, Literal):
            return int(expr.number)
        values = ctx.fold(concrete(expr))
        if values is not None and isinstance(values[0], Const):
            return values[0].signed() if type.scalar.is_signed else values[0].bits
    raise error_at(node.location, f"{what} must be an integer constant expression")


def explicit(ctx: Context, location: Location, expr: Expr, target: Type) -> Expr:
    if target is core.VOID:
        return tree.Sequence(location, unused(expr), tree.nothing(location))
    source = expr.type
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        if _shape_cost(source, target) != IMPOSSIBLE:
            return reshape(expr, target)
    elif cost(source, target) != IMPOSSIBLE:
        return implicit(ctx, expr, target)
    else:
        converted = ctx.convert_by_operator(expr, target)
        if converted is not None:
            return converted
        expr = _widest(block_contents(expr))
        count = flat_count(expr.type)
        is_plain = _is_data(expr.type) and _is_data(target) and not expr.type.has_resources
        fills = count == 1 or (count >= flat_count(target) and not target.has_resources)
        if is_plain and fills:
            return tree.Convert(target, location, expr)
    raise error_at(location, f"cannot convert '{source}' to '{target}'")


def _is_data(type: Type) -> bool:
    return isinstance(type, (Numeric, Struct)) or (isinstance(type, Array) and type.length > 0)


def _widest(expr: Expr) -> Expr:
    """A literal that will be converted scalar by scalar must lose nothing first."""
    type = expr.type
    if isinstance(type, Numeric) and type.scalar.is_literal:
        return reshape(expr, type.of(core.FLOAT64 if type.scalar.is_float else core.INT64))
    return expr


def compose(ctx: Context, location: Location, type: Type, parts: list[Expr]) -> Expr:
    """A value from the scalars of the parts. An array without a length takes it from them."""
    if type.has_resources:
        parts = _typed_resources(ctx, type, parts)
    else:
        parts = [block_contents(part) for part in parts]
    given = 0
    for part in parts:
        if not (_is_data(part.type) or isinstance(part.type, Resource)):
            raise error_at(
                part.location, f"a value of type '{part.type}' cannot initialize anything"
            )
        if part.type.has_resources and not type.has_resources:
            raise error_at(part.location, f"cannot convert '{part.type}' to '{type}'")
        given += flat_count(part.type)
    if isinstance(type, Array) and not type.length:
        type = type.element.array(max(1, -(-given // max(1, flat_count(type.element)))))
    wanted = flat_count(type)
    if given != wanted:
        amount = "few" if given < wanted else "many"
        message = f"too {amount} elements for '{type}' (expected {wanted}, have {given})"
        raise error_at(location, message)
    leaf = core.innermost(type)
    if not isinstance(leaf, Numeric):
        return tree.Compose(type, location, [_widest(part) for part in parts])
    return tree.Compose(type, location, [_with_scalar(part, leaf.scalar) for part in parts])


def _with_scalar(expr: Expr, scalar: Scalar) -> Expr:
    type = expr.type
    if isinstance(type, Numeric) and type.scalar.is_literal:
        return reshape(expr, type.of(arithmetic_scalar(scalar)))
    return expr


def _leaves(type: Type) -> list[Type]:
    """A type for each scalar that an initializer list gives, and one for each resource."""
    if not type.has_resources:
        return [core.VOID] * flat_count(type)
    if isinstance(type, Array):
        return _leaves(type.element) * max(type.length, 1)
    if isinstance(type, Struct):
        return [leaf for field in type.fields for leaf in _leaves(field.type)]
    return [type]


def _typed_resources(ctx: Context, type: Type, parts: list[Expr]) -> list[Expr]:
    """Check that each resource in a list meets one of its own type."""
    wanted = _leaves(type)
    typed: list[Expr] = []
    position = 0
    for part in parts:
        if isinstance(part, Heap):
            part = implicit(ctx, part, wanted[position % len(wanted)])
        for leaf in _leaves(part.type):
            if leaf is not wanted[position % len(wanted)]:
                raise error_at(part.location, f"'{part.type}' does not fit here in '{type}'")
            position += 1
        typed.append(part)
    return typed


def initializer(ctx: Context, node: syntax.Expression, type: Type) -> Expr:
    if isinstance(node, syntax.InitializerList):
        if type is AUTO:
            raise error_at(node.location, "'auto' cannot take its type from a list")
        return compose(ctx, node.location, type, _list_items(ctx, node))
    expr = ctx.expression(node)
    source = expr.type
    if type is AUTO:
        return concrete(expr)
    if isinstance(type, Array) and not type.length and isinstance(source, Array):
        type = type.element.array(source.length)
    return implicit(ctx, expr, type)


def _list_items(ctx: Context, node: syntax.InitializerList) -> list[Expr]:
    """Inner braces mean nothing in HLSL."""
    items: list[Expr] = []
    for item in node.items:
        if isinstance(item, syntax.InitializerList):
            items += _list_items(ctx, item)
        else:
            items.append(ctx.expression(item))
    return items


def why_not_assignable(expr: Expr) -> str:
    """The reason, or "" if it can be assigned to."""
    while isinstance(expr, tree.Part):
        if isinstance(expr, tree.Swizzle) and len(set(expr.positions)) < len(expr.positions):
            return "cannot assign to a swizzle with duplicate components"
        expr = expr.base
    if isinstance(expr, tree.Assign) and expr.is_place():
        return ""
    if isinstance(expr, tree.VarRef):
        return f"cannot assign to '{expr.var.name}', which is const" if expr.var.is_const else ""
    if isinstance(expr, (tree.Contents, tree.RawContents, tree.Texel)):
        resource = expr.image.type if isinstance(expr, tree.Texel) else expr.buffer.type
        assert isinstance(resource, Resource)
        return "" if resource.traits & WRITABLE else f"cannot write to a '{resource}'"
    return "expression is not assignable"


def require_assignable(expr: Expr) -> None:
    reason = why_not_assignable(expr)
    if reason:
        raise error_at(expr.location, reason)


def output(ctx: Context, target: Expr, produced: Type) -> tuple[Expr, Type]:
    """An argument that a built-in function writes."""
    require_assignable(target)
    if cost(produced, target.type) == IMPOSSIBLE:
        raise error_at(target.location, f"cannot convert '{produced}' to '{target.type}'")
    ctx.at.recorder.write(target)
    return target, produced
