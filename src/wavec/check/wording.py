"""Inputs, wrong values and places in a shader, as lines of text."""

from __future__ import annotations

from itertools import groupby, islice
from math import prod
from typing import Final

import numpy as np

from wavec.check.cells import element_name, layout_in, show, slot_name
from wavec.check.comparison import Mismatch
from wavec.check.sides import Side, Slot, buffers_of
from wavec.ir.access import used_variables
from wavec.ir.layout import scalar_types
from wavec.ir.module import COMPUTE, Variable
from wavec.ir.nodes import Op
from wavec.run.dispatch import OVER_BUDGET, Dispatch
from wavec.run.resources import Buffer
from wavec.run.trace import lane_ranges

_SHOWN_CELLS: Final = 3
_SHOWN_VALUES: Final = 6
_SHOWN_CHARACTERS: Final = 160


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count} {noun if count == 1 else nouns or noun + 's'}"


def listed(words: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def numbered(noun: str, numbers: list[int]) -> str:
    """As in `lane 3` or `lanes 0-2,5`."""
    return f"{noun}{'' if len(numbers) == 1 else 's'} {lane_ranges(numbers)}"


def line_of(op: Op | None) -> int:
    return 0 if op is None or op.location is None else op.location.line()


def source_line(op: Op | None) -> str:
    text = "" if op is None or op.location is None else op.location.line_text().strip()
    return "".join(c if c.isprintable() else " " for c in text[:_SHOWN_CHARACTERS])


def describe_mismatch(mismatch: Mismatch, in_a: str, in_b: str) -> list[str]:
    error = mismatch.error
    if error is not None:
        where = f" ({error.op.location})" if line_of(error.op) else ""
        what = "ends" if error.kind == OVER_BUDGET else "is well defined"
        return [f"The run {what} {in_a}. But {in_b}, {error.message}{where}"]
    lines = []
    for cell in mismatch.cells[:_SHOWN_CELLS]:
        a, b = mismatch.values(cell)
        lines.append(f"{cell.element} is {a} {in_a}, and {b} {in_b}")
    more = len(mismatch.cells) - _SHOWN_CELLS
    return lines + [f"and {more} more"] * (more > 0)


def describe_case(side: Side, case: Dispatch) -> list[str]:
    """All of a small input, and the start of a large one."""
    module, used = side.module, used_variables(side.module)
    if module.stage == COMPUTE:
        count = prod(case.groups)
        shape = "" if count == case.groups[0] else f" ({'x'.join(map(str, case.groups))})"
        threads = side.program(case.spec_constants).group_threads
        size = f"{plural(count, 'group')}{shape} of {plural(threads, 'thread')}"
    else:
        size = plural(case.invocations, module.stage, "vertices" * (module.stage == "vertex"))
    lines = [f"{size}, in waves of {case.wave_size}"]
    if case.schedule:
        lines[0] += ", run backward" if case.schedule == 1 else ", run in a shuffled order"
    if case.helpers:
        lines.append(f"helpers: {numbered('pixel', sorted(case.helpers))}")
    lines += [f"specialization constant {id}: {bits}" for id, bits in case.spec_constants.items()]
    lines += [_describe_rows(v, case, module.stage) for v in case.inputs if v in used]
    owners: dict[Buffer, str] = {}
    for slot, buffer in buffers_of(case).items():
        if slot[0] in used:
            name = slot_name(slot)
            owner = owners.setdefault(buffer, name)
            text = _describe_buffer(case, slot, buffer) if owner == name else f"the same as {owner}"
            lines.append(f"{name}: {text}")
    return lines


def _describe_buffer(case: Dispatch, slot: Slot, buffer: Buffer) -> str:
    layout = layout_in(case, slot)
    offsets = np.flatnonzero(np.asarray(buffer.data))[: 16 * _SHOWN_VALUES].tolist()
    fields = {each.offset: each for each in filter(None, map(layout.field_at, offsets))}
    values = [
        f"{element_name(case, slot, each)} = "
        + show(each.scalar, buffer.read(each.scalar.type, each.offset))
        for each in islice(fields.values(), _SHOWN_VALUES)
        if each.end <= buffer.size
    ]
    counter = f"; its counter is {buffer.counter}" if buffer.counter else ""
    if len(fields) > _SHOWN_VALUES:
        return f"{', '.join(values)}, and more{counter}"
    return (f"zeros, but for {listed(values)}" if values else "zeros") + counter


def _describe_rows(variable: Variable, case: Dispatch, stage: str) -> str:
    scalars, parts = scalar_types(variable.content), []
    for row, run in groupby(enumerate(case.inputs[variable]), lambda pair: pair[1]):
        text = ", ".join(show(scalar, n) for scalar, n in zip(scalars, row, strict=False))
        where = lane_ranges([invocation for invocation, _ in run])
        parts.append(f"{text if len(row) == 1 else f'({text})'} in {stage} {where}")
    more = "; and more" if len(parts) > _SHOWN_CELLS else ""
    return f"{variable.name}: {'; '.join(parts[:_SHOWN_CELLS])}{more}"
