"""Parts of a value: members, swizzles and subscripts."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout
from wavec.ir.layout import ArrayType, ImageType
from wavec.ir.module import APPEND, CONSUME, WRITABLE
from wavec.ir.nodes import Const
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.operators import splat
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Array, Numeric, Resource
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import concrete, implicit, reshape, upcast
from wavec.shading.hlsl.sema.scalars import Literal
from wavec.shading.hlsl.sema.symbols import Broken, DataMember, Known, Object, Record, Symbol, Text
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_COMPONENT_SETS: Final = ("xyzw", "rgba")


def named_value(ctx: Context, location: Location, symbol: Symbol) -> Expr | None:
    """The value of a symbol that needs no object."""
    if isinstance(symbol, Object):
        return ctx.at.recorder.use(symbol.var, location)
    if isinstance(symbol, Known):
        known = symbol.value
        return (
            known if isinstance(known, Text) else tree.Constant(known.type, location, known.values)
        )
    if isinstance(symbol, Broken):
        raise symbol.error
    return None


def data_member(location: Location, base: Expr, member: DataMember) -> Expr:
    owner = upcast(base, member.record)
    if owner is None:
        raise error_at(location, f"'{base.type}' is not derived from '{member.record}'")
    field = tree.Member(location, owner, member.index)
    return field if member.bits is None else tree.BitField(location, field, member.bits)


def member(ctx: Context, location: Location, base: Expr, name: str) -> Expr:
    type = base.type
    if isinstance(type, Numeric):
        return _swizzle(location, base, type, name)
    if isinstance(type, Record):
        symbol = type.scope.find_here(name)
        if isinstance(symbol, DataMember):
            return data_member(location, base, symbol)
        value = None if symbol is None else named_value(ctx, location, symbol)
        if value is not None:
            return value
    if isinstance(type, Array) and name == "Length":
        return splat(core.UINT.type, location, type.length)
    raise error_at(location, f"no member named '{name}' in '{type}'")


def _swizzle(location: Location, base: Expr, type: Numeric, name: str) -> Expr:
    positions = _matrix_positions(type, name) if type.rows else _vector_positions(name)
    if not 0 < len(positions) <= 4 or min(positions) < 0 or max(positions) >= type.count:
        raise error_at(location, f"invalid swizzle '{name}' of '{type}'")
    if isinstance(base, Literal):
        return Literal(type.scalar.vector(len(positions)), location, base.number)
    base = concrete(base)
    scalar = base.type.scalars()[0] if type.scalar.is_literal else type.scalar
    return tree.Swizzle(scalar.vector(len(positions)), location, base, positions)


def _vector_positions(name: str) -> list[int]:
    letters = _COMPONENT_SETS[0 if name[0] in _COMPONENT_SETS[0] else 1]
    return [letters.find(letter) for letter in name]


def _matrix_positions(type: Numeric, name: str) -> list[int]:
    """Of `_m00_m11` or `_11_22`."""
    first, *parts = name.split("_")
    positions: list[int] = []
    for part in parts:
        digits = part.removeprefix("m")
        if first or len(digits) != 2 or not digits.isdigit() or len(part) != len(parts[0]):
            return []
        origin = int(digits == part)
        row, column = int(digits[0]) - origin, int(digits[1]) - origin
        positions.append(row * type.columns + column if 0 <= column < type.columns else -1)
    return positions


def index_value(ctx: Context, index: Expr) -> Expr:
    """An index as 32 bits."""
    type = index.type
    if not isinstance(type, Numeric) or type.count > 1:
        raise error_at(index.location, f"a subscript must be a scalar, not '{type}'")
    return index if type is core.INT.type else reshape(index, core.UINT.type)


def subscript(ctx: Context, location: Location, base: Expr, index: Expr) -> Expr:
    type = base.type
    if isinstance(type, Resource):
        if isinstance(type.memory, ImageType):
            return texel(ctx, location, base, index, None)
        if isinstance(type.memory, ArrayType) and not type.traits & (APPEND | CONSUME):
            return tree.Element(location, elements(base, type), index_value(ctx, index))
    length = -1
    if isinstance(type, Array):
        length = type.length
    elif isinstance(type, Numeric) and type.columns:
        length = type.rows or type.columns
    if length < 0:
        raise error_at(location, f"a value of type '{type}' cannot be subscripted")
    index = ctx.folded(index_value(ctx, index))
    if length and isinstance(index, tree.Constant):
        value = index.values[0]
        if isinstance(value, Const) and value.bits >= length:
            ctx.diagnostics.warning(
                index.location, f"index {value.signed()} is out of bounds for '{type}'"
            )
            index.traits = tree.HARMLESS  # it may be in code that never runs
    return ctx.at.recorder.element(location, concrete(base), index)


def elements(buffer: Expr, type: Resource) -> Expr:
    return tree.Contents(type.element.array(0), buffer.location, buffer)


def texel(ctx: Context, location: Location, image: Expr, at: Expr, level: Expr | None) -> Expr:
    type = image.type
    assert isinstance(type, Resource)
    shape = type.image()
    has_levels = shape.dimension != layout.BUFFER and not type.traits & WRITABLE
    if shape.dimension in (layout.CUBE, layout.SUBPASS) or (
        level is not None and not has_levels and not shape.multisampled
    ):
        raise error_at(location, f"a value of type '{type}' cannot be subscripted")
    coordinates = implicit(ctx, at, core.UINT.vector(shape.size_rank()))
    return tree.Texel(type.element, location, image, coordinates, level)
