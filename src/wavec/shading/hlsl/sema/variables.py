"""Variables that the application never sees: locals, statics, constants and groupshared."""

from __future__ import annotations

from wavec.ir.module import GROUP, Variable
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import operators, packing, tree
from wavec.shading.core import types as core
from wavec.shading.core.memory import place_of
from wavec.shading.core.operators import splat
from wavec.shading.core.tree import Expr, Statement, Var
from wavec.shading.core.variables import constant_place
from wavec.shading.hlsl.sema import lookup
from wavec.shading.hlsl.sema.attributes import refuse_inline_spirv
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import initializer
from wavec.shading.hlsl.sema.symbols import Object, Qualified
from wavec.support.diagnostics import error_at


def new_variable(ctx: Context, source: syntax.Variable, declared: Qualified, storage: int) -> Var:
    var = Var(source.name, declared.type, source.location, storage)
    var.is_const = bool(declared.qualifiers & syntax.CONST)
    var.is_precise = bool(declared.qualifiers & syntax.PRECISE)
    lookup.define(ctx, source.location, source.name, Object(var))
    return var


def _initial_value(ctx: Context, source: syntax.Variable, var: Var) -> Expr | None:
    """Analyse the initializer. A constant with a known value gets its place, and needs none."""
    value = None if source.initializer is None else initializer(ctx, source.initializer, var.type)
    if value is not None:
        var.type = value.type  # `auto` and an array without a length take theirs from it
    lookup.require_storable(source.location, var.type, f"the variable '{var.name}'")
    values = ctx.fold(value) if var.is_const and value is not None else None
    if values is None:
        return value
    var.storage, var.traits, var.place = tree.BOUND, tree.CONSTANT, constant_place(var, values)
    return None


def declare_local(ctx: Context, source: syntax.Variable, body: list[Statement]) -> None:
    refuse_inline_spirv(ctx, source.attributes)
    declared = lookup.resolve_type(ctx, source.type)
    if declared.type is core.STRING:
        raise error_at(source.location, "a string must be a global")
    if declared.qualifiers & (syntax.GROUPSHARED | syntax.UNIFORM | syntax.EXTERN):
        raise error_at(source.location, f"the local '{source.name}' has a global's qualifier")
    is_static = bool(declared.qualifiers & syntax.STATIC)
    var = new_variable(ctx, source, declared, tree.STATIC if is_static else tree.LOCAL)
    if not is_static:
        ctx.at.recorder.declare(var)
    value = _initial_value(ctx, source, var)
    if var.storage == tree.LOCAL:
        body += ctx.at.recorder.initialize(var, value)
    elif var.storage == tree.STATIC:
        ctx.statics.append(var)
        if value is not None and value.traits & tree.FOLDABLE:
            var.initializer = value
        elif value is not None:
            body.append(_initialize_once(ctx, var, value))


def _initialize_once(ctx: Context, var: Var, value: Expr) -> Statement:
    """A static local gets its value when control first passes its declaration."""
    location, recorder = var.location, ctx.at.recorder
    flag = Var(f"{var.name}.ready", core.BOOL.type, location, tree.STATIC)
    ctx.statics.append(flag)
    ready = recorder.use(flag, location)
    body: list[Statement] = []
    for target, new in (
        (recorder.use(var, location), value),
        (ready, splat(core.BOOL.type, location, 1)),
    ):
        recorder.write(target)
        body.append(tree.Evaluate(tree.Assign(location, target, new)))
    arm = tree.Arm(location, operators.invert(location, core.BOOL.type, ready), body)
    return tree.If(location, [arm], [])


def declare_static(ctx: Context, source: syntax.Variable, declared: Qualified) -> None:
    var = new_variable(ctx, source, declared, tree.STATIC)
    _initialize_static(ctx, source, var)
    if var.storage == tree.STATIC:
        ctx.statics.append(var)


def define_static_member(ctx: Context, source: syntax.Variable, scope: syntax.Name) -> None:
    """`int S::n = 1;`"""
    outer = ctx.at.scope
    inner = lookup.scope_named(ctx, scope)
    symbol = inner.names.get(source.name)
    if not isinstance(symbol, Object) or symbol.var not in ctx.statics:
        if isinstance(symbol, Object) and source.initializer is None:
            return
        raise error_at(source.location, f"'{source.name}' is not a static member to define")
    var = symbol.var
    ctx.statics.remove(var)  # it is initialized here, not where it was declared
    ctx.at.scope = inner
    try:
        _initialize_static(ctx, source, var)
    finally:
        ctx.at.scope = outer
    if var.storage == tree.STATIC:
        ctx.statics.append(var)


def _initialize_static(ctx: Context, source: syntax.Variable, var: Var) -> None:
    before = ctx.enter(ctx.at.scope, source.location)
    try:
        var.footprint = ctx.at.recorder.footprint
        var.initializer = _initial_value(ctx, source, var)
    finally:
        ctx.at = before


def declare_groupshared(ctx: Context, source: syntax.Variable, declared: Qualified) -> None:
    lookup.require_storable(source.location, declared.type, f"the variable '{source.name}'")
    if source.initializer is not None:
        ctx.diagnostics.warning(source.location, "the initializer of groupshared memory is ignored")
    memory = packing.pack(declared.type, packing.NO_LAYOUT).memory
    variable = Variable(source.name, GROUP, memory, source.location)
    ctx.builder.module.variables.append(variable)
    var = new_variable(ctx, source, declared, tree.BOUND)
    var.place, var.traits, var.is_shared = place_of(variable, var.type), 0, True
