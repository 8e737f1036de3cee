"""Choosing which inputs to try: fresh ones, and changes to those that reached something new."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import prod
from typing import Final

from wavec.check.inputs import Freedom, Generator
from wavec.check.monitor import SPLIT, Feature, Monitor, is_stray_write
from wavec.check.pools import STYLES
from wavec.check.races import Moment, RaceDetector
from wavec.check.sides import Execution, Side, copy_case
from wavec.ir import ops
from wavec.ir.nodes import Construct
from wavec.run import dispatch as kinds
from wavec.run.dispatch import ONE_GROUP, Dispatch, allowed_wave_sizes, default_wave_size
from wavec.support.diagnostics import CompileError, UsageError

DEFAULT_EFFORT: Final = 3_000_000  # in lane-steps, of the first side

_EVENT_COST: Final = 12
_FIRST_BUDGET: Final = 1_000_000  # in lane-steps, of one run
_LONG_BUDGET: Final = 16_000_000
_LONG_INPUT: Final = 2  # which may get it; an even one has the usual wave size
_USUAL_STEP_COST: Final = 40
_LEAST_INPUTS: Final = 4  # for which the effort may be overrun
_OVERTIME: Final = 3  # times the effort
_ENOUGH_INPUTS: Final = 96  # if they took every arm
_MOST_INPUTS: Final = 400
_MOST_GROWTHS: Final = 6
_WAVE_SIZE_ORDER: Final = (64, 4, 16, 8, 128, 32)

# Why an input says nothing about the second side, as the end of "on N inputs, A ...".
_EXCUSES: Final = {
    kinds.OVER_BUDGET: "did not finish",
    kinds.DIVERGENT_BARRIER: "has a barrier that not all threads reach",
    kinds.REACHED_UNREACHABLE: "reaches unreachable code",
    kinds.UNDEFINED_BRANCH: "branches on an undefined value",
    kinds.UNDEFINED_ADDRESS: "indexes with an undefined value",
    kinds.MISALIGNED: "makes a misaligned access",
    kinds.DIVERGENT_INDEX: "has a divergent resource index",
    kinds.OUT_OF_BOUNDS: "goes out of bounds",
}
RACES: Final = "has a data race"
DOES_NOT_FINISH: Final = _EXCUSES[kinds.OVER_BUDGET]


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    wave_size: int | None = None
    pipeline: Dispatch | None = None  # for the first side; it is then the only data
    effort: int = DEFAULT_EFFORT
    on_progress: Callable[[float], object] = lambda fraction: None


@dataclass
class Trial:
    """A run of the first side on one input."""

    case: Dispatch
    execution: Execution
    monitor: Monitor

    def excuse(self, other_is_robust: bool = True) -> str:
        """Why the run pins nothing down, or "". A bad read only gives an undefined value."""
        if self.execution.error is not None:
            return _EXCUSES[self.execution.error.kind]
        if not self.monitor.races.is_tamed():
            return RACES
        for finding in self.monitor.findings.values():
            if finding.kind == kinds.OUT_OF_BOUNDS:
                is_robust = finding.is_defined and other_is_robust
                is_zero_in_a = finding.is_defined and not finding.op.info.flags & ops.WRITES
                if is_robust or not (is_zero_in_a or is_stray_write(finding)):
                    continue
            if finding.kind in _EXCUSES:
                return _EXCUSES[finding.kind]
        return ""


@dataclass
class Coverage:
    inputs: int = 0  # that counted
    discarded: Counter[str] = field(default_factory=Counter)
    wave_sizes: set[int] = field(default_factory=set)
    features: set[Feature] = field(default_factory=set)
    left_a_resource: bool = False  # on an input that was discarded
    arms: list[Feature] = field(default_factory=list)  # all that there are

    def missed_arms(self) -> list[Feature]:
        return [arm for arm in self.arms if arm not in self.features]

    def splits(self) -> int:
        return sum(what == SPLIT for _, what in self.features)

    def excuses(self, subject: str) -> str:
        return "; ".join(
            f"{subject} {reason} on {count}" for reason, count in self.discarded.most_common()
        )


def shared_wave_sizes(sides: list[Side], wanted: int | None) -> list[int]:
    """The sizes that all sides allow, the usual one first. There may be none."""
    allowed = [s for s in _WAVE_SIZE_ORDER if all(s in allowed_wave_sizes(x.module) for x in sides)]
    if wanted is not None and allowed and wanted not in allowed:
        sizes = ", ".join(map(str, sorted(allowed)))
        raise UsageError(f"the shader allows the wave sizes {sizes}, and not {wanted}")
    if wanted is not None and allowed:
        return [wanted]
    usual = default_wave_size(sides[0].module)
    return sorted(allowed, key=lambda size: size != usual)


class Explorer:
    """`sides` are all that will run the inputs. The first is the one whose coverage counts.

    With `is_judging`, a read that races is made undefined, so that nothing is held to its value.
    """

    def __init__(
        self, sides: list[Side], freedom: Freedom, settings: Settings, is_judging: bool = False
    ) -> None:
        self.side = sides[0]
        if not self.side.is_observable:
            message = "is machine code, which can be checked only as B, against its source"
            raise UsageError(f"{self.side.name} {message}")
        self._observable = [side for side in sides if side.is_observable]
        self._is_judging = is_judging
        self.freedom = freedom
        self.settings = settings
        self.coverage = Coverage()
        self.coverage.arms = [
            (op, arm)
            for op in self.side.ops
            if isinstance(op, Construct) and op.info in (ops.IF, ops.SWITCH)
            for arm in range(len(op.regions))
        ]
        self._generator = Generator(self.side, sides, freedom, settings.seed)
        self._corpus: list[Trial] = []
        self._progress = 0.0
        self._pace = 0.0  # the progress that each group makes

    def trials(self) -> Iterator[Trial]:
        """Each trial is to be given to `count` before the next is asked for."""
        if self.settings.pipeline is not None:
            yield from self._given_trials(self.settings.pipeline)
            return
        most = _MOST_INPUTS if self._generator.has_data() else 2 * len(self.freedom.wave_sizes)
        for number in range(most):
            if self._is_done(number):
                return
            self._progress = max(self.side.effort / self.settings.effort, number / most)
            case = self._next_case(number)
            case.budget = self._budget(number) // self._step_cost(case)
            try:
                for side in self._observable:
                    side.program(case.spec_constants)
            except CompileError:  # specialized to a size that cannot be
                case.spec_constants = {}
            yield self._sized_trial(case)

    def trial(self, case: Dispatch) -> Trial:
        trial = self._trial(case, set())
        races = trial.monitor.races
        if self._is_judging and races.doubtful and trial.execution.error is None:
            return self._trial(case, races.doubtful)
        return trial

    def _trial(self, case: Dispatch, poisoned: set[Moment]) -> Trial:
        may_alias = self.freedom.aliasing or self.settings.pipeline is not None
        races = RaceDetector(poisoned, self.side.narrowest_access)
        monitor = Monitor(may_alias, races, self._report_progress)
        execution = self.side.run(case, monitor)
        self.side.effort += monitor.events * _EVENT_COST
        self.side.effort += sum(buffer.size for buffer in execution.buffers.values()) // 4
        return Trial(case, execution, monitor)

    def at_size(self, case: Dispatch, wave_size: int) -> Trial:
        case = copy_case(case)
        case.wave_size = wave_size
        return self.trial(case)

    def count(self, trial: Trial, excuse: str) -> bool:
        """Record a trial, which has an excuse if it told nothing. Says if it covered more."""
        coverage = self.coverage
        is_spread = self.settings.pipeline is None and trial.case.groups != ONE_GROUP
        if is_spread and excuse in (RACES, DOES_NOT_FINISH):
            self.freedom.group_axes = []  # the shader is meant to run as one group
            return False
        if excuse:
            coverage.discarded[excuse] += 1
            coverage.left_a_resource |= bool(trial.monitor.needs)
            return False
        coverage.inputs += 1
        coverage.wave_sizes.add(trial.case.wave_size)
        is_new = not self._corpus or not trial.monitor.features <= coverage.features
        if is_new:
            coverage.features |= trial.monitor.features
            self._corpus.append(trial)
        return is_new

    def _report_progress(self) -> None:
        self.settings.on_progress(self._progress)
        self._progress += self._pace

    def _given_trials(self, given: Dispatch) -> Iterator[Trial]:
        sizes, groups = self.freedom.wave_sizes, max(prod(given.groups), 1)
        for number, size in enumerate(sizes):
            if number and self.side.effort > _OVERTIME * self.settings.effort:
                return
            self._progress, self._pace = number / len(sizes), 1 / (len(sizes) * groups)
            yield self.at_size(given, size)

    def _budget(self, number: int) -> int:
        """If the first inputs all run out of steps, perhaps the shader is just long."""
        if number == self.coverage.discarded[DOES_NOT_FINISH] == _LONG_INPUT:
            return _LONG_BUDGET
        costs = [trial.execution.steps * self._step_cost(trial.case) for trial in self._corpus]
        return max(_FIRST_BUDGET, 4 * min(costs, default=0))

    def _step_cost(self, case: Dispatch) -> int:
        """Narrow waves get no more steps than usual ones, since watching a step costs too."""
        return max(self.side.step_cost(case), _USUAL_STEP_COST)

    def _is_done(self, tried: int) -> bool:
        coverage, spent = self.coverage, self.side.effort / self.settings.effort
        if coverage.inputs < _LEAST_INPUTS:
            return spent > _OVERTIME and tried >= (2 if coverage.inputs else _LEAST_INPUTS)
        return spent >= 1 or (coverage.inputs >= _ENOUGH_INPUTS and not coverage.missed_arms())

    def _next_case(self, number: int) -> Dispatch:
        random = self._generator.random
        if number < len(STYLES) or not self._corpus or random.random() < 0.5:
            return self._generator.fresh(number)
        parent = random.choice(self._corpus[-3:] if random.random() < 0.5 else self._corpus)
        touched = {
            slot: sorted(parent.monitor.touched[buffer])
            for slot, buffer in parent.execution.buffers.items()
            if buffer in parent.monitor.touched
        }
        return self._generator.mutated(parent.case, touched)

    def _sized_trial(self, case: Dispatch) -> Trial:
        trial = self.trial(case)
        for _ in range(_MOST_GROWTHS):
            if not trial.monitor.needs or trial.excuse() == DOES_NOT_FINISH:
                break
            grown = self._generator.grown(trial.case, trial.monitor.needs)
            if grown is None:
                break
            trial = self.trial(grown)
        return trial
