"""Finding data races in one run, from the order that barriers give to accesses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from wavec.ir import ops
from wavec.ir.module import GROUP, ORDERED, Variable
from wavec.ir.nodes import Op
from wavec.run.interpreter.state import Wave
from wavec.run.observer import Access
from wavec.run.resources import Buffer
from wavec.run.values import Lane, Undefined, number_of

_BUFFER_MEMORY: Final = ops.DEVICE_MEMORY | ops.DEVICE_MEMORY_IN_GROUP

_Thread = tuple[Wave, int]
# An offset in a variable, between two barriers.
Moment = tuple[Variable, int, int]


@dataclass(slots=True)
class Touch:
    """An access, with who made it and when."""

    access: Access
    wave: Wave
    group: int
    time: int
    phase: int  # counts groups and barriers

    @property
    def thread(self) -> _Thread:
        return self.wave, self.access.lane

    @property
    def moment(self) -> Moment:
        return self.access.variable, self.access.offset, self.phase

    @property
    def is_atomic(self) -> bool:
        return self.access.read is not None and self.access.written is not None


@dataclass(frozen=True)
class Race:
    first: Touch
    second: Touch


class _Cell:
    """The accesses that a later one could race with."""

    __slots__ = ("is_contested", "reads", "writers", "writes")

    def __init__(self) -> None:
        self.writes: list[Touch] = []  # of the present value, by the last two threads
        self.writers: set[_Thread] = set()
        self.reads: list[Touch] = []  # by the last two threads
        self.is_contested = False  # it holds whichever racing store came last


class RaceDetector:
    """Threads that store one value to one cell do not race, and nor do atomics among themselves.

    Stores that race only spoil their cell. `doubtful` has the cells at which a read raced, or saw
    such a cell. Give those to the detector of a second run as `poisoned`, and reads of them are
    undefined there. A read that races only with atomics merely depends on their order.

    A cell has `grain` bytes, which no access is narrower than.
    """

    def __init__(self, poisoned: set[Moment], grain: int) -> None:
        self.races: dict[tuple[Op, Op], Race] = {}
        self.doubtful: set[Moment] = set()
        self.is_hopeless = False  # an atomic raced with a store, which poison cannot express
        self._poisoned = poisoned
        self._grain = grain
        self._phase = 0
        self._cells: dict[tuple[object, int], _Cell] = {}
        self._time = 0
        self._group = 0
        self._fenced_memory = 0  # since the last barrier
        self._buffers_ordered = self._group_memory_ordered = 0  # by a barrier, at these times
        self._wave_barriers: dict[Wave, int] = {}
        self._fences: dict[_Thread, int] = {}
        self._atomics: dict[_Thread, int] = {}

    def start_group(self) -> None:
        self._group += 1
        self._phase += 1
        self._fenced_memory = 0

    def barrier(self, op: Op) -> None:
        memory, self._fenced_memory = op.imm | self._fenced_memory, 0
        self._time += 1
        self._phase += 1
        if memory & _BUFFER_MEMORY:
            self._buffers_ordered = self._time
        if memory & ops.GROUP_MEMORY:
            self._group_memory_ordered = self._time

    def fence(self, wave: Wave, op: Op, lanes: list[int]) -> None:
        self._time += 1
        self._fenced_memory |= op.imm
        self._fences.update({(wave, lane): self._time for lane in lanes})
        if op.info is ops.WAVE_BARRIER:
            self._wave_barriers[wave] = self._time

    def access(self, wave: Wave, access: Access) -> None:
        self._time += 1
        touch = Touch(access, wave, self._group, self._time, self._phase)
        read = access.read if self._poisoned and access.written is None else None
        if read is not None and touch.moment in self._poisoned:
            access.read = Undefined("a read that races", access.op, number_of(read))
        if touch.is_atomic:
            self._atomics[touch.thread] = self._time
        memory = access.buffer or (access.variable, self._group)
        for offset in range(access.offset, access.offset + access.size, self._grain):
            cell = self._cells.get((memory, offset))
            if cell is None:
                cell = self._cells[memory, offset] = _Cell()
            if access.written is None:
                self._read(cell, touch)
            else:
                self._write(cell, touch)

    def is_tamed(self) -> bool:
        """Whether no race reached a defined value, and poison has left some value defined."""
        if self.is_hopeless or not self.doubtful <= self._poisoned:
            return False
        return not self._poisoned or any(
            isinstance(memory, Buffer) and not cell.is_contested and offset not in memory.undefined
            for (memory, offset), cell in self._cells.items()
            if cell.writes
        )

    def last_write(self, buffer: Buffer, offset: int) -> Touch | None:
        """The last store to the scalar that holds a byte."""
        for start in (offset, offset & ~1, offset & ~3):
            cell = self._cells.get((buffer, start))
            if cell is not None and cell.writes:
                last = cell.writes[-1]
                if offset < last.access.offset + last.access.size:
                    return last
        return None

    def is_contested(self, buffer: Buffer, start: int, end: int) -> bool:
        cells = (self._cells.get((buffer, offset)) for offset in range(start, end, self._grain))
        return any(cell is not None and cell.is_contested for cell in cells)

    def _read(self, cell: _Cell, touch: Touch) -> None:
        if cell.is_contested:
            self.doubtful.add(touch.moment)
        if cell.writes and (touch.thread not in cell.writers or cell.writes[-1].is_atomic):
            for write in cell.writes:
                if self._races(write, touch) and not write.is_atomic:
                    self.doubtful.add(touch.moment)
        _remember(cell.reads, touch)

    def _write(self, cell: _Cell, touch: Touch) -> None:
        value, is_atomic = touch.access.written, touch.is_atomic
        self.is_hopeless |= cell.is_contested and is_atomic
        for read in cell.reads:
            if not _same(read.access.read, value) and self._races(read, touch) and not is_atomic:
                self.doubtful.add(read.moment)
        is_repeat = bool(cell.writes) and _same(cell.writes[-1].access.written, value)
        races = False
        for write in [] if is_repeat else cell.writes:
            if not (is_atomic and write.is_atomic):
                races |= self._races(write, touch)
        self.is_hopeless |= races and is_atomic
        is_settled = not cell.writes or cell.writes[-1].time < self._last_barrier(touch)
        cell.is_contested = races or (cell.is_contested and not is_settled)
        if is_settled or not (is_repeat or is_atomic):
            cell.writes, cell.writers = [], set()
        cell.writers.add(touch.thread)
        _remember(cell.writes, touch)

    def _last_barrier(self, touch: Touch) -> int:
        is_shared = touch.access.variable.space == GROUP
        return self._group_memory_ordered if is_shared else self._buffers_ordered

    def _races(self, first: Touch, second: Touch) -> bool:
        if first.thread == second.thread or second.access.variable.traits & ORDERED:
            return False
        if first.group == second.group:
            if first.time < self._last_barrier(second):
                return False
            if first.wave is second.wave and first.time < self._wave_barriers.get(first.wave, 0):
                return False
        # A fence and then an atomic publish a thread's accesses to those that use atomics later.
        if first.time < self._fences.get(first.thread, 0) < self._atomics.get(second.thread, 0):
            return False
        self.races.setdefault((first.access.op, second.access.op), Race(first, second))
        return True


def _remember(touches: list[Touch], touch: Touch) -> None:
    """Keep the latest accesses of two threads, so that one is always another thread's."""
    if touches and touches[-1].thread == touch.thread:
        touches[-1] = touch
    else:
        touches[:] = [*touches[-1:], touch]


def _same(a: Lane | None, b: Lane | None) -> bool:
    return a == b or (a != a and b != b) or (isinstance(a, Undefined) and isinstance(b, Undefined))
