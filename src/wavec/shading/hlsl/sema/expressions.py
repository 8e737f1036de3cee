"""Typing each kind of expression."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import ImageType
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import packing, tree
from wavec.shading.core import types as core
from wavec.shading.core.operators import splat
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Resource
from wavec.shading.hlsl.builtins import intrinsics, methods
from wavec.shading.hlsl.builtins.table import CONSTANTS
from wavec.shading.hlsl.sema import arithmetic, calls, lookup, members
from wavec.shading.hlsl.sema import conversions as convert
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.scalars import LITERAL_FLOAT, LITERAL_INT, Literal
from wavec.shading.hlsl.sema.symbols import DataMember, Heap, Overloads, Record, Symbol, Text
from wavec.shading.options import HLSL_202X
from wavec.support.diagnostics import error_at, unsupported_at
from wavec.support.source import Location

_OTHER_STAGES_CONSTANTS: Final = ("RAY_FLAG_", "COMMITTED_", "CANDIDATE_", "HIT_KIND_")
_HEAPS: Final = {
    "ResourceDescriptorHeap": convert.RESOURCE_HEAP,
    "SamplerDescriptorHeap": convert.SAMPLER_HEAP,
}


def analyse(ctx: Context, node: syntax.Expression) -> Expr:
    location = node.location
    if isinstance(node, syntax.Name):
        return _name(ctx, node)
    if isinstance(node, syntax.Member):
        return _member(ctx, node)
    if isinstance(node, syntax.Binary):
        return _binary(ctx, node)
    if isinstance(node, syntax.IntegerLiteral):
        return _integer(ctx, node)
    if isinstance(node, syntax.FloatLiteral):
        return _float(ctx, node)
    if isinstance(node, syntax.Index):
        return _index(ctx, node)
    if isinstance(node, syntax.Assignment):
        return _assignment(ctx, node)
    if isinstance(node, syntax.Call):
        return _call(ctx, node)
    if isinstance(node, syntax.Construct):
        return _construct(ctx, node)
    if isinstance(node, syntax.Unary):
        operand = ctx.expression(node.operand)
        overloaded = _overloaded(ctx, location, node.operator, [operand])
        return overloaded or arithmetic.unary(ctx, location, node.operator, operand)
    if isinstance(node, syntax.Increment):
        return _increment(ctx, node)
    if isinstance(node, syntax.Cast):
        type = lookup.resolve_type(ctx, node.type).type
        return _as_value(convert.explicit(ctx, location, ctx.expression(node.operand), type), type)
    if isinstance(node, syntax.Conditional):
        test, left = ctx.expression(node.condition), ctx.expression(node.if_true)
        return arithmetic.conditional(ctx, location, test, left, ctx.expression(node.if_false))
    if isinstance(node, syntax.BoolLiteral):
        return splat(core.BOOL.type, location, int(node.value))
    if isinstance(node, syntax.This):
        return _this(ctx, location, "'this'")
    if isinstance(node, syntax.SizeOf):
        return _size_of(ctx, node)
    if isinstance(node, syntax.StringLiteral):
        return Text(location, node.value)
    raise error_at(location, "an initializer list is not allowed here")


def _as_value(expr: Expr, type: core.Type) -> Expr:
    """A cast that only shortens a vector, or that gives a base class, is still a place."""
    if isinstance(expr, tree.Convert) and isinstance(type, Numeric):
        source = expr.operand.type
        if (
            isinstance(source, Numeric)
            and source.scalar is type.scalar
            and type.count <= source.count
        ):
            return tree.Swizzle(type, expr.location, expr.operand, list(range(type.count)))
    return expr


def _integer(ctx: Context, node: syntax.IntegerLiteral) -> Expr:
    value, suffix = node.value, node.suffix
    is_legacy = ctx.options.hlsl_version < HLSL_202X
    if not suffix and is_legacy and value < 1 << 63:
        return Literal(LITERAL_INT.type, node.location, value)
    # Before HLSL 202x a `long` is an `int`, and one that is not decimal is unsigned.
    if is_legacy and "l" in suffix and "ll" not in suffix and value <= core.UINT.ir.mask:
        suffix = "u" if "u" in suffix or node.base != 10 else ""
    for scalar in (core.INT, core.UINT, core.INT64):
        if scalar.is_signed:
            allowed = "u" not in suffix and value < scalar.ir.sign_bit
        else:
            allowed = ("u" in suffix or node.base != 10) and value <= scalar.ir.mask
        if allowed and ("l" not in suffix or scalar is core.INT64):
            return splat(scalar.type, node.location, value)
    return splat(core.UINT64.type, node.location, value)


def _float(ctx: Context, node: syntax.FloatLiteral) -> Expr:
    suffix = node.suffix
    if not suffix and ctx.options.hlsl_version < HLSL_202X:
        return Literal(LITERAL_FLOAT.type, node.location, node.value)
    scalar = (
        ctx.scalars["half"] if suffix == "h" else core.FLOAT64 if suffix == "l" else core.FLOAT32
    )
    return splat(scalar.type, node.location, node.value)


def _receiver(ctx: Context, location: Location) -> Expr | None:
    routine = ctx.at.routine
    this = None if routine is None else routine.receiver
    return None if this is None else tree.VarRef(this, location)


def _this(ctx: Context, location: Location, what: str) -> Expr:
    this = _receiver(ctx, location)
    if this is None:
        raise error_at(location, f"invalid use of {what} outside a method")
    return this


def _name(ctx: Context, node: syntax.Name) -> Expr:
    location = node.location
    symbol = lookup.find(ctx, node)
    if symbol is None:
        if node.text in CONSTANTS:
            return splat(core.UINT.type, location, CONSTANTS[node.text])
        if node.text.startswith(_OTHER_STAGES_CONSTANTS) or lookup.is_vulkan_name(ctx, node):
            raise unsupported_at(location, f"'{lookup.spelled(node)}'")
        raise error_at(location, f"use of undeclared identifier '{lookup.spelled(node)}'")
    value = members.named_value(ctx, location, symbol)
    if value is not None:
        return value
    if isinstance(symbol, DataMember):
        return members.data_member(location, _this(ctx, location, f"'{node.text}'"), symbol)
    raise error_at(location, f"'{lookup.spelled(node)}' does not refer to a value")


def _member(ctx: Context, node: syntax.Member) -> Expr:
    base = convert.block_contents(ctx.expression(node.base))
    if node.name.scope is not None:
        symbol = lookup.find(ctx, node.name)
        if isinstance(symbol, DataMember):
            return members.data_member(node.location, base, symbol)
    return members.member(ctx, node.name.location, base, node.name.text)


def _overloaded(
    ctx: Context, location: Location, operator: str, operands: list[Expr]
) -> Expr | None:
    if isinstance(operands[0].type, Record) or isinstance(operands[-1].type, Record):
        return calls.overloaded_operator(ctx, location, operator, operands)
    return None


def _binary(ctx: Context, node: syntax.Binary) -> Expr:
    location, operator = node.location, node.operator
    left, right = ctx.expression(node.left), ctx.expression(node.right)
    if isinstance(left.type, Record) or isinstance(right.type, Record):
        overloaded = calls.overloaded_operator(ctx, location, operator, [left, right])
        if overloaded is not None:
            return overloaded
    if operator == ",":
        return tree.Sequence(location, convert.unused(left), convert.concrete(right))
    if operator in ("&&", "||"):
        return arithmetic.logical(ctx, location, operator, left, right)
    return arithmetic.binary(ctx, location, operator, left, right)


def _index(ctx: Context, node: syntax.Index) -> Expr:
    location, inner = node.location, node.base
    if isinstance(inner, syntax.Name) and inner.text in _HEAPS and lookup.find(ctx, inner) is None:
        index = members.index_value(ctx, ctx.expression(node.index))
        return Heap(_HEAPS[inner.text], location, index)
    if isinstance(inner, syntax.Index):  # `image.mips[level][at]` and `image.sample[number][at]`
        selector = inner.base
        if isinstance(selector, syntax.Member) and selector.name.text in ("mips", "sample"):
            image = ctx.expression(selector.base)
            if isinstance(image.type, Resource) and isinstance(image.type.memory, ImageType):
                level = members.index_value(ctx, ctx.expression(inner.index))
                return members.texel(ctx, location, image, ctx.expression(node.index), level)
    base, index = ctx.expression(inner), ctx.expression(node.index)
    if isinstance(base.type, Record):
        overloaded = calls.overloaded_operator(ctx, location, "[]", [base, index])
        if overloaded is not None:
            return overloaded
    return members.subscript(ctx, location, base, index)


def _assignment(ctx: Context, node: syntax.Assignment) -> Expr:
    location, target = node.location, ctx.expression(node.target)
    if isinstance(node.value, syntax.InitializerList) and not node.operator:
        value = convert.initializer(ctx, node.value, target.type)
    else:
        value = ctx.expression(node.value)
    if node.operator:
        overloaded = _overloaded(ctx, location, f"{node.operator}=", [target, value])
        if overloaded is not None:
            return overloaded
    convert.require_assignable(target)
    ctx.at.recorder.write(target)
    if not node.operator:
        return tree.Assign(location, target, convert.implicit(ctx, value, target.type))
    if value.traits & tree.HARMLESS:
        return _update(ctx, location, node.operator, target, value)
    value = convert.concrete(value)  # evaluated first, since it may change the target
    operand = tree.Temporary(value.type, value.location)
    return tree.Let(operand, value, _update(ctx, location, node.operator, target, operand))


def _update(
    ctx: Context, location: Location, operator: str, target: Expr, operand: Expr
) -> tree.Assign:
    old = tree.Temporary(target.type, target.location)
    value = arithmetic.binary(ctx, location, operator, old, operand)
    type = target.type
    if isinstance(type, Numeric) and type.scalar.underlying is not None and value.type.count == 1:
        value = convert.reshape(value, type)
    assign = tree.Assign(location, target, convert.implicit(ctx, value, type))
    assign.old = old
    return assign


def _increment(ctx: Context, node: syntax.Increment) -> Expr:
    location, target = node.location, ctx.expression(node.operand)
    one = Literal(LITERAL_INT.type, location, 1)
    operands = [target, one] if node.is_postfix else [target]
    overloaded = _overloaded(ctx, location, node.operator * 2, operands)
    if overloaded is not None:
        return overloaded
    convert.require_assignable(target)
    ctx.at.recorder.write(target)
    assign = _update(ctx, location, node.operator, target, one)
    assign.gives_old = node.is_postfix
    return assign


def _construct(ctx: Context, node: syntax.Construct) -> Expr:
    location, type = node.location, lookup.resolve_type(ctx, node.type).type
    args = [ctx.expression(argument) for argument in node.arguments]
    is_scalar = isinstance(type, Numeric) and not type.columns
    if len(args) == 1 and (is_scalar or not isinstance(type, Numeric)):
        return convert.explicit(ctx, location, args[0], type)
    if not isinstance(type, Numeric):
        raise error_at(location, f"only numeric types have constructors, not '{type}'")
    return convert.compose(ctx, location, type, args)


def _size_of(ctx: Context, node: syntax.SizeOf) -> Expr:
    operand = node.operand
    if isinstance(operand, syntax.TypeName):
        type = lookup.resolve_type(ctx, operand).type
    else:
        assert isinstance(operand, syntax.Expression)
        type = convert.concrete(ctx.expression(operand)).type
    lookup.require_storable(node.location, type, "the operand of 'sizeof'")
    if type.has_resources:
        raise error_at(node.location, f"'{type}' has no size")
    return splat(core.UINT.type, node.location, packing.pack(type, packing.SCALAR).size)


def _call(ctx: Context, node: syntax.Call) -> Expr:
    callee = node.callee
    if isinstance(callee, syntax.Member):
        return _method_call(ctx, callee, node)
    symbol = lookup.find(ctx, callee) if isinstance(callee, syntax.Name) else None
    args = [ctx.expression(argument) for argument in node.arguments]
    if isinstance(callee, syntax.Name) and (symbol is None or isinstance(symbol, Overloads)):
        return _function_call(ctx, callee, symbol, args)
    target = ctx.expression(callee)
    overloaded = _overloaded(ctx, node.location, "()", [target, *args])
    if overloaded is None:
        raise error_at(node.location, f"a value of type '{target.type}' cannot be called like this")
    return overloaded


def _function_call(
    ctx: Context, name: syntax.Name, declared: Symbol | None, args: list[Expr]
) -> Expr:
    location = name.location
    is_global = name.scope is None or not name.scope.text
    is_intrinsic = is_global and intrinsics.exists(name.text)
    if name.scope is None:
        declared = calls.beside_arguments(declared, name.text, args)
    if isinstance(declared, Overloads):
        receiver = _receiver(ctx, location)
        choice = calls.choose(ctx, declared, name, receiver, args)
        routine = choice.routine
        # A source's overload of an intrinsic's name wins unless the intrinsic fits better.
        if routine is not None and (
            not is_intrinsic
            or routine.owner is not None
            or choice.conversion_cost() <= intrinsics.conversion_cost(name.text, args)
        ):
            return calls.call(ctx, location, choice, receiver, args)
        if not is_intrinsic:
            raise calls.no_match(location, name.text, args, declared)
    if is_intrinsic:
        return intrinsics.call(ctx, name, args)
    if lookup.is_vulkan_name(ctx, name):
        raise unsupported_at(location, f"the function 'vk::{name.text}'")
    raise error_at(location, f"use of undeclared identifier '{lookup.spelled(name)}'")


def _method_call(ctx: Context, callee: syntax.Member, node: syntax.Call) -> Expr:
    name = callee.name
    base = convert.block_contents(ctx.expression(callee.base))
    args = [ctx.expression(argument) for argument in node.arguments]
    type = base.type
    if isinstance(type, Resource):
        return methods.call(ctx, base, type, name, args)
    if isinstance(type, Record):
        symbol = type.scope.find_here(name.text) if name.scope is None else lookup.find(ctx, name)
        if isinstance(symbol, Overloads):
            return calls.call_overloads(ctx, symbol, name, base, args)
        field = members.member(ctx, name.location, base, name.text)
        overloaded = _overloaded(ctx, node.location, "()", [field, *args])
        if overloaded is not None:
            return overloaded
    raise error_at(name.location, f"no method named '{name.text}' in '{type}'")
