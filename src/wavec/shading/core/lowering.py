"""Lowering statements and calls. Every call is inlined as it is met, so constants fold at once."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.editing import truncate_dead_tails
from wavec.ir.module import GROUP, PIXEL, PRIVATE
from wavec.ir.nodes import FALSE, UNROLL, Const, Value, const_bits
from wavec.ir.ssa import Frame, Slot
from wavec.ir.types import VOID
from wavec.shading.core import flow, tree
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.expressions import ExpressionLowering
from wavec.shading.core.flattening import convert
from wavec.shading.core.memory import MemoryPlace
from wavec.shading.core.places import Place, ValuePlace, undefined
from wavec.shading.core.precise import propagate_precise
from wavec.shading.core.resource_choice import resolve_resource_choices
from wavec.shading.core.specialization import copy_specialized
from wavec.shading.core.tree import Expr, Statement, Var
from wavec.shading.core.types import Array, Numeric
from wavec.shading.core.variables import allocate, zeros
from wavec.support.diagnostics import fatal_at
from wavec.support.limits import MAX_UNROLL


class _Activation:
    """One inlined call: where its `return`, `break` and `continue` go."""

    def __init__(self) -> None:
        self.block: Frame | None = None  # only if it returns early
        self.slots: list[Slot] = []
        self.result: list[Value] | None = None
        self.breaks: list[Frame] = []
        self.continues: list[Frame] = []


class Lowering(ExpressionLowering):
    """Builds a module's entry function: `begin`, then `invoke` with arguments, then `finish`."""

    def __init__(self, builder: ShaderBuilder) -> None:
        super().__init__(builder)
        self._active = _Activation()
        self._has_dead_tails = False

    def begin(self, entry: tree.Function, statics: list[Var], clears: bool = True) -> None:
        """Initialize, in order, the statics that the entry can use or that call something.

        Those with no initializer start as zero if it `clears`, and otherwise undefined.
        """
        roots = [tree.Footprint()]
        roots[0].calls[entry] = entry.location
        for var in statics:
            if var.footprint is not None and (var.footprint.calls or var.footprint.writes):
                roots[0].statics[var] = None
        used = flow.reachable_statics(roots)
        b = self.b
        b.location = entry.location
        b.open_function(b.module.entry)
        for var in statics:
            if var in used:
                initializer = var.initializer
                if initializer is None and clears:
                    initializer = tree.Constant(var.type, var.location, zeros(var.type))
                self._declare(var, initializer)

    def _declare(self, var: Var, initializer: Expr | None) -> None:
        b = self.b
        if isinstance(initializer, tree.Constant) and var.type.is_specialized:  # of zeros
            b.location = var.location
            var.place = self._specialized_copy(var, None)
            return
        values = None if initializer is None else self.value(initializer)
        b.location = var.location
        var.place = allocate(b, var, values)

    def _specialized_copy(self, var: Var, source: Place | None) -> Place:
        place = allocate(self.b, var, None)
        copy_specialized(self.b, source, place)
        return place

    def finish(self) -> None:
        b = self.b
        b.close(b.frames[0])
        body = b.module.entry.body
        if self._has_dead_tails:
            truncate_dead_tails(body)
        if b.choices:
            resolve_resource_choices(b)
        if b.precise:
            propagate_precise(body, b.precise)

    # Calls

    def call(self, call: tree.Call) -> list[Value]:
        b, function = self.b, call.function
        places: list[Place] = []
        copies: list[tuple[Expr, Place, Place]] = []
        this, receiver = function.receiver, call.receiver
        receiver_place = None if receiver is None else self.place(receiver)
        for index, param in enumerate(function.params):
            arg = call.args[index]
            if not (param.is_output or param.is_shared) and isinstance(param.type, Numeric):
                places.append(allocate(b, param, self.value(arg)))
                continue
            place = self.place(arg)
            if _needs_no_copy(call, index, place):
                places.append(place)
                continue
            b.location = arg.location
            if param.is_input and param.type.is_specialized:
                places.append(self._specialized_copy(param, place))
            else:
                values = convert(b, place.load(b), arg.type, param.type) if param.is_input else None
                places.append(allocate(b, param, values))
            if param.is_output:
                copies.append((arg, place, places[-1]))
        if this is not None and receiver_place is not None:
            if this.is_written and receiver_place.is_immutable():
                receiver_place = allocate(b, this, receiver_place.load(b))
            this.place = receiver_place
        b.location = call.location
        result = self.invoke(function, places)
        for arg, place, copy in copies:
            if arg.type.is_specialized:
                copy_specialized(b, copy, place)
            else:
                self.store(arg, place, convert(b, copy.load(b), copy.type, arg.type))
        return result

    def invoke(self, function: tree.Function, places: list[Place]) -> list[Value]:
        """Lower a function's body with its parameters in these places."""
        b, caller = self.b, self._active
        b.check_size()
        b.op_count += 1  # so that calls which emit nothing are bounded too
        for index, param in enumerate(function.params):
            param.place = places[index]
        active = self._active = _Activation()
        if function.returns_early:
            active.slots = [b.slot(value) for value in undefined(function.result)]
            active.block = b.open_block()
        self._statements(function.body or [])
        if active.block is not None:
            b.close(active.block)
            active.result = [slot.value for slot in active.slots]
        self._active = caller
        if not b.reachable:  # the expression around the call still needs somewhere to go
            b.reachable = self._has_dead_tails = True
        result = undefined(function.result) if active.result is None else active.result
        if function.is_precise:
            b.precise += result
        return result

    # Statements

    def _statements(self, statements: list[Statement]) -> None:
        b = self.b
        self.depth += 1
        for statement in statements:
            if isinstance(statement, tree.Evaluate):
                self.value(statement.expr)
            elif isinstance(statement, tree.Declare):
                self._declare(statement.var, statement.initializer)
            elif isinstance(statement, tree.If):
                self._if(statement)
            elif isinstance(statement, tree.Loop):
                self._loop(statement)
            elif isinstance(statement, tree.Switch):
                self._switch(statement)
            else:
                self._jump(statement)
            if not b.reachable:
                break
        self.depth -= 1

    def _jump(self, statement: Statement) -> None:
        b, active = self.b, self._active
        if isinstance(statement, tree.Return):
            active.result = [] if statement.value is None else self.value(statement.value)
            if active.block is not None:
                for position, slot in enumerate(active.slots):
                    b.write(slot, active.result[position])
                b.location = statement.location
                b.exit(active.block)
            return
        b.location = statement.location
        if isinstance(statement, tree.Discard):
            b.require_stage("'discard'", PIXEL)
            if statement.info is ops.TERMINATE:
                b.stop(ops.TERMINATE)
            else:
                b.emit(statement.info, VOID, [])
        else:
            b.exit((active.breaks if isinstance(statement, tree.Break) else active.continues)[-1])

    def _if(self, statement: tree.If) -> None:
        """A chain is a block of consecutive `if`s, so that its length is not its depth."""
        b = self.b
        b.location = statement.location
        chain = b.open_block() if len(statement.arms) > 2 else None
        nested: list[Frame] = []
        rest = statement.otherwise
        for arm in statement.arms:
            condition = self.scalar(arm.condition)
            if isinstance(condition, Const):
                if condition.bits:
                    rest = arm.body
                    break
                continue
            b.location = arm.location
            frame = b.open_if(condition)
            frame.construct.hint = arm.hint
            self._statements(arm.body)
            if chain is None:
                b.next_arm(frame)
                nested.append(frame)
            else:
                if b.reachable:
                    b.exit(chain)
                b.close(frame)
        self._statements(rest)
        while nested:
            b.close(nested.pop())
        if chain is not None:
            b.close(chain)

    def _loop(self, loop: tree.Loop) -> None:
        b, condition = self.b, loop.condition
        b.location = loop.location
        counts = loop.step is not None and loop.hint == UNROLL
        if counts and condition is not None and _varies_harmlessly(condition):
            self._unroll(loop, condition)
        else:
            self._rolled(loop)

    def _rolled(self, loop: tree.Loop) -> None:
        b, active = self.b, self._active
        frame = b.open_loop(_carried_slots(loop.footprint))
        frame.construct.hint = loop.hint
        frame.construct.imm = loop.unroll_count
        active.breaks.append(frame)
        if loop.tests_first:
            self._leave_unless(loop.condition, frame)
        if b.reachable:
            self._iteration(loop)
        if b.reachable and not loop.tests_first:
            self._leave_unless(loop.condition, frame)
        active.breaks.pop()
        b.close(frame)

    def _unroll(self, loop: tree.Loop, condition: Expr) -> None:
        """Copy the body while the condition folds. What remains, if anything, is a loop."""
        b, active = self.b, self._active
        frame = b.open_block() if loop.has_break else None
        if frame is not None:
            active.breaks.append(frame)
        count = 0
        while b.reachable:
            goes_on = self.scalar(condition)
            if not isinstance(goes_on, Const):
                b.location = loop.location
                self._rolled(loop)
                break
            if not goes_on.bits:
                break
            count += 1
            if count > MAX_UNROLL:
                message = f"unrolling exceeds the limit of {MAX_UNROLL} iterations"
                raise fatal_at(loop.location, message)
            b.check_size()
            b.op_count += 1
            self._iteration(loop)
        if frame is not None:
            b.close(active.breaks.pop())

    def _iteration(self, loop: tree.Loop) -> None:
        """The body and the step. Lanes that `continue` rejoin the others before the step."""
        b, active = self.b, self._active
        if loop.has_continue:
            b.location = loop.location
            active.continues.append(b.open_block())
        self._statements(loop.body)
        if loop.has_continue:
            b.close(active.continues.pop())
        if b.reachable and loop.step is not None:
            self.value(loop.step)

    def _leave_unless(self, condition: Expr | None, loop: Frame) -> None:
        if condition is None:
            return
        b = self.b
        goes_on = self.scalar(condition)
        b.location = condition.location
        if isinstance(goes_on, Const):
            if not goes_on.bits:
                b.exit(loop)
            return
        frame = b.open_if(goes_on)
        b.next_arm(frame)
        b.exit(loop)
        b.close(frame)

    def _switch(self, switch: tree.Switch) -> None:
        b, active = self.b, self._active
        selector = self.scalar(switch.selector)
        runs = _fallthrough_runs(switch.cases)
        default = [run for run in runs if any(case.is_default for case in run)]
        labelled = [run for run in runs if run not in default and _labels(run)]
        b.location = switch.location
        frame = b.open_switch(selector, [_labels(run) for run in labelled])
        frame.construct.hint = switch.hint
        active.breaks.append(frame)
        for number, run in enumerate(labelled + default):
            if number:
                b.next_arm(frame)
            self._run_of_cases(run, selector)
        active.breaks.pop()
        b.close(frame)

    def _run_of_cases(self, run: list[tree.Case], selector: Value) -> None:
        """Cases that fall through share an arm, in which each `if` lets more lanes in."""
        b = self.b
        entered: Value = FALSE
        for number, case in enumerate(run[:-1]):
            b.location = case.location
            if case.is_default:
                entered = b.invert(self._is_any(selector, _labels(run[number + 1 :])))
            else:
                entered = b.binary(ops.OR, entered, self._is_any(selector, case.labels))
            frame = b.open_if(entered)
            self._statements(case.body)
            b.close(frame)
        self._statements(run[-1].body)

    def _is_any(self, selector: Value, labels: list[int]) -> Value:
        b = self.b
        found: Value = FALSE
        for label in labels:
            found = b.binary(
                ops.OR, found, b.compare(ops.EQ, selector, const_bits(selector.type, label))
            )
        return found


