"""Watching a run of the first side: what it covered, what it needed and what it did wrong."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.check.fields import is_texture
from wavec.check.inputs import MOST_GENERATED_BYTES
from wavec.check.races import RaceDetector
from wavec.check.sides import Slot
from wavec.ir import ops
from wavec.ir.nodes import Op
from wavec.run.dispatch import OUT_OF_BOUNDS, Finding
from wavec.run.interpreter.state import Wave
from wavec.run.observer import Access, Observer
from wavec.run.resources import Buffer
from wavec.run.values import Lane

# A feature is an op with the number of an arm that lanes took, or with one of these.
SPLIT: Final = -1  # lanes took different arms, or left a loop at different times
ITERATED: Final = -2
_COUNTED_ITERATIONS: Final = (1, 2, 4, 16)

Feature = tuple[Op, int]

# Finding.size_needed from here on comes from a negative index, or one as absurd.
_ABSURD_SIZE: Final = 1 << 31


class Monitor(Observer):
    def __init__(self, may_alias: bool, races: RaceDetector, on_group: Callable[[], None]) -> None:
        self.features: set[Feature] = set()
        self.findings: dict[tuple[Op, str], Finding] = {}
        self.needs: dict[Slot, int] = {}  # sizes; 0 for a missing resource or a larger texture
        self.touched: dict[Buffer, set[int]] = {}
        self.races = races
        self.ballot_words: dict[Op, int] = {}  # how many of its words a ballot needed
        self.has_atomics = False
        self.events = 0
        self._may_alias = may_alias
        self._on_group = on_group
        self._entered: dict[tuple[Wave, Op], int] = {}

    def group(self, waves: list[Wave]) -> None:
        self.races.start_group()
        self._on_group()

    def wave_operation(
        self,
        wave: Wave,
        op: Op,
        lanes: list[int],
        operands: list[list[Lane]],
        results: list[list[Lane]],
    ) -> None:
        if op.info is ops.COUNTER_ADD:
            self.has_atomics = True
        elif op.info is ops.WAVE_BALLOT:
            words = max((i + 1 for i, word in enumerate(results) if word[lanes[0]]), default=0)
            self.ballot_words[op] = max(words, self.ballot_words.get(op, 0))

    def access(self, wave: Wave, access: Access) -> None:
        self.events += 1
        if access.buffer is not None:
            self.touched.setdefault(access.buffer, set()).add(access.offset)
        if self._may_alias or access.variable.is_writable():
            self.has_atomics |= access.read is not None and access.written is not None
            self.races.access(wave, access)

    def branch(self, wave: Wave, op: Op, arms: list[list[int]]) -> None:
        taken = [(op, arm) for arm, lanes in enumerate(arms) if lanes]
        self.features.update(taken)
        if len(taken) > 1:
            self.features.add((op, SPLIT))

    def iteration(self, wave: Wave, loop: Op, number: int, lanes: list[int]) -> None:
        if number == 0:
            self._entered[wave, loop] = len(lanes)
        elif len(lanes) < self._entered[wave, loop]:
            self.features.add((loop, SPLIT))
        if number in _COUNTED_ITERATIONS:
            self.features.add((loop, ITERATED - number))

    def fence(self, wave: Wave, op: Op, lanes: list[int]) -> None:
        self.races.fence(wave, op, lanes)

    def barrier(self, waves: list[Wave], op: Op) -> None:
        self.races.barrier(op)

    def finding(self, wave: Wave, lane: int, finding: Finding) -> None:
        self.events += 1
        key = (finding.op, finding.kind)
        if key not in self.findings or is_absurd(finding) > is_absurd(self.findings[key]):
            self.findings[key] = finding
        variable = finding.variable
        if variable is not None and variable.is_resource() and finding.kind == OUT_OF_BOUNDS:
            slot = (variable, finding.descriptor)
            if finding.size_needed <= MOST_GENERATED_BYTES and not finding.is_past_declared_end:
                self.needs[slot] = max(finding.size_needed, self.needs.get(slot, 0))


def is_stray_write(finding: Finding) -> bool:
    """Every API drops a write outside a texture, and some drop one outside a buffer."""
    is_write = finding.kind == OUT_OF_BOUNDS and bool(finding.op.info.flags & ops.WRITES)
    return is_write and not is_texture(finding.variable)


def is_absurd(finding: Finding) -> bool:
    """Whether no buffer could be large enough for the access."""
    return finding.size_needed >= _ABSURD_SIZE
