"""Constructors and initializer lists."""

from __future__ import annotations

from wavec.ir.layout import ImageType, SamplerType
from wavec.ir.nodes import constant
from wavec.shading import syntax_tree as ast
from wavec.shading.core import tree
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Array, Numeric, Resource, Struct, Type
from wavec.shading.core.variables import zeros
from wavec.shading.glsl.sema.context import Context, require_data
from wavec.shading.glsl.sema.conversions import implicit, with_scalar
from wavec.shading.glsl.sema.symbols import Combined
from wavec.shading.glsl.type_names import spell, spell_all
from wavec.support.diagnostics import error_at
from wavec.support.source import Location


class _Matrix(tree.Operation):
    """A scalar on the diagonal, or another matrix laid over the identity."""

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        type, source = call.type, call.args[0].type
        assert isinstance(type, Numeric) and isinstance(source, Numeric)
        zero = constant(type.scalar.ir, 0)
        diagonal = constant(type.scalar.ir, 1) if source.rows else args[0][0]
        values: Vector = []
        for vector in range(type.rows):
            for component in range(type.columns):
                if vector < source.rows and component < source.columns:
                    values.append(args[0][vector * source.columns + component])
                else:
                    values.append(diagonal if vector == component else zero)
        return values


def construct(ctx: Context, location: Location, type: Type, args: list[Expr]) -> Expr:
    if not args:
        raise error_at(location, f"the constructor of {spell(type)} needs arguments")
    if isinstance(type, Numeric):
        return _numeric(location, type, args)
    if isinstance(type, Resource):
        return _combined(location, type, args)
    return _aggregate(ctx, location, type, args)


def _numeric(location: Location, type: Numeric, args: list[Expr]) -> Expr:
    given = 0
    for arg in args:
        source = arg.type
        if not isinstance(source, Numeric):
            raise error_at(arg.location, f"cannot make {spell(type)} from {spell(source)}")
        if given >= type.count:
            raise error_at(arg.location, f"too many arguments for {spell(type)}")
        if type.rows and (source.rows or (source.count == 1 and len(args) == 1)):
            if len(args) > 1:
                raise error_at(location, "a matrix that is made from a matrix takes nothing else")
            return tree.Builtin(type, location, _Matrix(), [with_scalar(arg, type.scalar)], True)
        given += source.count
    if 1 < given < type.count:
        raise error_at(location, f"{spell(type)} needs {type.count} components, not {given}")
    if len(args) == 1:
        return tree.Convert(type, location, args[0])
    return tree.Compose(type, location, args)


def _combined(location: Location, type: Resource, args: list[Expr]) -> Expr:
    types = [arg.type for arg in args]
    memories = [each.memory for each in types if isinstance(each, Resource)]
    texture = type.name.replace("sampler", "texture").removesuffix("Shadow")
    fits = len(args) == len(memories) == 2 and isinstance(memories[1], SamplerType)
    is_combined = isinstance(type.memory, ImageType) and type.memory.combined
    if not fits or not is_combined or types[0].name != texture:
        raise error_at(location, f"cannot make {spell(type)} from ({spell_all(types)})")
    return Combined(type, location, args[0], args[1])


def completed(declared: Type, found: Type) -> Type:
    """The declared type, with the lengths that it leaves out taken from `found`."""
    if not isinstance(declared, Array) or not isinstance(found, Array):
        return declared
    element = completed(declared.element, found.element)
    if not declared.length and element is found.element:
        return found
    if declared.length and element is declared.element:
        return declared
    return element.array(declared.length or found.length)


def _part_type(type: Type, position: int) -> Type | None:
    if isinstance(type, Array):
        return type.element if position < type.length or not type.length else None
    if isinstance(type, Struct):
        return type.fields[position].type if position < len(type.fields) else None
    is_inside = isinstance(type, Numeric) and position < (type.rows or type.columns)
    return type.element() if isinstance(type, Numeric) and is_inside else None


def _aggregate(ctx: Context, location: Location, type: Type, args: list[Expr]) -> Expr:
    """One argument for each member, element, column or component."""
    if type.is_specialized:
        raise error_at(location, "an array of specialized size cannot be given its elements")
    if isinstance(type, Array):
        type = completed(type.element, args[0].type).array(type.length or len(args))
    require_data(location, type, "a constructed value")
    parts: list[Expr] = []
    for position, arg in enumerate(args):
        part = _part_type(type, position)
        if part is None:
            raise error_at(arg.location, f"too many values for {spell(type)}")
        parts.append(implicit(ctx, arg, part))
    if _part_type(type, len(args)) is not None:
        raise error_at(location, f"too few values for {spell(type)}")
    return tree.Compose(type, location, parts)


def initializer(ctx: Context, node: ast.Expression, type: Type) -> Expr:
    """The result's type has the lengths that `type` leaves out."""
    location = node.location
    if not isinstance(node, ast.InitializerList):
        value = ctx.value(node)
        if value.type.is_specialized:
            raise error_at(location, "an array of specialized size cannot be copied whole")
        return implicit(ctx, value, completed(type, value.type))
    if not node.items:
        ctx.dialect.require("null_initializer", location, "an empty initializer")
        require_data(location, type, "what '{}' initializes")
        return tree.Constant(type, location, zeros(type))
    args: list[Expr] = []
    for position, item in enumerate(node.items):
        part = _part_type(type, position)
        if part is None:
            raise error_at(item.location, f"too many values for {spell(type)}")
        args.append(initializer(ctx, item, part))
    return _aggregate(ctx, location, type, args)
