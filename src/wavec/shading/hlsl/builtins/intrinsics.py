"""Calling an intrinsic: by its row of the table, or by a rule of its own."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Const
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import library, tree
from wavec.shading.core import types as core
from wavec.shading.core.operators import ByKind
from wavec.shading.core.signatures import Match
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Resource
from wavec.shading.hlsl.builtins import atomics
from wavec.shading.hlsl.builtins.signatures import match
from wavec.shading.hlsl.builtins.table import CONSTANTS, INTRINSICS, UNSUPPORTED, Intrinsic
from wavec.shading.hlsl.sema import arithmetic
from wavec.shading.hlsl.sema import conversions as convert
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.scalars import arithmetic_scalar, common_scalar
from wavec.shading.hlsl.sema.symbols import Text
from wavec.support.diagnostics import CompileError, error_at, unsupported_at
from wavec.support.source import Location

_SPECIAL: Final = frozenset(["mul", "transpose", "select", "printf", "Barrier"])
_NEVER: Final = 1 << 50  # more than any conversions cost


def exists(name: str) -> bool:
    return name in INTRINSICS or name in _SPECIAL or name in atomics.FORMS or name in UNSUPPORTED


def conversion_cost(name: str, args: list[Expr]) -> int:
    """What the intrinsic would cost, to weigh it against an overload in the source."""
    if not all(isinstance(arg.type, Numeric) for arg in args) or name in UNSUPPORTED:
        return _NEVER
    for intrinsic in INTRINSICS.get(name, []):
        found = match(intrinsic.signature(), args)
        if found is not None:
            costs = [convert.cost(args[n].type, type) for n, type in enumerate(found.parameters)]
            return _NEVER if convert.IMPOSSIBLE in costs else sum(costs)
    return _NEVER if name in INTRINSICS else 0


def _no_match(name: syntax.Name, args: list[Expr]) -> CompileError:
    given = ", ".join([str(arg.type) for arg in args])
    return error_at(name.location, f"no matching function for call to '{name.text}({given})'")


def call(ctx: Context, name: syntax.Name, args: list[Expr]) -> Expr:
    text, location = name.text, name.location
    for intrinsic in INTRINSICS.get(text, []):
        found = match(intrinsic.signature(), args)
        if found is not None:
            return _from_table(ctx, location, intrinsic, found, args)
    if text in atomics.FORMS:
        return atomics.on_place(ctx, location, text, args)
    if text in UNSUPPORTED:
        raise unsupported_at(location, f"the intrinsic '{text}'")
    result: Expr | None = None
    if text == "mul" and len(args) == 2:
        result = _multiply(ctx, location, args[0], args[1])
    elif text == "transpose" and len(args) == 1:
        result = library.transposed(location, args[0])
    elif text == "select" and len(args) == 3:
        result = arithmetic.select(ctx, location, args[0], args[1], args[2])
    elif text == "printf" and args:
        result = _print(location, args[0], args[1:])
    elif text == "Barrier" and len(args) == 2:
        result = _barrier(ctx, location, args[0], args[1])
    if result is None:
        raise _no_match(name, args)
    return result


def _from_table(
    ctx: Context, location: Location, intrinsic: Intrinsic, found: Match, args: list[Expr]
) -> Expr:
    inputs: list[Expr] = []
    outputs: list[tuple[Expr, core.Type]] = []
    for position, slot in enumerate(intrinsic.signature().parameters):
        type = found.parameters[position]
        if not ctx.options.enable_16bit_types and type.scalar.ir.bits == 16:
            raise error_at(location, "this intrinsic needs -enable-16bit-types")
        if slot.is_output:
            outputs.append(convert.output(ctx, args[position], type))
        else:
            inputs.append(convert.implicit(ctx, args[position], type))
    action = intrinsic.action
    if isinstance(action, tree.Operation):
        builtin = tree.Builtin(found.result, location, action, inputs, intrinsic.pure)
        builtin.outputs = outputs
        return builtin
    info = action.of(found.scalar) if isinstance(action, ByKind) else action
    return tree.Elementwise(found.result, location, info, inputs)


def _multiply(ctx: Context, location: Location, left: Expr, right: Expr) -> Expr | None:
    """A vector is a row on the left and a column on the right."""
    a, b = left.type, right.type
    if not isinstance(a, Numeric) or not isinstance(b, Numeric):
        return None
    if (a.count == 1 and not a.rows) or (b.count == 1 and not b.rows):
        return arithmetic.binary(ctx, location, "*", left, right)
    scalar = convert.natural_scalar(arithmetic_scalar(common_scalar(a.scalar, b.scalar)), [])
    scalar = core.INT if scalar is core.BOOL else scalar
    inner = min(a.columns, b.rows or b.columns)
    left = convert.implicit(ctx, left, scalar.shaped(a.rows, inner))
    shape = scalar.shaped(inner, b.columns) if b.rows else scalar.shaped(0, inner)
    args = [left, convert.implicit(ctx, right, shape)]
    if not a.rows and not b.rows:
        return tree.Builtin(scalar.type, location, library.Whole(library.dot), args, True)
    result = scalar.shaped(a.rows if b.rows else 0, b.columns if b.rows else a.rows)
    return tree.Builtin(result, location, library.MatrixProduct(inner), args, True)


def _print(location: Location, format: Expr, args: list[Expr]) -> Expr | None:
    if not isinstance(format, Text) or not all(isinstance(arg.type, Numeric) for arg in args):
        return None
    values = [convert.concrete(arg) for arg in args]
    return tree.Builtin(core.VOID, location, library.Printing(format.text), values, False)


def _barrier(ctx: Context, location: Location, what: Expr, how: Expr) -> Expr:
    kinds = CONSTANTS["UAV_MEMORY"] if isinstance(what.type, Resource) else _flags(ctx, what)
    scopes = _flags(ctx, how)
    device, group = scopes & CONSTANTS["DEVICE_SCOPE"], scopes & CONSTANTS["GROUP_SCOPE"]
    memory = 0
    if kinds & CONSTANTS["UAV_MEMORY"]:
        memory = ops.DEVICE_MEMORY if device else ops.DEVICE_MEMORY_IN_GROUP if group else 0
    if kinds & CONSTANTS["GROUP_SHARED_MEMORY"] and (device or group):
        memory |= ops.GROUP_MEMORY
    info = ops.BARRIER if scopes & CONSTANTS["GROUP_SYNC"] else ops.FENCE
    if info is ops.FENCE and not memory:
        return tree.nothing(location)
    return tree.Builtin(core.VOID, location, library.Barrier(info, memory), [], False)


def _flags(ctx: Context, expr: Expr) -> int:
    values = ctx.fold(convert.implicit(ctx, expr, core.UINT.type))
    value = None if values is None else values[0]
    if not isinstance(value, Const):
        raise error_at(expr.location, "the flags of 'Barrier' must be constant")
    return value.bits
