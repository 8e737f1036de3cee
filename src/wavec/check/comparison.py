"""Judging B on one input: does it give anything that A could not?"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Final

from wavec.check.blur import EPSILON, is_loose
from wavec.check.cells import Cell, MemoryCell, differing_cells, refines, show, surplus_cells
from wavec.check.exploring import Trial
from wavec.check.monitor import is_stray_write
from wavec.check.pairing import Pairing
from wavec.check.sides import BlurredSide, Execution, Side, buffers_of, copy_case
from wavec.ir.nodes import PRECISE
from wavec.ir.types import F16, F32, F64
from wavec.run.dispatch import (
    DEFAULT_BUDGET,
    DIVERGENT_INDEX,
    OVER_BUDGET,
    UNDEFINED_OUTPUT,
    Dispatch,
    Finding,
)
from wavec.run.values import Lane, Undefined, number_of

_MOST_CELLS: Final = 4096
_MOST_SURPLUS: Final = 64
_SCHEDULES: Final = range(8)
_BLURS: Final = range(8)
_SPREAD_FACTOR: Final = 8  # a few disturbed runs see only part of the range
# What constants folded another way, or a wave's sum in another order, may change; in EPSILONs.
_SLACK: Final = {F16: 2, F32: 8, F64: 8}
_STEP_RATIO: Final = 50  # B has ended, if it ever will, after this many times A's steps
_MACHINE_STEP_RATIO: Final = 1000  # there, one 64-bit division is a long loop
_LEAST_STEPS: Final = 50_000


@dataclass
class Mismatch:
    """B's wrong cells; or else the `error` that it made and A did not."""

    trial: Trial
    other: Execution
    cells: list[Cell]
    error: Finding | None = None

    def values(self, cell: Cell) -> tuple[str, str]:
        a, b = cell.read(self.trial.execution), cell.read(self.other)
        undefined = f" (from {b.reason})" if isinstance(b, Undefined) else ""
        return show(cell.scalar, a), show(cell.scalar, b) + undefined


