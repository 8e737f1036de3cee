"""Calls, and the choice between overloads."""

from __future__ import annotations

from wavec.shading import syntax_tree as ast
from wavec.shading.core import types as core
from wavec.shading.core.tree import Expr
from wavec.shading.glsl import syntax
from wavec.shading.glsl.builtins import functions as builtins
from wavec.shading.glsl.sema import conversions as convert
from wavec.shading.glsl.sema.constructors import construct
from wavec.shading.glsl.sema.context import Context, computable, readable
from wavec.shading.glsl.sema.symbols import Object, Overloads, Routine, qualifiers_of
from wavec.shading.glsl.type_names import spell_all
from wavec.support.diagnostics import error_at
from wavec.support.source import Location


def call(ctx: Context, name: ast.Name, args: list[Expr]) -> Expr:
    location, text = name.location, name.text
    symbol = ctx.find(text)
    if isinstance(symbol, Object):
        raise error_at(location, f"'{text}' is a variable, not a function")
    type = ctx.find_type(location, text)
    if type is not None and type is not core.VOID:
        return construct(ctx, location, type, [readable(arg) for arg in args])
    if isinstance(symbol, Overloads):
        routine, is_exact = _best(ctx, location, symbol.routines, args)
        if routine is not None and (is_exact or not builtins.fits_exactly(ctx, text, args)):
            return _call_routine(ctx, location, routine, args)
    result = builtins.call(ctx, location, text, args)
    if result is not None:
        return result
    if symbol is None and not builtins.exists(text):
        raise ctx.dialect.unknown(location, text, f"use of undeclared function '{text}'")
    given = spell_all([arg.type for arg in args])
    raise error_at(location, f"no matching function for call to '{text}({given})'")


def _costs(ctx: Context, routine: Routine, args: list[Expr]) -> list[int] | None:
    if len(routine.params) != len(args):
        return None
    costs: list[int] = []
    for position, param in enumerate(routine.params):
        given = args[position].type
        inward = convert.cost(ctx, given, param.type) if param.is_input else 0
        outward = convert.cost(ctx, param.type, given) if param.is_output else 0
        if convert.IMPOSSIBLE in (inward, outward):
            return None
        costs.append(inward + outward)
    return costs


def _best(
    ctx: Context, location: Location, routines: list[Routine], args: list[Expr]
) -> tuple[Routine | None, bool]:
    """The overload that is no worse than any other in any argument, and whether it is exact."""
    viable: list[tuple[Routine, list[int]]] = []
    for routine in routines:
        costs = _costs(ctx, routine, args)
        if costs is not None:
            if not any(costs):
                return routine, True
            viable.append((routine, costs))
    if not viable:
        return None, False
    least = [min([each[n] for _, each in viable]) for n in range(len(args))]
    winners = [routine for routine, each in viable if each == least]
    if len(winners) != 1:
        raise error_at(location, f"the call of '{routines[0].name}' is ambiguous")
    return winners[0], False


def _call_routine(ctx: Context, location: Location, routine: Routine, args: list[Expr]) -> Expr:
    passed: list[Expr] = []
    for position, param in enumerate(routine.params):
        arg = readable(args[position]) if param.is_input else args[position]
        computable(arg)
        if isinstance(param, Object) and arg.type.has_resources:
            lost = qualifiers_of(arg) & (syntax.READ_ONLY | syntax.WRITE_ONLY) & ~param.qualifiers
            if lost:
                word = syntax.spell_qualifier(lost)
                raise error_at(arg.location, f"the parameter '{param.name}' must be '{word}' too")
        if param.is_output:
            convert.require_assignable(arg)
        passed.append(arg if param.is_output else convert.implicit(ctx, arg, param.type))
    return ctx.recorder.call(location, routine, None, passed)
