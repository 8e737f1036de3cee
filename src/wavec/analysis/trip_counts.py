"""Bounds a loop's iterations by running its body on the values that are constant.

This finds any count that constants decide, whatever the arithmetic and however many other exits
there are. Its cost grows with the count: `wavec.analysis.induction` has the closed form.
"""

from __future__ import annotations

from wavec.analysis.effects import effects_of
from wavec.ir import ops
from wavec.ir.editing import resolve
from wavec.ir.folding import chosen_arm, fold_constants
from wavec.ir.nodes import Const, Construct, Jump, Op, Result, Value, same_value
from wavec.ir.types import BOOL


def most_iterations(loop: Construct, limit: int) -> int:
    """The most times that the body can start, or 0 if that is not known to be within `limit`."""
    run = _Run()
    state = [run.known(value) for value in loop.args]
    for count in range(1, limit + 1):
        run.bind(loop.params, state)
        run.decided = False
        run.region(loop.regions[0].ops)
        following = run.continues.pop(loop, None)
        if following is None:
            return count
        if not run.decided and count > len(state):
            break
        state = following
    return 0


def _has_test(jump: Jump) -> bool:
    return any(arg.type is BOOL for arg in jump.args)


class _Run:
    """None stands for a value that is not known."""

    def __init__(self) -> None:
        self.values: dict[Value, Const | None] = {}
        self.exits: dict[Construct, list[Const | None]] = {}
        self.continues: dict[Construct, list[Const | None]] = {}
        self.decided = False  # in this iteration, constants had a say in whether the loop ends
        self.guards: dict[Construct, bool] = {}

    def known(self, value: Value) -> Const | None:
        value = resolve(value)
        return value if isinstance(value, Const) else self.values.get(value)

    def bind(self, results: list[Result], values: list[Const | None]) -> None:
        for index, result in enumerate(results):
            self.values[result] = values[index]

    def region(self, body: list[Op]) -> None:
        for op in body:
            if isinstance(op, Construct):
                if not self.construct(op):
                    return
            elif isinstance(op, Jump):
                self.jump(op)
            elif op.info.evaluate is not None:
                self.values[op] = self.evaluate(op)

    def evaluate(self, op: Op) -> Const | None:
        operands: list[Value] = []
        for arg in op.args:
            value = self.known(arg)
            if value is None:
                return self.dominated(op)
            operands.append(value)
        result = fold_constants(op.info, op.type, operands)
        return result if isinstance(result, Const) else None

    def dominated(self, op: Op) -> Const | None:
        """The result, where one known operand is enough: `i < 4 && more` ends at 4."""
        if op.type is BOOL:
            tests = [arg for arg in op.args if arg.type is BOOL and self.known(arg) is not None]
            self.decided = self.decided or bool(tests)
        if op.info is ops.SELECT:
            condition = self.known(op.args[0])
            return None if condition is None else self.known(op.args[1 if condition.bits else 2])
        if op.info is ops.AND or op.info is ops.OR:
            for arg in op.args:
                value = self.known(arg)
                if value is not None and value.bits == (op.type.mask if op.info is ops.OR else 0):
                    return value
        return None

    def construct(self, construct: Construct) -> bool:
        """Returns whether control can go on after it."""
        regions = construct.regions
        if len(regions) > 1:
            selector = self.known(construct.args[0])
            if selector is not None:
                regions = [regions[chosen_arm(construct, selector)]]
                self.decided = self.decided or self.is_guard(construct)
        for region in regions:
            self.region(region.ops)
        results = self.exits.pop(construct, None)
        if results is not None:
            self.bind(construct.results, results)
        return results is not None

    def is_guard(self, branch: Construct) -> bool:
        if branch not in self.guards:
            jumps = effects_of(branch).jumps
            self.guards[branch] = any(j.target is not branch or _has_test(j) for j in jumps)
        return self.guards[branch]

    def jump(self, jump: Jump) -> None:
        arrivals = self.exits if jump.info is ops.EXIT else self.continues
        values = [self.known(arg) for arg in jump.args]
        earlier = arrivals.get(jump.target)
        if earlier is not None:
            for index, value in enumerate(values):
                other = earlier[index]
                if value is None or other is None or not same_value(value, other):
                    values[index] = None
        arrivals[jump.target] = values
