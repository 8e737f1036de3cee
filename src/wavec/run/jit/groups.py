"""A worker's function: it takes groups until none are left, and runs the waves of each in turns."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Final

from wavec.run.jit import workspace as fields
from wavec.run.jit.code import Code, Operand, literal
from wavec.run.jit.control import FAULTED, FINISHED, STARTING
from wavec.run.jit.wave import CONSTANTS, DESCRIPTORS, HOST, LAUNCH, WORKSPACE
from wavec.run.jit.workspace import WORD, Layout

PARAMETERS: Final = (LAUNCH, WORKSPACE, DESCRIPTORS, CONSTANTS, HOST)


class Worker:
    """The constants are followed by the first bytes of the group's memory, and then a wave's."""

    def __init__(self, layout: Layout, suspends: bool) -> None:
        self.code = Code({})
        self.layout = layout
        self.suspends = suspends
        self.stop = self.code.label()

    def function(self, name: str) -> str:
        code, again = self.code, self.code.label()
        code.fall_into(again)
        batch, counter = self._launch(fields.BATCH), code.offset(LAUNCH, fields.NEXT_GROUP * WORD)
        first = code.value("i64", 0, f"atomicrmw add {counter}, {batch} monotonic")
        with code.counting(first, code.binary("add", first, batch)) as number:
            place = code.offset(LAUNCH, fields.END_GROUP * WORD)
            end = code.value("i64", 0, f"load atomic i64, {place} monotonic, align {WORD}")
            code.require(code.compare("ult", number, end), self.stop)
            self._begin_group(number)
            if self.suspends:
                self._take_turns()
            else:
                with self._each_wave() as wave:
                    self._begin_wave(wave)
                    self._advance(wave, literal("i32", STARTING))
        code.jump(again)
        code.start(self.stop)
        code.emit("ret void")
        return code.function(f"void @{name}({', '.join(map(str, PARAMETERS))}) nounwind")

    def _launch(self, field: int) -> Operand:
        return self.code.load("i64", self.code.offset(LAUNCH, field * WORD))

    def _set(self, field: int, value: Operand) -> None:
        self.code.store(value, self.code.offset(WORKSPACE, field * WORD))

    def _each_wave(self) -> AbstractContextManager[Operand]:
        return self.code.counting(literal("i32", 0), literal("i32", self.layout.waves))

    def _group_memory(self) -> Operand:
        return self.code.offset(WORKSPACE, self.layout.group_offset())

    def _frame(self, wave: Operand) -> Operand:
        """Waves that run to their end one after another use the same."""
        code, layout = self.code, self.layout
        before = code.binary("mul", code.resize(wave, "i64"), layout.frame_size() * self.suspends)
        return code.offset(WORKSPACE, code.binary("add", before, layout.frames_offset()))

    def _point(self, wave: Operand) -> Operand:
        code = self.code
        return code.offset(
            code.offset(WORKSPACE, self.layout.points_offset()), code.binary("mul", wave, 4)
        )

    def _copy(self, target: Operand, offset: int, size: int) -> None:
        if size:
            source = self.code.offset(CONSTANTS, offset)
            self.code.emit(f"call void @llvm.memcpy({target}, {source}, i64 {size}, i1 false)")

    def _begin_group(self, number: Operand) -> None:
        code, layout = self.code, self.layout
        self._set(fields.GROUP_NUMBER, number)
        self._set(fields.FUEL, self._launch(fields.FIRST_FUEL))
        for axis in range(2):
            count = self._launch(fields.GROUP_COUNT + axis)
            self._set(fields.GROUP_ID + axis, code.binary("urem", number, count))
            number = code.binary("udiv", number, count)
        self._set(fields.GROUP_ID + 2, number)
        self._copy(self._group_memory(), len(layout.constant), len(layout.group))

    def _begin_wave(self, wave: Operand) -> None:
        layout = self.layout
        self._copy(self._frame(wave), len(layout.constant) + len(layout.group), len(layout.private))

    def _advance(self, wave: Operand, point: Operand) -> Operand:
        code = self.code
        arguments = [*PARAMETERS, self._group_memory(), self._frame(wave), wave, point]
        reached = code.call("i32", 0, "@wave", *arguments)
        code.require(code.compare("ne", reached, FAULTED), self.stop, likely=True)
        return reached

    def _take_turns(self) -> None:
        """Once no wave is ready, all must be at one point: their end, or a barrier."""
        code = self.code
        with self._each_wave() as wave:
            self._begin_wave(wave)
            code.store(literal("i32", STARTING), self._point(wave))
        all_go, turn, done = code.variable(literal("i1", 1)), code.label(), code.label()
        code.fall_into(turn)
        least, most = code.variable(literal("i32", -1)), code.variable(literal("i32", 0))
        any_ready = code.variable(literal("i1", 0))
        with self._each_wave() as wave:
            place = self._point(wave)
            before = code.load("i32", place)
            goes = code.binary("or", code.get(all_go), code.resize(before, "i1"))
            with code.unless(code.invert(goes)):
                code.store(self._advance(wave, before), place)
            point = code.load("i32", place)
            code.set(least, code.intrinsic("umin", code.get(least), point))
            code.set(most, code.intrinsic("umax", code.get(most), point))
            code.set(any_ready, code.binary("or", code.get(any_ready), code.resize(point, "i1")))
        code.set(all_go, code.invert(code.get(any_ready)))
        code.require(code.get(all_go), turn)
        with code.unless(code.compare("eq", code.get(least), code.get(most)), rarely=True):
            site = code.binary("sub", code.binary("lshr", code.get(most), 1), 1)
            code.call("i32", 0, HOST.name, site)
            code.require(literal("i1", 0), self.stop)
        code.branch(code.compare("eq", code.get(most), FINISHED), done, turn)
        code.start(done)