class Judge:
    """With `is_strict`, B may not even read out of bounds or branch on an undefined value unless
    A does. Other compilers do both where their targets make it harmless."""

    def __init__(self, a: Side, b: Side, pairing: Pairing, is_strict: bool = False) -> None:
        self.a, self.b, self.pairing = a, b, pairing
        self._is_strict = is_strict
        self._is_loose = any(map(is_loose, a.ops))
        self._is_precise = any(op.flags & PRECISE for op in a.ops)

    def excuse(self, trial: Trial) -> str:
        return trial.excuse(self.b.module.robust)

    def case_for_b(self, trial: Trial) -> Dispatch:
        case = self.pairing.to_b(trial.case)
        ratio = _STEP_RATIO if self.b.module.machine_code is None else _MACHINE_STEP_RATIO
        patience = max(trial.execution.steps * ratio, _LEAST_STEPS)
        case.budget = min(patience, max(DEFAULT_BUDGET, 4 * trial.execution.steps))
        return case

    def mismatch(self, trial: Trial) -> Mismatch | None:
        """For a trial that has no excuse."""
        other = self._run_b(trial, trial.case.schedule)
        if other.error is not None:
            is_real = self._always_ends(trial, other.error)
            return Mismatch(trial, other, [], other.error) if is_real else None
        own, cells = trial.execution, differing_cells(self.a.module, trial, other)
        suspects = (c for c in cells if not self._is_close(c, c.read(own), c.read(other)))
        wrong = list(islice(suspects, _MOST_CELLS))
        if wrong and trial.monitor.has_atomics:
            wrong = self._under_every_schedule(trial, wrong) or self._in_no_order(trial, other)
        for blurred in self._blurred_runs(trial) if wrong else ():
            wrong = [c for c in wrong if not _is_within(c, own, blurred, other)]
            if not wrong:
                break
        error = None if wrong else self._new_fault(trial, other)
        return Mismatch(trial, other, wrong, error) if wrong or error else None

    def _new_fault(self, trial: Trial, other: Execution) -> Finding | None:
        """Undefined behaviour that only B has, though it did no harm on the interpreter."""
        allowed = {UNDEFINED_OUTPUT, *(kind for _, kind in trial.monitor.findings)}
        for finding in other.findings:
            counts = self._is_strict or is_stray_write(finding) or finding.kind == DIVERGENT_INDEX
            if counts and not finding.is_defined and finding.kind not in allowed:
                runs = self._blurred_runs(trial)
                if not any(finding.kind == each.kind for run in runs for each in run.findings):
                    return finding
        return None

    def _run_b(self, trial: Trial, schedule: int) -> Execution:
        case = self.case_for_b(trial)
        case.schedule = schedule
        return self.pairing.to_a(self.b.run(case), buffers_of(trial.case))

    def _always_ends(self, trial: Trial, error: Finding) -> bool:
        """A loop may end only thanks to how its floats were rounded."""
        return error.kind != OVER_BUDGET or all(
            run.error is None for run in islice(self._blurred_runs(trial), 2)
        )

    def _is_close(self, cell: Cell, a: Lane, b: Lane) -> bool:
        if self._is_precise or not isinstance(a, float) or not isinstance(b, float):
            return False
        type = cell.scalar.type
        return math.isclose(a, b, rel_tol=_SLACK[type] * EPSILON[type], abs_tol=2.0**-126)

    def _under_every_schedule(self, trial: Trial, cells: list[Cell]) -> list[Cell]:
        """Those that do not depend on the order of atomics in A, and that B always gets wrong
        if any cell does depend on it."""
        own, order_matters = trial.execution, False
        for again in self._reordered_runs(trial):
            if again.error is None:
                cells = [c for c in cells if refines(c.scalar, c.read(own), c.read(again))]
                order_matters |= any(differing_cells(self.a.module, trial, again))
            if not cells:
                return []
        for schedule in _SCHEDULES if order_matters else ():
            again = self._run_b(trial, schedule)
            cells = [c for c in cells if not refines(c.scalar, c.read(own), c.read(again))]
        return cells

    def _in_no_order(self, trial: Trial, other: Execution) -> list[Cell]:
        """Where the order of atomics only moves A's values about, as in an append buffer: the
        cells in which B has a value that A lacks."""
        module, own = self.a.module, trial.execution
        if trial.monitor.races.races or any(buffer.undefined for buffer in own.buffers.values()):
            return []
        cells = list(islice(surplus_cells(module, trial, other), _MOST_SURPLUS))
        runs = chain(self._reordered_runs(trial), self._blurred_runs(trial))
        while cells and (again := next(runs, None)) is not None:
            unsteady = {cell.resource for cell in surplus_cells(module, trial, again)}
            cells = [c for c in cells if again.error is None and c.resource not in unsteady]
        values = {c.read(own) for c in differing_cells(module, trial, other)} if cells else set()
        return [c for c in cells if not any(self._is_close(c, a, c.read(other)) for a in values)]

    def _reordered_runs(self, trial: Trial) -> Iterator[Execution]:
        case = copy_case(trial.case)
        for case.schedule in _SCHEDULES:
            yield self.a.run(case)

    def _blurred_runs(self, trial: Trial) -> Iterator[Execution]:
        for seed in _BLURS if self._is_loose else ():
            side = BlurredSide(self.a, seed)
            execution = side.run(trial.case)
            self.a.effort += 2 * side.effort
            yield execution


def _is_within(cell: Cell, own: Execution, blurred: Execution, other: Execution) -> bool:
    """Whether rounding could explain what `other` has, seeing where it moved A's own value."""
    a, moved = cell.read(own), cell.read(blurred)
    if blurred.error is not None or isinstance(moved, Undefined):
        return True
    if refines(cell.scalar, a, moved):
        return False
    b = cell.read(other)
    if isinstance(b, Undefined) or (isinstance(cell, MemoryCell) and isinstance(a, int)):
        return isinstance(b, Undefined) or _is_near_in_bits(a, moved, b)
    spread = abs(number_of(a) - moved)
    return not math.isfinite(spread) or abs(number_of(a) - b) <= _SPREAD_FACTOR * spread


def _is_near_in_bits(a: Lane, moved: Lane, b: Lane) -> bool:
    """A word may pack several rounded values, of which another one moved in B."""
    first, second, third = (int(number_of(value)) for value in (a, moved, b))
    if abs(first - third) <= _SPREAD_FACTOR * abs(first - second):
        return True
    return (first ^ third).bit_count() <= _SPREAD_FACTOR and first >> 8 != 0
