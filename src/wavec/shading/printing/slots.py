"""Numbers resources for an API whose slots are not the module's.

A resource keeps its number if that is free. Otherwise it moves, with a warning.
"""

from __future__ import annotations

from typing import Final

from wavec.ir.module import Binding, Variable
from wavec.support.diagnostics import Diagnostics

_UNBOUNDED: Final = 1 << 32


class Request:
    """`kind` names a table of slots. `slot` is what is wanted, and then what was given."""

    def __init__(self, variable: Variable, kind: str, wanted: Binding | None) -> None:
        self.variable = variable
        self.kind = kind
        self.is_wanted = wanted is not None
        self.slot = wanted or Binding(0, 0)
        self.count = variable.resource_count() or _UNBOUNDED
        self.may_share = False  # it keeps the slot that it wants, whoever else has that


def assign_slots(requests: list[Request], has_spaces: bool, diagnostics: Diagnostics) -> None:
    """Earlier requests come first, and without spaces, those of space 0 do."""
    taken: dict[tuple[str, int], list[tuple[int, int]]] = {}
    displaced: list[Request] = []
    for request in sorted(requests, key=lambda each: not has_spaces and each.slot.space > 0):
        slot = request.slot = Binding(request.slot.space * int(has_spaces), request.slot.index)
        ranges = taken.setdefault((request.kind, slot.space), [])
        is_free = request.may_share or _first_free(ranges, slot.index, request.count) == slot.index
        if request.is_wanted and is_free:
            ranges.append((slot.index, slot.index + request.count))
        else:
            displaced.append(request)
    for request in displaced:
        slot = request.slot
        while True:
            ranges = taken.setdefault((request.kind, slot.space), [])
            slot.index = _first_free(ranges, 0, request.count)
            if slot.index < _UNBOUNDED:
                break
            slot.space += 1
        ranges.append((slot.index, slot.index + request.count))
        if request.is_wanted:
            space = f" of space {slot.space}" if slot.space else ""
            message = f"the slot of '{request.variable.name}' is taken, so it has "
            diagnostics.warning(
                request.variable.location, f"{message}{request.kind}{slot.index}{space}"
            )


def _first_free(ranges: list[tuple[int, int]], start: int, count: int) -> int:
    for low, high in sorted(ranges):
        if start < high and low < start + count:
            start = high
    return start
