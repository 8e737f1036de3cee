"""The state of a run and of each wave in it."""

from __future__ import annotations

from random import Random
from typing import Final

from wavec.ir.module import COMPUTE, Variable
from wavec.ir.nodes import Op
from wavec.run.dispatch import BACKWARD, FORWARD, ONE_GROUP, Dispatch, Finding, Outcome
from wavec.run.interpreter.program import Program, Step
from wavec.run.observer import Observer
from wavec.run.resources import Buffer
from wavec.run.values import Lane, Undefined, integer_of

_BLANK: Final[list[Lane]] = [0]


class Run:
    """What the waves of one dispatch share."""

    def __init__(self, program: Program, dispatch: Dispatch, observer: Observer | None) -> None:
        self.program = program
        self.dispatch = dispatch
        self.observer = observer
        self.outcome = Outcome()
        self.reported: set[tuple[Op, str, bool]] = set()
        self.shuffler = Random(dispatch.schedule) if dispatch.schedule > BACKWARD else None

    def in_order(self, items: list[int]) -> list[int]:
        """`items` in the order that the schedule takes them."""
        if self.dispatch.schedule == FORWARD:
            return items
        if self.shuffler is None:
            return items[::-1]
        return self.shuffler.sample(items, len(items))


class Frame:
    """A construct that a wave is inside, with the lanes that wait at its joins."""

    def __init__(self, step: Step, steps: list[Step], position: int) -> None:
        self.step = step
        self.steps = steps  # where to go on afterwards
        self.position = position
        self.arms: list[list[int]] = []  # the lanes of each region
        self.pending: list[int] = []  # the regions still to run, the next one last
        self.exited: list[int] = []
        self.results: list[list[Lane]] = []
        self.continued: list[int] = []
        self.next_params: list[list[Lane]] = []
        self.iteration = 0


class Wave:
    """`threads` gives each lane's index in its group, or its vertex or pixel in the draw.

    A partial wave has fewer of them than the wave size.
    """

    def __init__(
        self, run: Run, group: tuple[int, int, int], index: int, threads: list[int]
    ) -> None:
        self.run = run
        self.group = group
        self.index = index  # in the group or the draw
        self.threads = threads
        self.width = len(threads)
        self.registers = list(run.program.registers)
        self.cells: dict[Variable, list[Lane]] = {}  # a lane's own are one lane after another
        self.raw: dict[Variable, list[Buffer]] = {}  # by lane

        self.active = list(range(self.width))  # ascending; replaced, never changed
        self.helpers: set[int] = set()  # with the lanes that were terminated
        self.steps = [run.program.entry]
        self.position = 0
        self.frames: list[Frame] = []
        self.frames_by_label: dict[int, Frame] = {}
        self.waits_at: Op | None = None
        self.finished = False

    def new_register(self) -> list[Lane]:
        return _BLANK * self.width

    def define(self, step: Step) -> list[list[Lane]]:
        """Fresh registers for the results of a step."""
        results = []
        for slot in step.results:
            register = self.registers[slot] = self.new_register()
            results.append(register)
        return results

    def operands(self, step: Step) -> list[list[Lane]]:
        return [self.registers[slot] for slot in step.args]

    def real_lanes(self) -> list[int]:
        """The active lanes that are not helpers."""
        if not self.helpers:
            return self.active
        return [lane for lane in self.active if lane not in self.helpers]

    def local_id(self, lane: int) -> list[int]:
        size, thread = self.run.program.group_size, self.threads[lane]
        return [thread % size[0], thread // size[0] % size[1], thread // (size[0] * size[1])]

    def describe(self, lane: int) -> str:
        """A lane's thread, for a person."""
        stage = self.run.program.module.stage
        if stage != COMPUTE:
            return f"{stage} {self.threads[lane]}"
        group = "" if self.run.dispatch.groups == ONE_GROUP else f" of group {self.group}"
        return f"thread {self.threads[lane]}{group}"

    def report(self, lane: int, finding: Finding) -> None:
        """Record a finding, whose message follows the thread's name. Helpers have none."""
        if lane in self.helpers:
            return
        run = self.run
        finding.message = f"{self.describe(lane)} {finding.message}"
        key = (finding.op, finding.kind, finding.is_defined)
        if key not in run.reported:
            run.reported.add(key)
            run.outcome.findings.append(finding)
        if run.observer is not None:
            run.observer.finding(self, lane, finding)

    def rely_on(self, value: Lane, lane: int, op: Op, kind: str, use: str) -> int:
        """An integer that must be defined, or else its guess and a finding."""
        if isinstance(value, int):
            return value
        if isinstance(value, Undefined):
            finding = Finding(kind, op, f"{use} an undefined value")
            finding.cause = value
            self.report(lane, finding)
        return integer_of(value)
