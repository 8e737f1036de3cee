"""Induction variables, which go up by a constant in each iteration, and the exits they decide."""

from __future__ import annotations

from wavec.analysis.effects import effects_of
from wavec.ir import ops
from wavec.ir.folding import fold_constants
from wavec.ir.nodes import TRUE, Const, Construct, Jump, Op, Value, const_bits


class Induction:
    """The value `start + offset + step * n` in iteration `n`, which counts from 0."""

    def __init__(self, start: Value, offset: int, step: int) -> None:
        self.start = start
        self.offset = offset
        self.step = step

    def at(self, iteration: int) -> Const | None:
        start = self.start
        if not isinstance(start, Const):
            return None
        return const_bits(start.type, start.bits + self.offset + self.step * iteration)


class ExitTest:
    """Each iteration makes this test. `jump` is taken in the first in which it is `truth`."""

    def __init__(self, jump: Jump, condition: Value, truth: bool) -> None:
        self.jump = jump
        self.condition = condition
        self.truth = truth


def _without_offset(value: Value) -> tuple[Value, int]:
    offset = 0
    while isinstance(value, Op) and (value.info is ops.ADD or value.info is ops.SUB):
        amount = value.args[1]
        if not isinstance(amount, Const):
            break
        offset += amount.signed() if value.info is ops.ADD else -amount.signed()
        value = value.args[0]
    return value, offset


def _is_flat(body: list[Op]) -> bool:
    return not any(isinstance(op, Construct) for op in body)


class Inductions:
    """Those of one loop."""

    def __init__(self, loop: Construct) -> None:
        self.loop = loop
        effects = effects_of(loop)
        self.exits = effects.jumps_to(loop, ops.EXIT)
        self.continues = effects.jumps_to(loop, ops.CONTINUE)
        self.params: dict[Value, Induction] = {}
        for index, param in enumerate(loop.params):
            steps = {_without_offset(jump.args[index]) for jump in self.continues}
            if len(steps) == 1 and not param.type.is_float:
                base, step = steps.pop()
                if base is param:
                    self.params[param] = Induction(loop.args[index], 0, step)

    def of(self, value: Value) -> Induction | None:
        base, offset = _without_offset(value)
        param = self.params.get(base)
        return None if param is None else Induction(param.start, offset, param.step)

    def exit_tests(self) -> list[ExitTest]:
        tests: list[ExitTest] = []
        body = self.loop.regions[0].ops
        for op in body:
            if not isinstance(op, Construct):
                continue
            for arm, region in enumerate(op.regions if op.info is ops.IF else []):
                end, last = region.ops[-1], body[-1]
                if isinstance(end, Jump) and _is_flat(region.ops):
                    if end in self.exits:
                        tests.append(ExitTest(end, op.args[0], arm == 0))
                    elif self.continues == [end] and isinstance(last, Jump) and last in self.exits:
                        tests.append(ExitTest(last, op.args[0], arm != 0))
            if effects_of(op).jumps_to(self.loop, ops.CONTINUE):
                break
        return tests

    def last_iteration(self, test: ExitTest) -> int:
        """The iteration in which the test fires, or -1 if that is not a known constant."""
        compare = test.condition
        if not isinstance(compare, Op) or len(compare.args) != 2 or compare.info.evaluate is None:
            return -1
        side = 0 if isinstance(compare.args[1], Const) else 1
        counter, bound = self.of(compare.args[side]), compare.args[1 - side]
        first = None if counter is None else counter.at(0)
        if counter is None or first is None or not isinstance(bound, Const) or not counter.step:
            return -1
        is_signed = compare.info is ops.SLT or compare.info is ops.SLE
        start, end = (first.signed(), bound.signed()) if is_signed else (first.bits, bound.bits)
        lowest = -first.type.sign_bit if is_signed else 0
        # Until the counter wraps, the test can change only where the counter passes the bound.
        crossing = max((end - start) // counter.step, 0)
        for iteration in (0, 1, crossing, crossing + 1):
            number = start + counter.step * iteration
            if not lowest <= number <= lowest + first.type.mask:
                break
            operands: list[Value] = [bound, bound]
            operands[side] = const_bits(first.type, number)
            if (fold_constants(compare.info, compare.type, operands) is TRUE) == test.truth:
                return iteration
        return -1
