"""Building structured control flow, with mutable slots that become SSA values on the way.

    frame = builder.open_if(condition)
    builder.write(x, one)
    builder.next_arm(frame)
    builder.close(frame)            # x.value is now a result of the `if`

A slot made inside a construct dies with it, so a variable of a loop's body is never carried
round the loop. While `reachable` is false the caller must build nothing, which is why regions
have no dead tails.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import Const, Construct, Function, Jump, Op, Region, Undef, Value, same_value
from wavec.ir.types import VOID
from wavec.support.diagnostics import fatal_at
from wavec.support.limits import MAX_OPS, MAX_REGION_DEPTH


class Slot:
    """A mutable scalar. Read `value`; change it with `SsaBuilder.write`."""

    def __init__(self, value: Value, name: str, birth: int) -> None:
        self.value = value
        self.name = name
        self.birth = birth
        self.saved_in: Frame | None = None  # the innermost open arm that can restore it


class _Saved:
    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.value = slot.value
        self.saved_in = slot.saved_in


class Frame:
    """A construct under construction."""

    def __init__(self, construct: Construct, outer: list[Op], birth: int, depth: int) -> None:
        self.construct = construct
        self.outer = outer
        self.birth = birth
        self.depth = depth
        self.saved: list[_Saved] = []  # the older slots that the open arm has changed
        self.exits: list[tuple[Jump, dict[Slot, Value]]] = []
        self.carried: list[Slot] = []


class SsaBuilder(Builder):
    def __init__(self, into: list[Op], folds: bool = True) -> None:
        super().__init__(into, folds)
        self.reachable = True
        self.frames: list[Frame] = []
        self._clock = 0

    def slot(self, value: Value, name: str = "") -> Slot:
        return Slot(value, name, self._clock)

    def write(self, slot: Slot, value: Value) -> None:
        if self.frames:
            frame = self.frames[-1]
            if slot.saved_in is not frame and slot.birth < frame.birth:
                frame.saved.append(_Saved(slot))
                slot.saved_in = frame
        slot.value = value

    def open_function(self, function: Function) -> Frame:
        """Start a function's body. Pass what it returns to `exit`."""
        return self._open(function.body)

    def open_block(self) -> Frame:
        return self._open(Construct(ops.BLOCK, [], self.location))

    def open_if(self, condition: Value) -> Frame:
        return self._open(Construct(ops.IF, [condition], self.location))

    def open_switch(self, selector: Value, cases: list[list[int]]) -> Frame:
        """Start the first arm. There is one for each entry of `cases`, and then the default."""
        construct = Construct(ops.SWITCH, [selector], self.location)
        construct.cases = cases
        return self._open(construct)

    def open_loop(self, carried: list[Slot]) -> Frame:
        """`carried` must hold every older slot that one iteration writes and a later one reads."""
        frame = self._open(Construct(ops.LOOP, [], self.location))
        frame.carried = carried
        for slot in carried:
            self.write(slot, frame.construct.add_param(slot.value, slot.name))
        return frame

    def next_arm(self, frame: Frame) -> None:
        self._end_arm(frame)
        self._start_arm(frame)

    def exit(self, frame: Frame, values: list[Value] | None = None) -> None:
        """Leave a construct. `values` are for results that the caller added to it itself."""
        changed: dict[Slot, Value] = {}
        for depth in range(frame.depth, len(self.frames)):
            for saved in self.frames[depth].saved:
                if saved.slot.birth < frame.birth:
                    changed[saved.slot] = saved.slot.value
        jump = Jump(ops.EXIT, frame.construct, [] if values is None else values, self.location)
        frame.exits.append((jump, changed))
        self._end_with(jump)

    def repeat(self, frame: Frame) -> None:
        """Go to a loop's next iteration."""
        values = [slot.value for slot in frame.carried]
        self._end_with(Jump(ops.CONTINUE, frame.construct, values, self.location))

    def stop(self, info: ops.OpInfo) -> None:
        """End the region with `terminate` or `unreachable`."""
        self._end_with(Op(info, VOID, [], self.location))

    def close(self, frame: Frame) -> None:
        """Finish a construct. An arm that is still open exits it, or repeats a loop."""
        construct = frame.construct
        arms = 2 if construct.info is ops.IF else len(construct.cases) + 1
        while len(construct.regions) < arms:
            self.next_arm(frame)
        self._end_arm(frame)
        self.frames.pop()
        self.ops = frame.outer
        self.reachable = bool(frame.exits)
        merged: dict[Slot, None] = {}
        for _, changed in frame.exits:
            for slot in changed:
                if slot not in merged:
                    merged[slot] = None
                    self._merge(frame, slot)

    def _merge(self, frame: Frame, slot: Slot) -> None:
        values = [changed.get(slot, slot.value) for _, changed in frame.exits]
        first = values[0]
        if first is slot.value or isinstance(first, (Const, Undef)):
            agreed = True
            for value in values:
                agreed = agreed and same_value(value, first)
            if agreed:
                self.write(slot, first)
                return
        for index, value in enumerate(values):
            frame.exits[index][0].args.append(value)
        self.write(slot, frame.construct.add_result(first.type, slot.name))

    def _open(self, construct: Construct) -> Frame:
        if len(self.frames) >= MAX_REGION_DEPTH:
            message = f"control flow nests deeper than the limit of {MAX_REGION_DEPTH}"
            raise fatal_at(self.location, message)
        self.check_size()
        self.append(construct)
        self._clock += 1
        frame = Frame(construct, self.ops, self._clock, len(self.frames))
        self.frames.append(frame)
        self._start_arm(frame)
        return frame

    def check_size(self) -> None:
        if self.op_count > MAX_OPS:
            raise fatal_at(self.location, f"the shader exceeds the limit of {MAX_OPS} operations")

    def _start_arm(self, frame: Frame) -> None:
        region = Region()
        frame.construct.regions.append(region)
        self.ops = region.ops
        self.reachable = True

    def _end_arm(self, frame: Frame) -> None:
        assert frame is self.frames[-1], "constructs close innermost first"
        if self.reachable:
            if frame.construct.info is ops.LOOP:
                self.repeat(frame)
            else:
                self.exit(frame)
        for saved in frame.saved:
            saved.slot.value = saved.value
            saved.slot.saved_in = saved.saved_in
        frame.saved = []

    def _end_with(self, terminator: Op) -> None:
        self.append(terminator)
        self.reachable = False
