"""A shader's own runs on a few chosen inputs, against which many compiled forms can be judged."""

from __future__ import annotations

from collections.abc import Iterator

from wavec.check.comparison import Judge, Mismatch
from wavec.check.exploring import RACES, Explorer, Settings, Trial
from wavec.check.inputs import Freedom
from wavec.check.pairing import Pairing
from wavec.check.parting import Parting, find_parting
from wavec.check.sides import Side, settings_of
from wavec.check.tracing import Trace
from wavec.ir.module import Module
from wavec.run.dispatch import Dispatch, allowed_wave_sizes


class Reference:
    """Each case is run once for each wave size that is asked of it."""

    def __init__(self, side: Side, cases: list[Dispatch]) -> None:
        self.side = side
        self.cases = cases
        self._explorer = Explorer([side], Freedom([]), Settings(), is_judging=True)
        self._trials: dict[tuple[Dispatch, int], Trial] = {}

    def trials(self, other: Module | None = None) -> Iterator[Trial]:
        """At each case's wave size, or else at one that `other` allows."""
        allowed = allowed_wave_sizes(other or self.side.module)
        for case in self.cases:
            key = case, case.wave_size if case.wave_size in allowed else allowed[0]
            if key not in self._trials:
                self._trials[key] = self._explorer.at_size(*key)
            yield self._trials[key]

    def flaws(self) -> set[str]:
        """The kinds of undefined behaviour that the runs have."""
        flaws = set()
        for trial in self.trials():
            flaws |= {kind for _, kind in trial.monitor.findings}
            flaws |= {trial.execution.error.kind} if trial.execution.error else set()
            flaws |= {RACES} if trial.monitor.races.races else set()
        return flaws

    def mismatch(self, other: Side, is_strict: bool = False) -> Mismatch | None:
        """Raises Unpairable."""
        judge = self._judge(other, is_strict)
        for trial in self.trials(other.module):
            if not judge.excuse(trial) and (found := judge.mismatch(trial)) is not None:
                return found
        return None

    def parting(self, other: Side, mismatch: Mismatch) -> Parting | None:
        judge, case = self._judge(other, False), mismatch.trial.case
        traces = Trace(self.side, case), Trace(other, judge.case_for_b(mismatch.trial))
        return find_parting(*traces, judge.pairing, case)

    def _judge(self, other: Side, is_strict: bool) -> Judge:
        return Judge(self.side, other, Pairing(self.side.module, other.module, []), is_strict)


def usable_cases(side: Side, wave_sizes: list[int], seed: int) -> Iterator[Dispatch]:
    """Generated inputs on which the shader is well defined."""
    explorer = Explorer([side], Freedom(wave_sizes), Settings(seed), is_judging=True)
    for trial in explorer.trials():
        explorer.count(trial, excuse := trial.excuse(side.module.robust))
        if not excuse:
            yield trial.case


def carried_over(case: Dispatch, module: Module) -> Dispatch:
    """The same data for another version of the shader, by the names of its variables."""
    new = settings_of(case)
    named = {(variable.name, variable.space): variable for variable in module.variables}
    for old, resources in case.resources.items():
        if (variable := named.get((old.name, old.space))) is not None:
            new.resources[variable] = resources
    for old, rows in case.inputs.items():
        if (variable := named.get((old.name, old.space))) is not None:
            new.inputs[variable] = rows
    return new
