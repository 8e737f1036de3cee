"""Analysing function bodies."""

from __future__ import annotations

from typing import Final

from wavec.ir import nodes, ops
from wavec.ir.module import PIXEL
from wavec.shading import syntax_tree as ast
from wavec.shading.core import flow, tree
from wavec.shading.core import types as core
from wavec.shading.core.tree import Expr, Statement
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema import conversions as convert
from wavec.shading.glsl.sema import declarations
from wavec.shading.glsl.sema.context import Context, computable, is_integer
from wavec.shading.glsl.sema.symbols import Broken, Object, Routine
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import Location

_LOOP_HINTS: Final = {
    "unroll": nodes.UNROLL, "dont_unroll": nodes.DONT_UNROLL, "loop": nodes.DONT_UNROLL,
}  # fmt: skip
_BRANCH_HINTS: Final = {
    "flatten": nodes.FLATTEN, "dont_flatten": nodes.DONT_FLATTEN, "branch": nodes.DONT_FLATTEN,
}  # fmt: skip
# Statements that look like names, with their features.
_DISCARDS: Final = {
    "demote": (ops.DEMOTE, "demote"),
    "terminateInvocation": (ops.TERMINATE, "terminate"),
}


def analyse_body(ctx: Context, routine: Routine, block: ast.Block) -> None:
    ctx.routine, ctx.recorder = routine, flow.Recorder(routine.footprint)
    errors = ctx.diagnostics.error_count
    ctx.scopes.append({})
    for param in routine.params:
        if param.name and isinstance(param, Object):
            ctx.declare(param)
    body = routine.body = _statements(ctx, block.statements)
    ctx.scopes.pop()
    routine.returns_early = routine.return_count > int(
        bool(body) and isinstance(body[-1], tree.Return)
    )
    is_sound = errors == ctx.diagnostics.error_count
    if is_sound and routine.result is not core.VOID and not routine.return_count:
        raise error_at(block.end, f"'{routine.name}' never returns a value")


def recover(ctx: Context, source: ast.Statement, error: CompileError, depth: int) -> None:
    """Record an error, and go on in the scope that `source` started in."""
    del ctx.scopes[depth:]
    if isinstance(source, (ast.Variable, ast.Struct, ast.Function)):
        ctx.scopes[-1].setdefault(source.name, Broken())
    elif isinstance(source, syntax.InterfaceBlock):
        for name in [source.instance] if source.instance else [m.name for m in source.members]:
            ctx.scopes[-1].setdefault(name, Broken())
    ctx.diagnostics.recover(error)


def _statements(ctx: Context, sources: list[ast.Statement]) -> list[Statement]:
    body: list[Statement] = []
    depth = len(ctx.scopes)
    for source in sources:
        try:
            _statement(ctx, source, body)
        except CompileError as error:
            recover(ctx, source, error, depth)
    return body


def _block(ctx: Context, block: ast.Block) -> list[Statement]:
    ctx.scopes.append({})
    body = _statements(ctx, block.statements)
    ctx.scopes.pop()
    return body


def _statement(ctx: Context, source: ast.Statement, body: list[Statement]) -> None:
    location = source.location
    if isinstance(source, ast.ExpressionStatement):
        node = source.expression
        if isinstance(node, ast.Name) and node.text in _DISCARDS and ctx.find(node.text) is None:
            info, feature = _DISCARDS[node.text]
            ctx.dialect.require(feature, location, f"'{node.text}'")
            body.append(_discard(ctx, location, info))
        else:
            body.append(tree.Evaluate(_effect(ctx, node)))
    elif isinstance(source, ast.Variable):
        declared = declarations.declare_plain(ctx, source, tree.LOCAL)
        if declared is not None:
            body.append(declared)
    elif isinstance(source, ast.If):
        arms = [_arm(ctx, arm) for arm in source.arms]
        otherwise = [] if source.otherwise is None else _block(ctx, source.otherwise)
        body.append(tree.If(location, arms, otherwise))
    elif isinstance(source, ast.Return):
        body.append(tree.Return(location, _returned(ctx, source)))
    elif isinstance(source, ast.Loop):
        _loop(ctx, source, body)
    elif isinstance(source, ast.Block):
        body += _block(ctx, source)
    elif isinstance(source, ast.Switch):
        _switch(ctx, source, body)
    elif isinstance(source, ast.Break):
        body.append(ctx.recorder.break_statement(location))
    elif isinstance(source, ast.Continue):
        body.append(ctx.recorder.continue_statement(location))
    elif isinstance(source, ast.Discard):
        body.append(_discard(ctx, location, ops.TERMINATE))
    else:
        _local_declaration(ctx, source)


