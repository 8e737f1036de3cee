"""Choosing between overloads, and calling the one chosen."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Type
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import (
    IMPOSSIBLE,
    cost,
    implicit,
    legacy_cost,
    require_assignable,
    upcast,
    why_not_assignable,
)
from wavec.shading.hlsl.sema.functions import try_instance
from wavec.shading.hlsl.sema.symbols import AUTO, Overloads, Record, Routine, Symbol, joined
from wavec.support.diagnostics import NOTE, CompileError, Diagnostic, error_at
from wavec.support.source import Location

_TIE_BREAKS: Final = 256  # steps of preference between overloads whose conversions cost the same


class Choice:
    """The best overload for some arguments, if any is viable."""

    def __init__(self) -> None:
        self.routine: Routine | None = None
        self.cost = 0
        self.is_ambiguous = False

    def conversion_cost(self) -> int:
        return self.cost // _TIE_BREAKS

    def consider(self, routine: Routine, price: int) -> None:
        if price == IMPOSSIBLE:
            return
        if self.routine is None or price < self.cost:
            self.routine, self.cost, self.is_ambiguous = routine, price, False
        elif price == self.cost:
            self.is_ambiguous = True


def choose(
    ctx: Context, overloads: Overloads, name: syntax.Name, receiver: Expr | None, args: list[Expr]
) -> Choice:
    choice = Choice()
    candidates = list(overloads.routines) if name.arguments is None else []
    for template in overloads.templates:
        instance = try_instance(ctx, template, name, [arg.type for arg in args])
        if instance is not None:
            candidates.append(instance)
    for routine in candidates:
        price = _conversion_cost(ctx, routine, args)
        if price != IMPOSSIBLE:
            choice.consider(routine, price * _TIE_BREAKS + _tie_breaker(routine, receiver))
    return choice


def _conversion_cost(ctx: Context, routine: Routine, args: list[Expr]) -> int:
    params = routine.params
    if len(args) > len(params):
        return IMPOSSIBLE
    total = 0
    for position, param in enumerate(params):
        if position >= len(args):
            if param.initializer is None:
                return IMPOSSIBLE
            continue
        given = args[position].type
        if param.is_shared and not (given is param.type and _is_shared(args[position])):
            return IMPOSSIBLE
        inward = legacy_cost(ctx, given, param.type) if param.is_input else 0
        outward = 0
        if param.is_output:
            outward = (
                cost(given, param.type) if isinstance(given, Record) else cost(param.type, given)
            )
        if inward == IMPOSSIBLE or outward == IMPOSSIBLE:
            return IMPOSSIBLE
        total += inward + outward
    return total


def _is_shared(arg: Expr) -> bool:
    root = tree.root_of(arg)
    return isinstance(root, tree.VarRef) and root.var.is_shared


def _tie_breaker(routine: Routine, receiver: Expr | None) -> int:
    """A plain function beats a template, and one with more structure beats a bare `T`.

    Failing that, the one that takes groupshared memory wins, or is as const as its object.
    """
    penalty = 0 if any(param.is_shared for param in routine.params) else 1
    if receiver is not None and routine.declaration.is_const != bool(why_not_assignable(receiver)):
        penalty += 1
    if routine.template is not None:
        names = [parameter.name for parameter in routine.template.source.parameters]
        types = [parameter.type for parameter in routine.declaration.parameters]
        bare = sum([type.name.text in names and not type.dimensions for type in types])
        penalty += 3 * (1 + 4 * bare + len(names))
    return min(penalty, _TIE_BREAKS - 1)


def no_match(location: Location, name: str, args: list[Expr], overloads: Overloads) -> CompileError:
    given = ", ".join([str(arg.type) for arg in args])
    error = error_at(location, f"no matching function for call to '{name}({given})'")
    for routine in overloads.routines[:4]:
        taken = ", ".join([str(param.type) for param in routine.params])
        note = Diagnostic(NOTE, f"candidate takes ({taken})", routine.location)
        error.diagnostics[0].notes.append(note)
    return error


def call(
    ctx: Context, location: Location, choice: Choice, receiver: Expr | None, args: list[Expr]
) -> Expr:
    routine = choice.routine
    assert routine is not None
    if choice.is_ambiguous:
        raise error_at(location, f"call to '{routine.name}' is ambiguous")
    converted: list[Expr] = []
    for position, param in enumerate(routine.params):
        if position >= len(args):
            assert param.initializer is not None
            converted.append(param.initializer)
        elif param.is_output:
            converted.append(_output_argument(args[position], param.type))
        else:
            converted.append(implicit(ctx, args[position], param.type))
    this = None
    if routine.receiver is not None:
        assert routine.owner is not None
        this = None if receiver is None else upcast(receiver, routine.owner)
        if this is None:
            raise error_at(location, f"the method '{routine.name}' needs an object")
    ctx.analyse_body(routine)
    if routine.result is AUTO:
        raise error_at(location, f"'{routine.name}' is called before its result's type is known")
    if routine.template is not None and not routine.is_called:
        ctx.routines.append(routine)
    routine.is_called = True
    writes_this = routine.receiver is not None and routine.receiver.is_written
    if this is not None and writes_this and why_not_assignable(this):
        this = tree.Convert(this.type, location, this)  # the method changes a copy
    return ctx.at.recorder.call(location, routine, this, converted)


def _output_argument(arg: Expr, type: Type) -> Expr:
    require_assignable(arg)
    if isinstance(type, Record):
        return upcast(arg, type) or arg
    return arg


def beside_arguments(found: Symbol | None, name: str, args: list[Expr]) -> Symbol | None:
    """Argument-dependent lookup: add the functions in the namespaces of the arguments' structs."""
    for arg in args:
        home = arg.type.scope.parent if isinstance(arg.type, Record) else None
        symbol = None if home is None else home.find(name)
        if isinstance(symbol, Overloads) and symbol is not found and not symbol.has_methods():
            if isinstance(found, Overloads) and found.has_methods():
                break
            found = joined(found, symbol)
    return found


def call_overloads(
    ctx: Context, overloads: Overloads, name: syntax.Name, receiver: Expr | None, args: list[Expr]
) -> Expr:
    choice = choose(ctx, overloads, name, receiver, args)
    if choice.routine is None:
        raise no_match(name.location, name.text, args, overloads)
    return call(ctx, name.location, choice, receiver, args)


def overloaded_operator(
    ctx: Context, location: Location, operator: str, operands: list[Expr]
) -> Expr | None:
    """A call of the first operand's `operator`, or of a free one, if either applies."""
    name = syntax.Name(location, f"operator{operator}")
    first = operands[0].type
    method = first.scope.find_here(name.text) if isinstance(first, Record) else None
    if isinstance(method, Overloads):
        choice = choose(ctx, method, name, operands[0], operands[1:])
        if choice.routine is not None:
            return call(ctx, location, choice, operands[0], operands[1:])
    free = beside_arguments(ctx.at.scope.find(name.text), name.text, operands)
    if isinstance(free, Overloads):
        choice = choose(ctx, free, name, None, operands)
        if choice.routine is not None and choice.routine.owner is None:
            return call(ctx, location, choice, None, operands)
    return None


def conversion_operator(ctx: Context, operand: Expr, target: Type) -> Expr | None:
    record = operand.type
    overloads = record.scope.find_here("operator") if isinstance(record, Record) else None
    if not isinstance(overloads, Overloads):
        return None
    choice = Choice()
    for routine in overloads.routines:
        choice.consider(routine, cost(routine.result, target))
    if choice.routine is None:
        return None
    return implicit(ctx, call(ctx, operand.location, choice, operand, []), target)
