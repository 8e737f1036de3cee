"""Finding what a name stands for, and the type that a type name spells."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import types as core
from wavec.shading.core.types import Array, Field, Numeric, Type
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import concrete, integer_constant
from wavec.shading.hlsl.sema.resource_types import resource_type, takes_element
from wavec.shading.hlsl.sema.symbols import (
    AUTO,
    Broken,
    DataMember,
    Namespace,
    Object,
    Qualified,
    Record,
    Scope,
    Symbol,
    Template,
)
from wavec.shading.hlsl.type_names import NUMERIC_TYPES, OBJECT_TYPES, TEMPLATE_TYPES, VULKAN_TYPES
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_NESTING, MAX_VALUE_SCALARS
from wavec.support.source import Location

# The qualifiers that belong to a type, and so pass through typedefs and template arguments.
ORDERS: Final = syntax.ROW_MAJOR | syntax.COLUMN_MAJOR
_LAYOUT_QUALIFIERS: Final = ORDERS | syntax.SNORM | syntax.UNORM
TYPE_QUALIFIERS: Final = _LAYOUT_QUALIFIERS | syntax.CONST | syntax.GLOBALLYCOHERENT
_HIDDEN: Final = "struct "  # before the name of a type that a variable has taken
_LONGEST_VECTOR: Final = 1024


def spelled(name: syntax.Name) -> str:
    return name.text if name.scope is None else f"{spelled(name.scope)}::{name.text}"


def is_vulkan_name(ctx: Context, name: syntax.Name) -> bool:
    scope = name.scope
    if scope is None or scope.text != "vk":
        return False
    declared = ctx.at.scope.find("vk")
    return not isinstance(declared, Namespace) or declared.scope.find_here(name.text) is None


def find(ctx: Context, name: syntax.Name) -> Symbol | None:
    """The symbol, or the instance that its template arguments choose."""
    if name.scope is None:
        symbol = ctx.at.scope.find(name.text)
    elif is_vulkan_name(ctx, name):
        return None
    else:
        symbol = scope_named(ctx, name.scope).find_here(name.text)
    if isinstance(symbol, Broken):
        raise symbol.error
    if name.arguments is not None and isinstance(symbol, Qualified):
        record = symbol.type  # inside a template, its own name is the instance
        if isinstance(record, Record) and record.template is not None:
            return ctx.instantiate(record.template, name)
    if name.arguments is not None and isinstance(symbol, Object):
        symbol = _hidden_template(ctx.at.scope, name.text) or symbol
    return ctx.instantiate(symbol, name) if isinstance(symbol, Template) else symbol


def _hidden_template(scope: Scope | None, name: str) -> Symbol | None:
    """In its own initializer, an instance of a variable template hides that template."""
    while scope is not None and not isinstance(scope.names.get(name), Template):
        scope = scope.parent
    return None if scope is None else scope.names[name]


def scope_named(ctx: Context, name: syntax.Name) -> Scope:
    if not name.text:
        return ctx.globals
    symbol = find(ctx, name)
    if isinstance(symbol, Namespace):
        return symbol.scope
    if isinstance(symbol, Qualified):
        if isinstance(symbol.type, Record):
            return symbol.type.scope
        if symbol.members is not None:
            return symbol.members
    raise error_at(name.location, f"'{spelled(name)}' is not a namespace, struct or enum")


def define(ctx: Context, location: Location, name: str, symbol: Symbol) -> None:
    names = ctx.at.scope.names
    if isinstance(names.get(name), Qualified) and isinstance(symbol, Object):
        names[_HIDDEN + name] = names.pop(name)  # as in `ConstantBuffer<Light> Light;`
    if name in names and not isinstance(names[name], Broken) and name not in ctx.at.scope.leaked:
        raise error_at(location, f"redefinition of '{name}'")
    if name:
        names[name] = symbol


def resolve_type(ctx: Context, node: syntax.TypeName) -> Qualified:
    named = _named_type(ctx, node.name)
    type = named.type
    for position in range(len(node.dimensions) - 1, -1, -1):
        type = _array_of(ctx, node.location, type, node.dimensions[position])
    qualifiers = named.qualifiers
    if node.qualifiers & ORDERS:
        qualifiers &= ~ORDERS
    result = Qualified(type, qualifiers | node.qualifiers)
    if result.qualifiers & syntax.GLOBALLYCOHERENT:
        ctx.coherent_types.add(core.innermost(type))
    result.members = named.members
    return result


def require_storable(location: Location, type: Type, what: str) -> None:
    """Reject a type that no variable, member or parameter can have."""
    leaf = core.innermost(type)
    if leaf is AUTO:
        raise error_at(location, f"the type of {what} cannot be deduced")
    if leaf is core.VOID or (isinstance(leaf, Record) and not leaf.is_complete):
        raise error_at(location, f"{what} has incomplete type '{type}'")
    if isinstance(type, Array) and not type.length:
        raise error_at(location, f"{what} needs an explicit array size")


def require_small(location: Location, type: Type) -> None:
    if type.weight > MAX_VALUE_SCALARS:
        raise fatal_at(location, f"'{type}' exceeds the limit of {MAX_VALUE_SCALARS} scalars")
    if type.depth > MAX_NESTING:
        raise fatal_at(location, f"types nest deeper than the limit of {MAX_NESTING}")


def _array_of(
    ctx: Context, location: Location, element: Type, size: syntax.Expression | None
) -> Type:
    require_storable(location, element, "an array's element")
    length = 0 if size is None else integer_constant(ctx, size, "an array's size")
    if size is not None and length < 1:
        raise error_at(size.location, "an array's size must be positive")
    array = element.array(length)
    require_small(location, array)
    return array


def _named_type(ctx: Context, name: syntax.Name) -> Qualified:
    text = name.text
    numeric = NUMERIC_TYPES.get(text) if name.scope is None else None
    if numeric is not None:
        scalar = ctx.scalars.get(numeric[0])
        if scalar is not None:
            return Qualified(scalar.shaped(numeric[1], numeric[2]))
    if text == "void":
        return Qualified(core.VOID)
    if text == syntax.DECLTYPE and name.arguments:
        return Qualified(concrete(ctx.expression(value_argument(name.arguments[0]))).type)
    symbol = find(ctx, name)
    if isinstance(symbol, Object):
        symbol = ctx.at.scope.find(_HIDDEN + text) or symbol
    if isinstance(symbol, Qualified):
        return symbol
    if numeric is not None:
        raise error_at(name.location, f"the type '{text}' needs -enable-16bit-types")
    if symbol is None and text in ("vector", "matrix"):
        return _shaped_type(ctx, name)
    if symbol is None and text in ("string", "auto"):
        return Qualified(core.STRING if text == "string" else AUTO)
    if symbol is None and text == "RayDesc":
        return _ray_description(ctx)
    is_vulkan = text in VULKAN_TYPES and is_vulkan_name(ctx, name)
    if symbol is None and (text in TEMPLATE_TYPES or text in OBJECT_TYPES or is_vulkan):
        if not name.arguments or not takes_element(text):
            return Qualified(resource_type(ctx, name.location, text, None))
        element = type_argument(ctx, name.arguments[0])
        if element.type is not core.VOID:
            require_storable(name.location, element.type, "the element")
        resource = resource_type(ctx, name.location, text, element.type)
        return Qualified(resource, element.qualifiers & _LAYOUT_QUALIFIERS)
    raise error_at(name.location, f"unknown type name '{spelled(name)}'")


def _ray_description(ctx: Context) -> Qualified:
    """A plain struct, which shaders also use for rays that they trace themselves."""
    record = Record("RayDesc", ctx.globals)
    for name, count in (("Origin", 3), ("TMin", 1), ("Direction", 3), ("TMax", 1)):
        record.scope.names[name] = DataMember(record, len(record.fields), None)
        record.add_declared(Field(name, core.FLOAT32.vector(count)), None, 0)
    record.is_complete = True
    symbol = ctx.globals.names["RayDesc"] = Qualified(record)
    return symbol


def type_argument(ctx: Context, node: syntax.Node) -> Qualified:
    if isinstance(node, syntax.TypeName):
        return resolve_type(ctx, node)
    if isinstance(node, syntax.Name):
        return _named_type(ctx, node)
    raise error_at(node.location, "this template argument must be a type")


def value_argument(node: syntax.Node) -> syntax.Expression:
    if isinstance(node, syntax.TypeName) and not node.dimensions:
        return node.name
    if not isinstance(node, syntax.Expression):
        raise error_at(node.location, "this template argument must be a value")
    return node


def _shaped_type(ctx: Context, name: syntax.Name) -> Qualified:
    arguments = name.arguments or []
    element = type_argument(ctx, arguments[0]) if arguments else Qualified(core.FLOAT32.type)
    type = element.type
    if not isinstance(type, Numeric) or type.columns:
        raise error_at(name.location, f"the elements of a {name.text} must be scalars")
    sizes = [integer_constant(ctx, value_argument(node), "a dimension") for node in arguments[1:]]
    rank = 1 if name.text == "vector" else 2
    most = _LONGEST_VECTOR if rank == 1 else core.MAX_SHORT
    if len(sizes) > rank or not all(1 <= size <= most for size in sizes):
        raise error_at(name.location, f"a {name.text} has {rank} dimension(s) of 1 to {most}")
    sizes += [4] * (rank - len(sizes))
    shaped = type.scalar.shaped(sizes[0] if rank == 2 else 0, sizes[-1])
    return Qualified(shaped, element.qualifiers & _LAYOUT_QUALIFIERS)
