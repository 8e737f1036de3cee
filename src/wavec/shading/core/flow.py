"""What a front end notes about a function as it builds the tree, for the lowering to use."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.nodes import NO_HINT, UNROLL, Const
from wavec.shading.core import tree
from wavec.shading.core.tree import Expr, Footprint, Function, Statement, Var
from wavec.shading.core.types import MAX_SHORT, Array, Numeric, Type
from wavec.shading.syntax_tree import Attribute
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_CALL_DEPTH
from wavec.support.source import Location


class Recorder:
    """Fills the footprints of one function or initializer, and of the loops that are open."""

    def __init__(self, footprint: Footprint) -> None:
        self.footprint = footprint
        self.loops: list[tree.Loop] = []
        self.breakable: list[Statement] = []

    def declare(self, var: Var) -> None:
        var.loop_depth = len(self.loops)

    def initialize(self, var: Var, value: Expr | None, apart: bool = False) -> list[Statement]:
        """The declaration of a local; then its assignment, if asked for or if `value` names it."""
        if value is None or not (apart or var.is_named):
            return [tree.Declare(var, value)]
        target = tree.VarRef(var, var.location)
        self.write(target)
        return [tree.Declare(var, None), tree.Evaluate(tree.Assign(var.location, target, value))]

    def use(self, var: Var, location: Location) -> Expr:
        var.is_named = True
        if var.storage == tree.STATIC:
            self.footprint.statics[var] = None
        return tree.VarRef(var, location)

    def write(self, target: Expr) -> None:
        root = tree.root_of(target)
        if not isinstance(root, tree.VarRef):
            return
        var = root.var
        var.is_written = True
        if var.storage == tree.STATIC:
            self.footprint.writes[var] = None
        for depth in range(var.loop_depth, len(self.loops)):
            self.loops[depth].footprint.writes[var] = None

    def element(self, location: Location, base: Expr, index: Expr) -> Expr:
        if not index.traits & tree.KNOWN and _is_array_or_long(base.type):
            _mark_indexed(base)
        return tree.Element(location, base, index)

    def atomic(self, location: Location, info: ops.OpInfo, target: Expr, args: list[Expr]) -> Expr:
        self.write(target)
        root = tree.root_of(target)
        if isinstance(root, tree.VarRef):
            root.var.is_atomic = True
        return tree.Atomic(location, info, target, args)

    def call(
        self, location: Location, function: Function, receiver: Expr | None, args: list[Expr]
    ) -> Expr:
        self.footprint.calls.setdefault(function, location)
        for loop in self.loops:
            loop.footprint.calls.setdefault(function, location)
        for index, param in enumerate(function.params):
            if param.is_output:
                self.write(args[index])
                root = tree.root_of(args[index])
                if param.is_atomic and isinstance(root, tree.VarRef):
                    root.var.is_atomic = True
        this = function.receiver
        if receiver is not None and this is not None:
            if this.is_written or (function.body is None and not this.is_const):
                self.write(receiver)
            if this.is_indexed:
                _mark_indexed(receiver)
        return tree.Call(location, function, receiver, args)

    def open_loop(self, loop: tree.Loop) -> None:
        self.loops.append(loop)
        self.breakable.append(loop)

    def close_loop(self) -> None:
        self.loops.pop()
        self.breakable.pop()

    def break_statement(self, location: Location) -> Statement:
        if not self.breakable:
            raise error_at(location, "'break' statement not in loop or switch statement")
        target = self.breakable[-1]
        assert isinstance(target, (tree.Loop, tree.Switch))
        target.has_break = True
        return tree.Break(location)

    def continue_statement(self, location: Location) -> Statement:
        if not self.loops:
            raise error_at(location, "'continue' statement not in loop statement")
        self.loops[-1].has_continue = True
        return tree.Continue(location)

    def hoist_declarations(
        self, case: list[Statement], visible: list[Var], before: list[Statement]
    ) -> list[Statement]:
        """Declare before the switch those variables of a case that later cases can name."""
        rest: list[Statement] = []
        for statement in case:
            if not isinstance(statement, tree.Declare) or statement.var not in visible:
                rest.append(statement)
                continue
            declaration, *assignment = self.initialize(statement.var, statement.initializer, True)
            before.append(declaration)
            rest += assignment
        return rest


def hint_among(attributes: list[Attribute], hints: dict[str, int]) -> int:
    for attribute in attributes:
        if attribute.name in hints:
            return hints[attribute.name]
    return NO_HINT


def add_label(case: tree.Case, location: Location, label: int, mask: int, seen: set[int]) -> None:
    if label & mask in seen:
        raise error_at(location, f"duplicate case value {label}")
    seen.add(label & mask)
    case.labels.append(label & mask)


def assume_counters_known(loop: tree.Loop, setup: list[Statement]) -> list[Var]:
    """Mark the variables that unrolling would make constant, before the condition is analysed."""
    counters: list[Var] = []
    for statement in setup if loop.hint == UNROLL else []:
        if isinstance(statement, tree.Declare):
            value = statement.initializer
            if value is not None and value.traits & tree.KNOWN:
                statement.var.traits |= tree.KNOWN
                counters.append(statement.var)
    return counters


def confirm_counters_known(loop: tree.Loop, counters: list[Var]) -> None:
    """Take the marks back if the condition and the step show that the loop will stay."""
    if loop.condition is None or loop.step is None or not loop.condition.traits & tree.KNOWN:
        for counter in counters:
            counter.traits &= ~tree.KNOWN


def _is_array_or_long(type: Type) -> bool:
    return isinstance(type, Array) or (isinstance(type, Numeric) and type.columns > MAX_SHORT)


def _mark_indexed(expr: Expr) -> None:
    root = tree.root_of(expr)
    if isinstance(root, tree.VarRef):
        root.var.is_indexed = True


def _truth(condition: Expr | None) -> int:
    """1 or 0 if the condition is a constant, otherwise -1."""
    if condition is None:
        return 1
    if isinstance(condition, tree.Constant):
        value = condition.values[0]
        return value.bits if isinstance(value, Const) else -1
    return -1


def can_finish(statements: list[Statement], trusts_enums: bool = True) -> bool:
    """Whether control can run off the end, judging by the statements' forms alone.

    A diagnostic may trust that an enum holds one of its enumerators. Generated code may not.
    """
    return all(_can_finish(statement, trusts_enums) for statement in statements)


def _can_finish(statement: Statement, trusts_enums: bool) -> bool:
    if isinstance(statement, (tree.Return, tree.Break, tree.Continue)):
        return False
    if isinstance(statement, tree.Discard):
        return statement.info is ops.DEMOTE
    if isinstance(statement, tree.If):
        for arm in statement.arms:
            truth = _truth(arm.condition)
            if truth != 0 and can_finish(arm.body, trusts_enums):
                return True
            if truth == 1:
                return False
        return can_finish(statement.otherwise, trusts_enums)
    if isinstance(statement, tree.Loop):
        tests = statement.tests_first or statement.has_continue
        tests = tests or can_finish(statement.body, trusts_enums)
        return statement.has_break or (tests and _truth(statement.condition) != 1)
    if isinstance(statement, tree.Switch):
        cases = statement.cases
        is_total = trusts_enums and statement.is_exhaustive
        if statement.has_break or not (is_total or any(case.is_default for case in cases)):
            return True
        return not cases or can_finish(cases[-1].body, trusts_enums)
    return True


def reachable_statics(roots: list[Footprint]) -> set[Var]:
    """The statics that these can use. Rejects recursion and calls of undefined functions."""
    search = _Search()
    for root in roots:
        search.visit(root, 0)
    while search.pending:
        footprint = search.pending.pop().footprint
        if footprint is not None:
            search.visit(footprint, 0)
    return search.statics


class _Search:
    def __init__(self) -> None:
        self.statics: set[Var] = set()
        self.pending: list[Var] = []
        self.finished: dict[Function, bool] = {}

    def visit(self, footprint: Footprint, depth: int) -> list[Var]:
        """Follow one footprint, and return the statics written by it and its callees."""
        for var in footprint.statics:
            if var not in self.statics:
                self.statics.add(var)
                self.pending.append(var)
        written = dict(footprint.writes)
        for callee, location in footprint.calls.items():
            if callee.refusal is not None:
                raise callee.refusal
            if callee.body is None:
                raise error_at(location, f"function '{callee.name}' is called but never defined")
            if callee not in self.finished:
                if depth >= MAX_CALL_DEPTH:
                    raise fatal_at(
                        location, f"calls nest deeper than the limit of {MAX_CALL_DEPTH}"
                    )
                self.finished[callee] = False
                callee.written_statics = self.visit(callee.footprint, depth + 1)
                self.finished[callee] = True
            elif not self.finished[callee]:
                raise error_at(location, f"recursive call of '{callee.name}' is not allowed")
            for var in callee.written_statics:
                written[var] = None
        return list(written)
