"""Where a wave gives way to the others of its group, and what it must keep until it goes on.

It does so at each barrier, and at each iteration of a loop that may be waiting for another wave.
"""

from __future__ import annotations

from bisect import bisect_right

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.editing import walk
from wavec.ir.module import GROUP, WRITABLE
from wavec.ir.nodes import Construct, Jump, Op, Value


class Suspension:
    def __init__(self, body: Construct) -> None:
        self.spinning: set[Construct] = set()  # loops
        self.constructs: set[Construct] = set()  # those in which a wave may be suspended
        self._clock = 0
        self._points: list[int] = []
        self._defined: dict[Value, tuple[int, int]] = {}  # when, and inside how many loops
        self._last_use: dict[Value, int] = {}
        self._loop_inputs: list[list[Value]] = []  # what each open loop needs to its end
        self._construct(body)

    def outlives_a_turn(self, value: Value) -> bool:
        if not self._points or value not in self._last_use:
            return False
        first, last = self._defined[value][0], self._last_use[value]
        return bisect_right(self._points, first) < bisect_right(self._points, last)

    def _construct(self, construct: Construct) -> None:
        points_before, is_loop = len(self._points), construct.info is ops.LOOP
        if is_loop:
            self._loop_inputs.append([])
        self._define([*construct.params])
        for region in construct.regions:
            for op in region.ops:
                self._op(op)
        self._clock += 1
        if is_loop:
            if _may_spin(construct):
                self.spinning.add(construct)
                self._points.append(self._clock)
            self._last_use.update(dict.fromkeys(self._loop_inputs.pop(), self._clock))
        if len(self._points) > points_before:
            self.constructs.add(construct)

    def _op(self, op: Op) -> None:
        self._clock += 1
        for arg in op.args:
            if arg in self._defined:
                self._last_use[arg] = self._clock
                depth = self._defined[arg][1]
                if depth < len(self._loop_inputs):
                    self._loop_inputs[depth].append(arg)
        if isinstance(op, Construct):
            self._construct(op)
        elif op.info is ops.BARRIER:
            self._points.append(self._clock)
        self._define(op.values())

    def _define(self, values: list[Value]) -> None:
        for value in values:
            self._defined[value] = (self._clock, len(self._loop_inputs))


def _reads_what_others_write(op: Op) -> bool:
    if not op.info.flags & ops.READS:
        return False
    variable = variable_of(op.args[0])
    return variable.space == GROUP or bool(variable.traits & WRITABLE)


def _may_spin(loop: Construct) -> bool:
    """Whether it reads memory that others may write, and that can decide if it goes on."""
    inside = walk(loop)
    swayed: set[Value] = {v for op in inside if _reads_what_others_write(op) for v in op.values()}
    deciding: set[Construct] = set()  # whose jumps are taken or not by those values
    known = 0
    while known < len(swayed) + len(deciding):
        known = len(swayed) + len(deciding)
        for op in inside:
            if isinstance(op, Jump):
                merged = op.target.results if op.info is ops.EXIT else op.target.params
                swayed.update(m for m, arg in zip(merged, op.args, strict=True) if arg in swayed)
            elif not swayed.isdisjoint(op.args):
                swayed.update(op.values())
                if isinstance(op, Construct):
                    deciding.add(op)
        for construct in list(deciding):
            swayed.update(construct.results)
            deciding.update(op.target for op in walk(construct) if isinstance(op, Jump))
        if loop in deciding or not deciding.issubset(inside):
            return True
    return False
