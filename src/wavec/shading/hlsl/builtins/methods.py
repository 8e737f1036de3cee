"""The methods of buffers. Those of textures are in `textures`."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir import types as ir
from wavec.ir.layout import ArrayType, ImageType, RawType
from wavec.ir.module import APPEND, CONSUME, WRITABLE, Variable
from wavec.ir.nodes import word
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.sampling import resource_type
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Resource
from wavec.shading.hlsl.builtins import atomics, textures
from wavec.shading.hlsl.sema import conversions as convert
from wavec.shading.hlsl.sema import lookup, members
from wavec.shading.hlsl.sema.context import Context
from wavec.support.diagnostics import error_at

_WORDS: Final = {"": 1, "2": 2, "3": 3, "4": 4}


class _Count(tree.Operation):
    """Both directions give the index of the element that was added or removed."""

    def __init__(self, step: int) -> None:
        self.step = step

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        ref = b.reference(args[0], resource_type(call.args[0]))
        old = b.emit(ops.COUNTER_ADD, ir.I32, [ref, word(self.step)])
        return [b.binary_bits(ops.ADD, old, min(self.step, 0))]


class _Length(tree.Operation):
    """In bytes for a raw buffer; for a structured one, in elements, and then their stride."""

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        resource = resource_type(call.args[0])
        ref = b.reference(args[0], resource)
        memory = resource.memory if not isinstance(ref, Variable) else ref.content
        length: Vector = [b.emit(ops.ARRAY_LENGTH, ir.I32, [ref])]
        return [*length, word(memory.stride)] if isinstance(memory, ArrayType) else length


def call(ctx: Context, base: Expr, type: Resource, name: syntax.Name, args: list[Expr]) -> Expr:
    result: Expr | None = None
    if isinstance(type.memory, ImageType):
        result = textures.call(ctx, base, type, name, args)
    elif isinstance(type.memory, (RawType, ArrayType)):
        # The buffer is named once, though a method may use it twice.
        buffer = base if isinstance(base, tree.VarRef) else tree.Temporary(type, base.location)
        result = _buffer_method(ctx, buffer, type, name, args)
        if result is not None and isinstance(buffer, tree.Temporary):
            result = tree.Let(buffer, base, result)
    if result is None:
        given = ", ".join([str(arg.type) for arg in args])
        raise error_at(name.location, f"'{type}' has no method '{name.text}({given})'")
    return result


def _buffer_method(
    ctx: Context, buffer: Expr, type: Resource, name: syntax.Name, args: list[Expr]
) -> Expr | None:
    is_raw = isinstance(type.memory, RawType)
    if name.text == "GetDimensions" and len(args) == (1 if is_raw else 2):
        query = tree.Builtin(core.VOID, name.location, _Length(), [buffer], False)
        query.outputs = [convert.output(ctx, arg, core.UINT.type) for arg in args]
        return query
    if is_raw:
        return _raw_method(ctx, buffer, name, args)
    return _structured_method(ctx, buffer, type, name, args)


def _structured_method(
    ctx: Context, buffer: Expr, type: Resource, name: syntax.Name, args: list[Expr]
) -> Expr | None:
    text, location = name.text, name.location
    elements = members.elements(buffer, type)
    step = 1 if text in ("Append", "IncrementCounter") else -1
    count = tree.Builtin(core.UINT.type, location, _Count(step), [buffer], False)
    if type.traits & APPEND:
        if text != "Append" or len(args) != 1:
            return None
        value = convert.implicit(ctx, args[0], type.element)
        return _void(tree.Assign(location, tree.Element(location, elements, count), value))
    if type.traits & CONSUME:
        is_consume = text == "Consume" and not args
        return _read(tree.Element(location, elements, count)) if is_consume else None
    if text in ("IncrementCounter", "DecrementCounter") and type.traits & WRITABLE and not args:
        return count
    if text == "Load" and 1 <= len(args) <= 2:
        index = tree.Temporary(core.UINT.type, location)
        load = _load(ctx, tree.Element(location, elements, index), args[1:])
        return tree.Let(index, convert.implicit(ctx, args[0], index.type), load)
    return None


def _raw_method(ctx: Context, buffer: Expr, name: syntax.Name, args: list[Expr]) -> Expr | None:
    text, location = name.text, name.location
    if text.startswith("Interlocked"):
        return atomics.on_raw_buffer(ctx, location, text, buffer, args)
    stores = text.startswith("Store")
    suffix = text.removeprefix("Store" if stores else "Load")
    if suffix not in _WORDS or len(args) not in ((2,) if stores else (1, 2)):
        return None
    type: core.Type = core.UINT.vector(_WORDS[suffix])
    qualifiers = 0
    if name.arguments and not suffix:
        given = lookup.type_argument(ctx, name.arguments[0])
        type, qualifiers = given.type, given.qualifiers
    elif stores and not suffix:
        type = convert.concrete(convert.block_contents(args[1])).type
    lookup.require_storable(location, type, "the value")
    if type.has_resources or type is core.STRING:
        return None
    order = (
        core.STRAIGHT if ctx.options.vulkan.legacy_buffer_matrix_order else ctx.order(qualifiers)
    )
    offset = tree.Temporary(core.UINT.type, location)
    place = tree.RawContents(type, location, buffer, offset, order)
    if stores:
        convert.require_assignable(place)
        access = _void(tree.Assign(location, place, convert.implicit(ctx, args[1], type)))
    else:
        access = _load(ctx, place, args[1:])
    return tree.Let(offset, convert.implicit(ctx, args[0], offset.type), access)


def _load(ctx: Context, place: Expr, status: list[Expr]) -> Expr:
    if not status:
        return place
    location = place.location
    target, _ = convert.output(ctx, status[0], core.UINT.type)
    query = tree.Query(core.UINT.type, location, ops.LOAD_STATUS, place)
    report = tree.Assign(location, target, convert.implicit(ctx, query, target.type))
    return tree.Sequence(location, report, place)


def _read(place: Expr) -> Expr:
    return tree.Convert(place.type, place.location, place)


def _void(expr: Expr) -> Expr:
    return tree.Sequence(expr.location, expr, tree.nothing(expr.location))
