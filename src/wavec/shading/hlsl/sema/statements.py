"""Analysing function bodies."""

from __future__ import annotations

from typing import Final

from wavec.ir import nodes
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import flow, tree
from wavec.shading.core import types as core
from wavec.shading.core.tree import Statement
from wavec.shading.core.types import Numeric, Scalar
from wavec.shading.hlsl.sema import conversions as convert
from wavec.shading.hlsl.sema import lookup
from wavec.shading.hlsl.sema.attributes import integer_arguments
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.functions import find_definition
from wavec.shading.hlsl.sema.symbols import AUTO, Broken, Object, Routine, Scope
from wavec.shading.hlsl.sema.variables import declare_local
from wavec.support.diagnostics import CompileError, UnsupportedError, error_at

_LOOP_HINTS: Final = {"unroll": nodes.UNROLL, "loop": nodes.DONT_UNROLL}
_BRANCH_HINTS: Final = {"flatten": nodes.FLATTEN, "branch": nodes.DONT_FLATTEN}


def analyse_body(ctx: Context, routine: Routine) -> None:
    if routine.is_analysed:
        return
    if routine.declaration.body is None:
        find_definition(ctx, routine)
    block = routine.declaration.body
    if block is None:
        return
    routine.is_analysed = True
    nesting = ctx.nesting
    before = ctx.enter(Scope(routine.scope), routine.location, routine)
    try:
        for position, param in enumerate(routine.params):
            parameter = routine.declaration.parameters[position]
            param.name = parameter.name
            lookup.define(ctx, parameter.location, param.name, Object(param))
        body = _statements(ctx, block.statements)
    except UnsupportedError as error:
        routine.refusal, routine.body = error, []
        if routine.result is AUTO:  # so its callers cannot be analysed either
            routine.is_analysed = False
            raise
        return
    finally:
        ctx.at, ctx.nesting = before, nesting
    ends_in_return = bool(body) and isinstance(body[-1], tree.Return)
    routine.returns_early = routine.return_count > int(ends_in_return)
    routine.body = body
    if routine.result is AUTO:
        routine.result = core.VOID
    if routine.result is not core.VOID and not routine.has_errors and flow.can_finish(body):
        ctx.diagnostics.error(
            block.end, f"control reaches the end of '{routine.name}' with no return"
        )


def _statements(ctx: Context, sources: list[syntax.Statement]) -> list[Statement]:
    body: list[Statement] = []
    ctx.nesting += 1
    for source in sources:
        scope, nesting = ctx.at.scope, ctx.nesting
        try:
            _statement(ctx, source, body)
        except UnsupportedError:
            raise
        except CompileError as error:
            ctx.at.scope, ctx.nesting = scope, nesting
            _routine(ctx).has_errors = True
            if isinstance(source, syntax.Declaration):
                scope.names.setdefault(source.name, Broken(error))
            ctx.diagnostics.recover(error)
    ctx.nesting -= 1
    return body


def _routine(ctx: Context) -> Routine:
    routine = ctx.at.routine
    assert routine is not None
    return routine


def _block(ctx: Context, block: syntax.Block) -> list[Statement]:
    outer = ctx.at.scope
    ctx.at.scope = Scope(outer)
    body = _statements(ctx, block.statements)
    ctx.at.scope = outer
    return body


def _statement(ctx: Context, source: syntax.Statement, body: list[Statement]) -> None:
    if isinstance(source, syntax.ExpressionStatement):
        body.append(tree.Evaluate(convert.unused(ctx.expression(source.expression))))
    elif isinstance(source, syntax.Variable):
        declare_local(ctx, source, body)
    elif isinstance(source, syntax.If):
        body.append(_if(ctx, source))
    elif isinstance(source, syntax.Return):
        body.append(_return(ctx, source))
    elif isinstance(source, syntax.Loop):
        _loop(ctx, source, body)
    elif isinstance(source, syntax.Block):
        body += _block(ctx, source)
    elif isinstance(source, syntax.Switch):
        _switch(ctx, source, body)
    elif isinstance(source, syntax.Break):
        body.append(ctx.at.recorder.break_statement(source.location))
    elif isinstance(source, syntax.Continue):
        body.append(ctx.at.recorder.continue_statement(source.location))
    elif isinstance(source, syntax.Discard):
        body.append(tree.Discard(source.location))
    elif isinstance(source, syntax.Case):
        raise error_at(source.location, "a label must be in a switch, outside its ifs and loops")
    elif isinstance(source, syntax.Function):
        _declare_prototype(ctx, source)
    else:
        assert isinstance(source, syntax.Declaration)
        ctx.declare(source, None)


def _declare_prototype(ctx: Context, source: syntax.Function) -> None:
    """One that stands in a function belongs to the scope around that function."""
    routine = _routine(ctx)
    before = ctx.enter(routine.scope if routine.owner is None else ctx.globals, source.location)
    try:
        ctx.declare(source, None)
    finally:
        ctx.at = before


def _if(ctx: Context, source: syntax.If) -> Statement:
    arms: list[tree.Arm] = []
    for arm in source.arms:
        arms.append(
            tree.Arm(arm.location, convert.condition(ctx, arm.condition), _block(ctx, arm.body))
        )
        arms[-1].hint = flow.hint_among(arm.attributes, _BRANCH_HINTS)
    otherwise = [] if source.otherwise is None else _block(ctx, source.otherwise)
    return tree.If(source.location, arms, otherwise)


