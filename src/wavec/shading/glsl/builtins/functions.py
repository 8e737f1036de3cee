"""Calling a built-in function: by its row of the table, or by a rule of its own."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import PIXEL
from wavec.ir.ops import OpInfo
from wavec.shading.core import library, operators, tree
from wavec.shading.core import types as core
from wavec.shading.core.operators import ByKind
from wavec.shading.core.signatures import Match
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Type
from wavec.shading.glsl.builtins import atomics, expansions, table, textures
from wavec.shading.glsl.builtins.signatures import match
from wavec.shading.glsl.builtins.table import FUNCTIONS, Row, signature_of
from wavec.shading.glsl.sema import conversions as convert
from wavec.shading.glsl.sema.context import Context, readable
from wavec.shading.glsl.sema.symbols import Text
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_SPECIAL: Final = ("transpose", "outerProduct", "nonuniformEXT", "debugPrintfEXT", "controlBarrier")
_INTERLOCKS: Final = ("beginInvocationInterlockARB", "endInvocationInterlockARB")


def exists(name: str) -> bool:
    return name in FUNCTIONS or name in _SPECIAL or atomics.exists(name) or textures.exists(name)


def _best(ctx: Context, name: str, args: list[Expr]) -> tuple[Row, Match] | None:
    best: tuple[Row, Match] | None = None
    for row in FUNCTIONS.get(name, []):
        found = match(ctx, signature_of(row), args)
        if found is not None and (best is None or found.cost < best[1].cost):
            best = row, found
            if not found.cost:
                break
    return best


def fits_exactly(ctx: Context, name: str, args: list[Expr]) -> bool:
    best = _best(ctx, name, args)
    return best is not None and not best[1].cost


def call(ctx: Context, location: Location, name: str, args: list[Expr]) -> Expr | None:
    """None if no built-in function takes these arguments."""
    best = _best(ctx, name, args)
    if best is not None:
        _require(ctx, location, name, best[0].need)
        return _from_table(ctx, location, best[0], best[1], args)
    if atomics.exists(name):
        return atomics.call(ctx, location, name, args)
    if textures.exists(name):
        return textures.call(ctx, location, name, args)
    args = [readable(arg) for arg in args]
    if name == "transpose" and len(args) == 1:
        return library.transposed(location, args[0])
    if name == "outerProduct" and len(args) == 2:
        return _outer_product(ctx, location, args[0], args[1])
    if name == "nonuniformEXT" and len(args) == 1 and args[0].type.count:
        ctx.dialect.require("nonuniform", location, f"'{name}'")
        return expansions.non_uniform(location, args[0])
    if name == "debugPrintfEXT" and args:
        ctx.dialect.require("printf", location, f"'{name}'")
        return _print(location, args[0], args[1:])
    if name in _INTERLOCKS and not args:  # the IR orders the whole shader's accesses
        ctx.dialect.require("interlock", location, f"'{name}'")
        _require(ctx, location, name, table.FRAGMENT)
        ctx.is_interlocked = True
        return tree.nothing(location)
    if (name, len(args)) in (("controlBarrier", 4), ("memoryBarrier", 3)):
        return atomics.scoped_barrier(ctx, location, args)
    return None


def _require(ctx: Context, location: Location, name: str, need: str) -> None:
    if need in (table.FRAGMENT, table.DERIVATIVES):
        if ctx.stage != PIXEL and not (need == table.DERIVATIVES and ctx.has_derivatives):
            raise error_at(location, f"'{name}' is not available in a {ctx.stage} shader")
    elif need and need != table.RUNS:
        ctx.dialect.require(need, location, f"'{name}'")


def _from_table(ctx: Context, location: Location, row: Row, found: Match, args: list[Expr]) -> Expr:
    inputs: list[Expr] = []
    outputs: list[tuple[Expr, Type]] = []
    for position, slot in enumerate(signature_of(row).parameters):
        arg, type = args[position], found.parameters[position]
        if slot.is_output:
            outputs.append((convert.written(ctx, arg), type))
        else:
            inputs.append(convert.implicit(ctx, arg, type))
    action = row.action
    if isinstance(action, str):
        return operators.binary(location, action, found.parameters[0], inputs[0], inputs[1])
    if isinstance(action, (OpInfo, ByKind)):
        info = action.of(found.scalar) if isinstance(action, ByKind) else action
        return tree.Elementwise(found.result, location, info, inputs)
    builtin = tree.Builtin(found.result, location, action, inputs, not row.need)
    builtin.outputs = outputs
    return builtin


def _outer_product(ctx: Context, location: Location, column: Expr, row: Expr) -> Expr | None:
    a, b = column.type, row.type
    if not isinstance(a, Numeric) or not isinstance(b, Numeric) or a.rows or b.rows:
        return None
    scalar = convert.common_scalar(ctx, a.scalar, b.scalar)
    if scalar is None or not a.columns or not b.columns:
        return None
    scalar = scalar if scalar.is_float else core.FLOAT32
    args = [convert.implicit(ctx, column, a.of(scalar)), convert.implicit(ctx, row, b.of(scalar))]
    operation = library.Whole(expansions.outer_product)
    return tree.Builtin(scalar.shaped(b.columns, a.columns), location, operation, args, True)


def _print(location: Location, format: Expr, args: list[Expr]) -> Expr | None:
    if not isinstance(format, Text) or not all(isinstance(arg.type, Numeric) for arg in args):
        return None
    return tree.Builtin(core.VOID, location, library.Printing(format.text), args, False)
