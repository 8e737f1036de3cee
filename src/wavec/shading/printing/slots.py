"""Numbers resources for an API whose slots are not the module's.

A resource keeps its number if the API has it and it is free. Otherwise it moves, with a warning.
"""

from __future__ import annotations

from bisect import insort
from typing import Final

from wavec.ir.module import Binding, Variable
from wavec.support.diagnostics import Diagnostics, error_at

_UNBOUNDED: Final = 1 << 32


class Request:
    """`kind` names a table of `limit` slots. `slot` is what is wanted, and then what was given."""

    def __init__(
        self, variable: Variable, kind: str, wanted: Binding | None, limit: int = 0
    ) -> None:
        self.variable = variable
        self.kind = kind
        self.limit = limit  # 0 for no limit
        self.is_wanted = wanted is not None
        self.slot = wanted or Binding(0, 0)
        self.count = variable.resource_count() or _UNBOUNDED
        self.may_share = False  # it keeps the slot that it wants, whoever else has that

    def is_in_range(self) -> bool:
        return not self.limit or self.slot.index + self.count <= self.limit


def assign_slots(requests: list[Request], has_spaces: bool, diagnostics: Diagnostics) -> None:
    """Earlier requests come first, and without spaces, those of space 0 do."""
    taken: dict[tuple[str, int], list[tuple[int, int]]] = {}
    displaced: list[Request] = []
    for request in sorted(requests, key=lambda each: not has_spaces and each.slot.space > 0):
        slot = request.slot = Binding(request.slot.space * int(has_spaces), request.slot.index)
        ranges = taken.setdefault((request.kind, slot.space), [])
        is_free = request.may_share or _first_free(ranges, slot.index, request.count) == slot.index
        if request.is_wanted and is_free and request.is_in_range():
            insort(ranges, (slot.index, slot.index + request.count))
        else:
            displaced.append(request)
    for request in displaced:
        variable, slot = request.variable, request.slot
        reason = "taken" if request.is_in_range() else "out of range"
        while True:
            ranges = taken.setdefault((request.kind, slot.space), [])
            slot.index = _first_free(ranges, 0, request.count)
            if slot.index < _UNBOUNDED:
                break
            slot.space += 1
        if not request.is_in_range():
            table = f"the {request.limit} {request.kind.strip()} slots"
            raise error_at(variable.location, f"{table} have no room for '{variable.name}'")
        insort(ranges, (slot.index, slot.index + request.count))
        if request.is_wanted:
            space = f" of space {slot.space}" if slot.space else ""
            given = f"{request.kind}{slot.index}{space}"
            message = f"the slot of '{variable.name}' is {reason}, so it has {given}"
            diagnostics.warning(variable.location, message)


def _first_free(ranges: list[tuple[int, int]], start: int, count: int) -> int:
    """`ranges` is sorted."""
    for low, high in ranges:
        if start < high and low < start + count:
            start = high
    return start
