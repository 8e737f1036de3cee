"""Recording what the lanes of a run did together, to explain a difference."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final

from wavec.check.sides import Side
from wavec.ir import ops
from wavec.ir.module import Variable
from wavec.ir.nodes import Op
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.state import Wave
from wavec.run.observer import Access, Observer
from wavec.run.values import Lane

_MOST_RECORDS: Final = 200_000

WaveId = tuple[tuple[int, int, int], int]  # its group, and its index there


@dataclass
class Event:
    """One wave's execution of a wave operation, a memory access, a barrier or an iteration."""

    op: Op
    wave: WaveId
    lanes: list[int]
    iteration: int = -1  # if the op is a loop
    operands: list[list[Lane]] = field(default_factory=list)  # by lane, for a wave operation
    results: list[list[Lane]] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)

    @property
    def is_wave_operation(self) -> bool:
        return bool(self.op.info.flags & ops.CONVERGENT and self.results)

    @property
    def variable(self) -> Variable | None:
        return self.accesses[0].variable if self.accesses else None


class Trace(Observer):
    """The events of a run, in order. `is_whole` is false if some were not seen or kept."""

    def __init__(self, side: Side, case: Dispatch) -> None:
        self.side = side
        self.events: list[Event] = []
        self.widths: dict[WaveId, int] = {}
        self._records = 0
        self._open: tuple[Wave, list[int], Op] | None = None  # the access that lanes are making
        side.run(case, self)

    @property
    def is_whole(self) -> bool:
        return self.side.is_observable and self._records <= _MOST_RECORDS

    def wave_operation(
        self,
        wave: Wave,
        op: Op,
        lanes: list[int],
        operands: list[list[Lane]],
        results: list[list[Lane]],
    ) -> None:
        self._add(wave, Event(op, (wave.group, wave.index), lanes, -1, operands, results))

    def access(self, wave: Wave, access: Access) -> None:
        if self._open != (wave, wave.active, access.op):
            self._add(wave, Event(access.op, (wave.group, wave.index), wave.real_lanes()))
            self._open = (wave, wave.active, access.op)
        self._records += 1
        if self.is_whole:
            self.events[-1].accesses.append(access)

    def iteration(self, wave: Wave, loop: Op, number: int, lanes: list[int]) -> None:
        self._add(wave, Event(loop, (wave.group, wave.index), lanes, number))

    def barrier(self, waves: list[Wave], op: Op) -> None:
        for wave in waves:
            self._add(wave, Event(op, (wave.group, wave.index), wave.active))

    def _add(self, wave: Wave, event: Event) -> None:
        self._open = None
        self._records += 1
        if self.is_whole:
            self.widths[event.wave] = wave.width
            self.events.append(event)