def _local_declaration(ctx: Context, source: ast.Statement) -> None:
    if isinstance(source, ast.Struct):
        declarations.declare_struct(ctx, source)
    elif isinstance(source, syntax.DefaultPrecision):
        declarations.declare_precision(ctx, source)
    elif isinstance(source, ast.Function):
        declarations.declare_function(ctx, source)
    elif isinstance(source, syntax.Qualification) and source.qualifiers == syntax.PRECISE:
        declarations.requalified(ctx, source).is_precise = True
    else:
        raise error_at(source.location, "this declaration cannot stand in a function")


def _effect(ctx: Context, node: ast.Expression) -> Expr:
    """An expression whose value is dropped."""
    expr = ctx.expression(node)
    return tree.nothing(expr.location) if isinstance(expr, tree.VarRef) else computable(expr)


def _discard(ctx: Context, location: Location, info: ops.OpInfo) -> Statement:
    if ctx.stage != PIXEL:
        raise error_at(location, "only a fragment shader can discard or demote")
    return tree.Discard(location, info)


def _arm(ctx: Context, source: ast.Arm) -> tree.Arm:
    condition = convert.condition(ctx, source.condition)
    arm = tree.Arm(source.location, condition, _block(ctx, source.body))
    arm.hint = flow.hint_among(source.attributes, _BRANCH_HINTS)
    return arm


def _returned(ctx: Context, source: ast.Return) -> Expr | None:
    routine = ctx.routine
    assert routine is not None
    routine.return_count += 1
    if (source.value is None) != (routine.result is core.VOID):
        verb = "must return a" if source.value is None else "returns no"
        raise error_at(source.location, f"'{routine.name}' {verb} value")
    if source.value is None:
        return None
    return convert.implicit(ctx, ctx.value(source.value), routine.result)


def _loop(ctx: Context, source: ast.Loop, body: list[Statement]) -> None:
    ctx.scopes.append({})
    setup = _statements(ctx, source.setup)
    loop = tree.Loop(source.location, source.tests_first)
    loop.hint = flow.hint_among(source.attributes, _LOOP_HINTS)
    ctx.recorder.open_loop(loop)
    try:
        counters = flow.assume_counters_known(loop, setup)
        if source.condition is not None:
            loop.condition = convert.condition(ctx, source.condition)
        if source.step is not None:
            loop.step = _effect(ctx, source.step)
        flow.confirm_counters_known(loop, counters)
        loop.body = _block(ctx, source.body)
    finally:
        ctx.recorder.close_loop()
    ctx.scopes.pop()
    body += [*setup, loop]


def _switch(ctx: Context, source: ast.Switch, body: list[Statement]) -> None:
    selector = ctx.value(source.selector)
    if not is_integer(selector.type):
        raise error_at(selector.location, f"a switch needs an integer, not {spell(selector.type)}")
    if selector.type.scalars()[0].ir.bits < 32:
        selector = convert.with_scalar(selector, core.INT)
    switch = tree.Switch(source.location, selector)
    switch.hint = flow.hint_among(source.attributes, _BRANCH_HINTS)
    mask = selector.type.scalars()[0].ir.mask
    scope = len(ctx.scopes)
    ctx.scopes.append({})
    ctx.recorder.breakable.append(switch)
    seen: set[int] = set()
    try:
        for written in source.cases:
            if not written.values and not written.is_default:
                raise error_at(written.location, "a switch must start with a label")
            case = tree.Case(written.location, [], written.is_default)
            for node in written.values:
                flow.add_label(
                    case, node.location, ctx.integer(ctx.value(node), "a label"), mask, seen
                )
            case.body = _statements(ctx, written.statements)
            if written is not source.cases[-1]:
                visible: list[tree.Var] = [
                    var for var in ctx.scopes[scope].values() if isinstance(var, Object)
                ]
                case.body = ctx.recorder.hoist_declarations(case.body, visible, body)
            switch.cases.append(case)
    finally:
        ctx.recorder.breakable.pop()
    ctx.scopes.pop()
    body.append(switch)
