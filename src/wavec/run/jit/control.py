"""Structured control flow as branches and masks.

Where all lanes go one way, the code branches. Elsewhere a jump parks its lanes at its target, and
the innermost construct that can have other lanes goes on, just as in the interpreter.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import dropwhile
from typing import Final

from wavec.ir import ops
from wavec.ir.editing import jumps_by_target
from wavec.ir.nodes import Construct, Jump, Result
from wavec.run.dispatch import QUAD
from wavec.run.interpreter.program import Step
from wavec.run.jit import workspace as fields
from wavec.run.jit.code import Operand, Slot, element_of, literal
from wavec.run.jit.operations import write_operation
from wavec.run.jit.wave import POINT, WaveCode

# Where a wave is, which its function takes and gives. At an odd point it is ready to go on. An even
# one above zero is the barrier at site `point / 2 - 1`.
FAULTED: Final = -2
FINISHED: Final = 0
STARTING: Final = 1


class _Join:
    """The end of a construct or the next iteration of a loop, with the lanes that wait there."""

    def __init__(self, wave: WaveCode, values: list[Result], is_masked: bool, kept: bool) -> None:
        self.label = wave.code.label()
        self.values = values
        self.slots = [
            wave.slot(element_of(v.type), wave.size * wave.uniformity.is_divergent(v), kept)
            for v in values
        ]
        self.mask: Slot | None = wave.slot("i32", wave.size, kept) if is_masked else None
        self.is_reached = False


class _Frame:
    def __init__(self, wave: WaveCode, construct: Construct, is_masked: bool) -> None:
        self.construct = construct
        self.is_masked = is_masked  # its lanes may be at several places
        self.kept = construct in wave.suspension.constructs
        self.end = _Join(wave, construct.results, is_masked, self.kept)
        is_loop = construct.info is ops.LOOP
        self.again = _Join(wave, construct.params, is_masked and is_loop, self.kept)
        self.resume = self.end.label  # what runs once the active lanes have gone
        self.may_end_empty = False


class Control:
    def __init__(self, wave: WaveCode) -> None:
        self.wave = wave
        self.code = wave.code
        self.frames: list[_Frame] = []
        self.finished = self.code.label()
        self.points: dict[int, str] = {}
        self.jumps = jumps_by_target(wave.program.module.entry.body)

    def write_body(self) -> None:
        code = self.code
        start, choose = code.label(), code.label()
        code.jump(choose)
        code.start(start)
        if self._construct(self.wave.program.entry):
            code.jump(self.finished)
        code.start(choose)
        code.switch(POINT, start, self.points)
        for label, point in ((self.finished, FINISHED), (self.wave.faulted, FAULTED)):
            code.start(label)
            code.emit(f"ret i32 {point}")

    def _region(self, steps: list[Step], mask: Operand) -> None:
        self.wave.mask = mask
        for step in steps:
            op = step.op
            if isinstance(op, Construct):
                self._construct(step)
            elif isinstance(op, Jump):
                self._jump(op)
            elif op.info is ops.BARRIER:
                self._barrier(step)
            elif op.info is ops.DEMOTE:
                self._demote()
            elif op.info.flags & ops.TERMINATOR:
                self._end_lanes(step)
            else:
                write_operation(self.wave, step)

    def _is_partial(self, jump: Jump) -> bool:
        """Pixels can end at any `demote`, which the analysis does not count as leaving."""
        return self.wave.has_helpers or self.wave.uniformity.is_partial(jump)

    def _leaks(self, construct: Construct) -> bool:
        return self.wave.has_helpers or self.wave.uniformity.leaks(construct)

    def _resume_label(self) -> str:
        return next((f.resume for f in reversed(self.frames) if f.is_masked), self.finished)

    def _keep(self, mask: Operand, frame: _Frame) -> Callable[[], Operand]:
        """Gives a way to get `mask` anywhere in the frame's construct, or after it."""
        if not frame.kept or mask is self.wave.all_lanes:
            return lambda: mask
        slot = self.wave.variable(mask, kept=True)
        return lambda: self.code.get(slot)

    def _construct(self, step: Step) -> bool:
        """Whether any lanes can come out at its end."""
        wave, code, construct = self.wave, self.code, step.op
        assert isinstance(construct, Construct)
        leaks = self._leaks(construct)
        has_partial = any(self._is_partial(jump) for jump in self.jumps.get(construct, []))
        frame = _Frame(wave, construct, leaks or has_partial or wave.uniformity.splits(construct))
        end, entered = frame.end, self._keep(wave.mask, frame)
        if end.mask is not None:
            for slot in [end.mask, *end.slots]:
                code.set(slot, 0)
        self.frames.append(frame)
        if construct.info is ops.LOOP:
            self._loop(step, frame, entered)
        elif construct.info is ops.BLOCK:
            steps = step.regions[0]
            if step is wave.program.entry:  # a static array starts with a store for each element
                steps = list(dropwhile(wave.layout.absorb, steps))
            self._region(steps, wave.mask)
        else:
            self._branch(step, frame)
        self.frames.pop()
        code.start(end.label)
        if not end.is_reached:
            code.jump(self._resume_label())
            return False
        wave.mask = entered()
        if end.mask is not None and frame.may_end_empty:
            arrived = code.get(end.mask)
            code.require(wave.any(arrived), self._resume_label())
            wave.mask = arrived if leaks else wave.mask
        self._take_values(end)
        return True

    def _take_values(self, join: _Join) -> None:
        for value, slot in zip(join.values, join.slots, strict=True):
            self.wave.define(value, self.code.get(slot))

    def _branch(self, step: Step, frame: _Frame) -> None:
        wave, code, construct = self.wave, self.code, frame.construct
        selector, mask = wave.operand(construct.args[0]), wave.mask
        is_if = construct.info is ops.IF
        cases = [[1]] if is_if else construct.cases
        if not selector.lanes:
            labels = [code.label() for _ in step.regions]
            arms = {bits: labels[arm] for arm, case in enumerate(cases) for bits in case}
            code.switch(selector, labels[-1], arms)
            for label, region in zip(labels, step.regions, strict=True):
                code.start(label)
                self._region(region, mask)
            return
        masks = []
        for case in cases:
            chosen = literal("i1", 0)
            for bits in case:
                is_case = selector if is_if else code.compare("eq", selector, bits)
                chosen = code.binary("or", chosen, is_case)
            taken = code.binary("and", mask, wave.as_mask(chosen))
            masks.append(self._keep(taken, frame))
            mask = code.binary("xor", mask, taken)
        for arm_mask, region in zip([*masks, self._keep(mask, frame)], step.regions, strict=True):
            frame.resume, mask = code.label(), arm_mask()
            if not isinstance(region[0].op, Jump):  # which is cheaper to run than to skip
                code.require(wave.any(mask), frame.resume)
            self._region(region, mask)
            code.start(frame.resume)
        code.jump(frame.end.label)

    def _loop(self, step: Step, frame: _Frame, entered: Callable[[], Operand]) -> None:
        wave, code, again = self.wave, self.code, frame.again
        for slot, first in zip(again.slots, frame.construct.args, strict=True):
            code.set(slot, wave.operand(first))
        head, frame.resume = code.label(), code.label()
        if again.mask is not None:
            code.set(again.mask, wave.mask)
        code.fall_into(head)
        wave.mask = entered()
        if again.mask is not None:
            wave.mask = code.get(again.mask)
            code.set(again.mask, 0)
        self._take_values(again)
        self._region(step.regions[0], wave.mask)
        code.start(frame.resume)
        if again.mask is None:
            code.emit("unreachable")
        else:
            code.branch(wave.any(code.get(again.mask)), again.label, frame.end.label)
        code.start(again.label)
        site, tank = wave.site(step), wave.field(fields.FUEL)
        fuel = code.binary("sub", code.load("i64", tank), 1)
        code.store(fuel, tank)
        with code.unless(code.compare("sge", fuel, 0), rarely=True):
            wave.call_host(site)
        if frame.construct in wave.suspension.spinning:
            self._suspend(2 * site + 3)
        code.jump(head)

    def _jump(self, jump: Jump) -> None:
        wave, code = self.wave, self.code
        depth = [frame.construct for frame in self.frames].index(jump.target)
        is_exit, is_partial = jump.info is ops.EXIT, self._is_partial(jump)
        join = self.frames[depth].end if is_exit else self.frames[depth].again
        left = self.frames[depth if is_exit else depth + 1 :]
        may_repeat = any(frame.construct.info is ops.LOOP for frame in left)
        meets_others = is_partial and (join.is_reached or may_repeat)
        for slot, value in zip(join.slots, [wave.operand(arg) for arg in jump.args], strict=True):
            if meets_others and slot.lanes:
                value = code.select(wave.flags(wave.mask), value, code.get(slot))
            code.set(slot, value)
        if join.mask is not None:
            others = code.get(join.mask) if meets_others else 0
            code.set(join.mask, code.binary("or", wave.mask, others))
        join.is_reached = True
        if is_partial:
            self._leave(depth + 1)
        else:
            code.jump(join.label)

    def _leave(self, depth: int) -> None:
        """The active lanes are gone from the constructs at `depth` and within."""
        for frame in self.frames[depth:]:
            frame.may_end_empty = True
        self.code.jump(self._resume_label())

    def _suspend(self, point: int) -> None:
        self.code.emit(f"ret i32 {point}")
        self.points[point] = self.code.label()
        self.code.start(self.points[point])

    def _barrier(self, step: Step) -> None:
        wave, code = self.wave, self.code
        if step.op.imm & ops.DEVICE_MEMORY:
            code.emit("fence acq_rel")
        if not wave.layout.is_compute:
            return
        site = wave.site(step)
        if wave.mask is not wave.all_lanes:
            is_whole = code.compare("eq", wave.bits(wave.mask), wave.bits(wave.all_lanes))
            with code.unless(is_whole, rarely=True):
                wave.call_host(site)
        self._suspend(2 * site + 2)
        wave.mask = wave.all_lanes

    def _make_helpers(self) -> Operand:
        wave = self.wave
        helpers = self.code.binary("or", wave.helpers(), wave.mask)
        self.code.store(helpers, wave.field(fields.HELPERS))
        return helpers

    def _demote(self) -> None:
        """A quad of nothing but helpers has nobody to help, and ends."""
        wave, code = self.wave, self.code
        idle = self._make_helpers()
        for distance in range(1, QUAD - 1):
            across = code.shuffle(idle, idle, [lane ^ distance for lane in range(wave.size)])
            idle = code.binary("and", idle, across)
        wave.mask = code.binary("and", wave.mask, code.invert(idle))
        some, none = code.label(), code.label()
        code.branch(wave.any(wave.mask), some, none)
        code.start(none)
        self._leave(0)
        code.start(some)

    def _end_lanes(self, step: Step) -> None:
        wave = self.wave
        if step.op.info is ops.TERMINATE:
            self._make_helpers()
        else:
            with self.code.unless(self.code.invert(wave.any(wave.real_lanes()))):
                wave.call_host(wave.site(step))
        self._leave(0)