def _return(ctx: Context, source: syntax.Return) -> Statement:
    routine = _routine(ctx)
    routine.return_count += 1
    if routine.result is AUTO:
        first = None if source.value is None else convert.initializer(ctx, source.value, AUTO)
        routine.result = core.VOID if first is None else first.type
        return tree.Return(source.location, first)
    if source.value is None:
        if routine.result is not core.VOID:
            raise error_at(source.location, f"'{routine.name}' must return a value")
        return tree.Return(source.location, None)
    if routine.result is not core.VOID:
        return tree.Return(source.location, convert.initializer(ctx, source.value, routine.result))
    value = ctx.expression(source.value)
    if value.type is not core.VOID:
        raise error_at(source.location, f"the void function '{routine.name}' returns a value")
    return tree.Return(source.location, value)


def _loop(ctx: Context, source: syntax.Loop, body: list[Statement]) -> None:
    outer, recorder = ctx.at.scope, ctx.at.recorder
    ctx.at.scope = Scope(outer)
    setup = _statements(ctx, source.setup)
    loop = tree.Loop(source.location, source.tests_first)
    loop.hint = flow.hint_among(source.attributes, _LOOP_HINTS)
    for attribute in source.attributes:
        if attribute.name == "unroll":
            loop.unroll_count = sum(integer_arguments(ctx, attribute, 0, 1))
    counters = flow.assume_counters_known(loop, setup)
    recorder.open_loop(loop)
    try:
        if source.condition is not None:
            loop.condition = convert.condition(ctx, source.condition)
        if source.step is not None:
            loop.step = convert.unused(ctx.expression(source.step))
        flow.confirm_counters_known(loop, counters)
        loop.body = _block(ctx, source.body)
    finally:
        recorder.close_loop()
    if ctx.options.hlsl_version < 2021:  # until then, a loop's variables outlived it
        for name, symbol in ctx.at.scope.names.items():
            outer.leaked.append(name)
            outer.names[name] = symbol
        for counter in counters:
            counter.traits &= ~tree.KNOWN
    ctx.at.scope = outer
    body += [*setup, loop]


def _switch(ctx: Context, source: syntax.Switch, body: list[Statement]) -> None:
    selector = convert.concrete(ctx.expression(source.selector))
    type = selector.type
    if not isinstance(type, Numeric) or type.count > 1:
        raise error_at(source.selector.location, f"a switch needs an integer, not '{type}'")
    scalar = type.scalar if type.scalar.is_integer and type.scalar.ir.bits >= 32 else core.INT
    switch = tree.Switch(source.location, convert.reshape(selector, scalar.type))
    switch.hint = flow.hint_among(source.attributes, _BRANCH_HINTS)
    outer, recorder = ctx.at.scope, ctx.at.recorder
    ctx.at.scope = Scope(outer)
    recorder.breakable.append(switch)
    cases = _Cases(ctx, switch, scalar, body)
    try:
        for case in source.cases:
            cases.add(case)
    finally:
        recorder.breakable.pop()
    ctx.at.scope = outer
    switch.is_exhaustive = bool(scalar.enumerators) and cases.labels.issuperset(scalar.enumerators)
    body.append(switch)


class _Cases:
    """Splits the statements of a switch at its labels, which may stand in nested blocks."""

    def __init__(
        self, ctx: Context, switch: tree.Switch, selector: Scalar, before: list[Statement]
    ) -> None:
        self._ctx = ctx
        self._switch = switch
        self._mask = selector.ir.mask
        self._before = before  # the statements in front of the switch
        self._scopes = [ctx.at.scope]  # those inside the switch that are open
        self._open = tree.Case(switch.location, [], False)  # nothing runs before the first label
        self.labels: set[int] = set()

    def add(self, source: syntax.Statement) -> None:
        ctx = self._ctx
        if isinstance(source, syntax.Case):
            if source.values or source.is_default:
                self._start(source)
            for statement in source.statements:
                self.add(statement)
        elif isinstance(source, syntax.Block) and _has_labels(source):
            ctx.at.scope = Scope(ctx.at.scope)
            self._scopes.append(ctx.at.scope)
            for statement in source.statements:
                self.add(statement)
            self._scopes.pop()
            ctx.at.scope = self._scopes[-1]
        else:
            self._open.body += _statements(ctx, [source])

    def _start(self, source: syntax.Case) -> None:
        ctx, cases, ended = self._ctx, self._switch.cases, self._open
        if source.is_default and any(earlier.is_default for earlier in cases):
            raise error_at(source.location, "multiple default labels in one switch")
        declared = [s.var for s in ended.body if isinstance(s, tree.Declare)]
        visible = [var for var in declared if self._is_visible(var)]
        ended.body = ctx.at.recorder.hoist_declarations(ended.body, visible, self._before)
        self._open = tree.Case(source.location, [], source.is_default)
        cases.append(self._open)
        for node in source.values:
            label = convert.integer_constant(ctx, node, "a case label")
            flow.add_label(self._open, node.location, label, self._mask, self.labels)

    def _is_visible(self, var: tree.Var) -> bool:
        symbols = [scope.names.get(var.name) for scope in self._scopes]
        return any(isinstance(symbol, Object) and symbol.var is var for symbol in symbols)


def _has_labels(source: syntax.Statement) -> bool:
    if isinstance(source, syntax.Block):
        return any(_has_labels(statement) for statement in source.statements)
    return isinstance(source, syntax.Case)
