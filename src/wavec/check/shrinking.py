"""Making a failing input as plain as it can be: short buffers, zeros, and small numbers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from wavec.check.cells import layout_in
from wavec.check.comparison import Judge, Mismatch
from wavec.check.exploring import Explorer, Trial
from wavec.check.sides import Side, Slot, buffers_of, copy_case, with_data
from wavec.ir.layout import scalar_types
from wavec.ir.module import COMPUTE, PIXEL, STORAGE, Variable
from wavec.run.dispatch import FORWARD, ONE_GROUP, QUAD, Dispatch
from wavec.run.values import zero

_EFFORT: Final = 2_500_000
_MOST_ATTEMPTS: Final = 300
_MOST_LOWERED: Final = 8  # values are made smaller only once this few are left


def shrink_mismatch(found: Mismatch, explorer: Explorer, judge: Judge) -> Mismatch:
    best = found

    def fails(trial: Trial) -> bool:
        nonlocal best
        mismatch = None if judge.excuse(trial) else judge.mismatch(trial)
        best = mismatch or best
        return mismatch is not None

    shrink(found.trial, explorer, [judge.a, judge.b], fails)
    return best


def shrink(
    trial: Trial,
    explorer: Explorer,
    sides: list[Side],
    fails: Callable[[Trial], bool],
    effort: int = _EFFORT,
) -> Trial:
    """The last trial of which `fails` was true. `effort` bounds the work of `sides` together."""
    shrinker = _Shrinker(trial, explorer, sides, fails, effort)
    shrinker.run()
    return shrinker.best


class _Shrinker:
    def __init__(
        self,
        trial: Trial,
        explorer: Explorer,
        sides: list[Side],
        fails: Callable[[Trial], bool],
        effort: int,
    ) -> None:
        self.best = trial
        self._explorer = explorer
        self._sides = sides
        self._fails = fails
        self._limit = self._spent() + effort
        self._attempts = 0

    def run(self) -> None:
        self._simplify_settings()
        buffers = buffers_of(self.best.case)
        slots = sorted(buffers, key=lambda slot: buffers[slot].size)
        self._trim(slots)
        # Whole resources go first, in case the effort runs out.
        for slot in slots:
            self._keep_only_touched(slot)
        for variable in list(self.best.case.inputs):
            self._zero_rows(variable, 0, self.best.case.invocations)
        for slot in slots:
            self._zero_bytes(slot, 0, self._data(slot).size)
        for slot in slots:
            self._lower(slot)
        self._trim(slots)

    def _spent(self) -> int:
        return sum(side.effort for side in self._sides)

    def _is_exhausted(self) -> bool:
        return self._attempts >= _MOST_ATTEMPTS or self._spent() > self._limit

    def _attempt(self, case: Dispatch) -> bool:
        """An input that runs off a resource is no simpler, even where that is defined."""
        if self._is_exhausted():
            return False
        self._attempts += 1
        trial = self._explorer.trial(case)
        if trial.monitor.needs.keys() <= self.best.monitor.needs.keys() and self._fails(trial):
            self.best = trial
            return True
        return False

    def _data(self, slot: Slot) -> np.ndarray[tuple[int], np.dtype[np.uint8]]:
        return np.array(buffers_of(self.best.case)[slot].data, np.uint8)

    def _attempt_data(self, slot: Slot, data: bytes) -> bool:
        buffer = buffers_of(self.best.case)[slot]
        if buffer.data == data:
            return True
        return self._attempt(copy_case(self.best.case, {buffer: with_data(buffer, data)}))

    def _simplify_settings(self) -> None:
        case = self.best.case
        if case.schedule != FORWARD or case.helpers or case.spec_constants:
            case = copy_case(case)
            case.schedule, case.helpers, case.spec_constants = FORWARD, set(), {}
            self._attempt(case)
        if self._explorer.settings.pipeline is None and self.best.case.groups != ONE_GROUP:
            case = copy_case(self.best.case)
            case.groups = ONE_GROUP
            self._attempt(case)
        usual = self._explorer.freedom.wave_sizes[0]
        if self.best.case.wave_size != usual:
            case = copy_case(self.best.case)
            case.wave_size = usual
            self._attempt(case)
        stage = self._explorer.side.module.stage
        count = QUAD if stage == PIXEL else 1
        while stage != COMPUTE and count < self.best.case.invocations:
            case = copy_case(self.best.case)
            case.invocations, case.helpers = count, {i for i in case.helpers if i < count}
            case.inputs = {variable: rows[:count] for variable, rows in case.inputs.items()}
            self._attempt(case)
            count *= 2

    def _touched(self, slot: Slot) -> set[int]:
        return self.best.monitor.touched.get(self.best.execution.buffers[slot], set())

    def _trim(self, slots: list[Slot]) -> None:
        for slot in slots:
            layout = layout_in(self.best.case, slot)
            if slot[0].space == STORAGE and layout.stride:
                end = max(self._touched(slot), default=0) + (8 if layout.is_raw else 1)
                size = layout.size_for(max(layout.elements_in(end), 1))
                self._attempt_data(slot, self._data(slot)[:size].tobytes())

    def _keep_only_touched(self, slot: Slot) -> None:
        data, touched = self._data(slot), self._touched(slot)
        if not self._attempt_data(slot, bytes(data.size)) and touched:
            kept, layout = np.zeros_like(data), layout_in(self.best.case, slot)
            for field in filter(None, map(layout.field_at, touched)):
                kept[field.offset : field.end] = data[field.offset : field.end]
            self._attempt_data(slot, kept.tobytes())

    def _zero_bytes(self, slot: Slot, start: int, end: int) -> None:
        """The end goes first, so that what is left belongs to the lowest lanes."""
        middle = start + (end - start) // 8 * 4
        for low, high in ((middle, end), (start, middle)) if middle > start else ():
            if self._is_exhausted():
                return
            data = self._data(slot)
            data[low:high] = 0
            if not self._attempt_data(slot, data.tobytes()):
                self._zero_bytes(slot, low, high)

    def _zero_rows(self, variable: Variable, start: int, end: int) -> None:
        """Pixels go by whole quads, which keeps flat inputs flat."""
        if self._is_exhausted() or (variable.varying and variable.varying.builtin):
            return
        case, rows = copy_case(self.best.case), self.best.case.inputs[variable]
        zeros = [zero(scalar.type) for scalar in scalar_types(variable.content)]
        case.inputs[variable] = [*rows[:start], *[zeros] * (end - start), *rows[end:]]
        if case.inputs[variable] != rows and not self._attempt(case):
            unit = QUAD if self._explorer.side.module.stage == PIXEL else 1
            middle = start + (end - start) // unit // 2 * unit
            if middle > start:
                self._zero_rows(variable, middle, end)
                self._zero_rows(variable, start, middle)

    def _lower(self, slot: Slot) -> None:
        layout = layout_in(self.best.case, slot)
        offsets = np.flatnonzero(self._data(slot))[: 8 * _MOST_LOWERED + 1].tolist()
        fields = {field.offset: field for field in filter(None, map(layout.field_at, offsets))}
        for field in fields.values() if len(fields) <= _MOST_LOWERED else ():
            type, buffer = field.scalar.type, buffers_of(self.best.case)[slot]
            value = buffer.read(type, field.offset) if field.end <= buffer.size else 0
            lower: list[float] = [1.0]
            if isinstance(value, int):
                top = 1 << value.bit_length() >> 1
                lower = sorted(n for n in {1, 2, top >> 1, top >> 1 | 1, top, top | 1} if n < value)
            for number in lower:
                changed = with_data(buffer, buffer.data)
                changed.write(type, field.offset, number)
                if self._attempt_data(slot, changed.data.tobytes()):
                    break