def _varies_harmlessly(condition: Expr) -> bool:
    return condition.traits & (tree.HARMLESS | tree.FOLDABLE) == tree.HARMLESS


def _labels(cases: list[tree.Case]) -> list[int]:
    return [label for case in cases for label in case.labels]


def _fallthrough_runs(cases: list[tree.Case]) -> list[list[tree.Case]]:
    runs: list[list[tree.Case]] = []
    falls_in = False
    for case in cases:
        if falls_in:
            runs[-1].append(case)
        else:
            runs.append([case])
        falls_in = flow.can_finish(case.body, trusts_enums=False)
    return runs


def _carried_slots(footprint: tree.Footprint) -> list[Slot]:
    written = list(footprint.writes)
    for callee in footprint.calls:
        written += callee.written_statics
    slots: dict[Slot, None] = {}
    for var in written:
        if var.place is not None:
            for slot in var.place.slots():
                slots[slot] = None
    return list(slots)


def _needs_no_copy(call: tree.Call, index: int, place: Place) -> bool:
    """Whether a parameter can stand for its argument itself.

    That is so where nobody could tell. It is also so for what other threads share, where a
    copy of a whole array, or of an atomic's target, would race with them.
    """
    param, arg = call.function.params[index], call.args[index]
    if param.is_shared or (isinstance(param.type, Array) and not param.type.length):
        return True
    if arg.type is not param.type or param.is_precise or (param.is_written and not param.is_output):
        return False
    if not isinstance(place, MemoryPlace):
        return not param.is_output and place.is_immutable() and not _is_loose(param, place)
    if not param.is_output and place.is_immutable():
        return True
    if param.is_output and place.space != PRIVATE:
        return param.is_atomic or (place.space == GROUP and not isinstance(param.type, Numeric))
    root = tree.root_of(arg)
    if place.space != PRIVATE or not isinstance(root, tree.VarRef):
        return False
    if root.var.storage != tree.LOCAL or call.receiver is not None:
        return False
    others = call.args[:index] + call.args[index + 1 :]
    return all(_leaves_alone(other, root.var) for other in others)


def _is_loose(param: Var, place: Place) -> bool:
    """Whether it is plain values, which a parameter that is indexed needs in memory."""
    return param.is_indexed and type(place) is ValuePlace


def _leaves_alone(arg: Expr, var: Var) -> bool:
    root = tree.root_of(arg)
    if isinstance(root, tree.VarRef):
        return root.var is not var
    return bool(arg.traits & tree.HARMLESS)
