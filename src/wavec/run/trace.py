"""`--trace`: the source line, the active lanes and the values at each wave operation."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

import numpy as np

from wavec.ir.nodes import Op
from wavec.ir.types import BOOL, REF, Type
from wavec.run.dispatch import ONE_GROUP
from wavec.run.interpreter.state import Wave
from wavec.run.observer import Observer
from wavec.run.values import Lane, Undefined


def lane_ranges(lanes: list[int]) -> str:
    """Ascending lanes as `0-3,7`."""
    runs = [
        [lane for _, lane in run] for _, run in groupby(enumerate(lanes), lambda p: p[1] - p[0])
    ]
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def show_value(type: Type, value: Lane) -> str:
    if isinstance(value, Undefined):
        return "undefined"
    if type is BOOL:
        return "true" if value else "false"
    return str(np.dtype(f"f{type.bits // 8}").type(value)) if type.is_float else str(value)


class Tracer(Observer):
    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write

    def wave_operation(
        self,
        wave: Wave,
        op: Op,
        lanes: list[int],
        operands: list[list[Lane]],
        results: list[list[Lane]],
    ) -> None:
        where = op.location
        place = "" if where is None else f"{where}: "
        group = "" if wave.run.dispatch.groups == ONE_GROUP else f"group {wave.group}, "
        lines = [f"{place}{op.info.name}: {group}wave {wave.index}, lanes {lane_ranges(lanes)}"]
        if where is not None and where.line_text().strip():
            lines.append(f"  {where.line_text().strip()}")
        rows = [["lane", *map(str, lanes)]]
        for label, values, registers in (("in", op.args, operands), ("out", op.values(), results)):
            for value, register in zip(values, registers, strict=True):
                if value.type is not REF:
                    rows.append([label, *(show_value(value.type, register[i]) for i in lanes)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["  " + " ".join(map(str.rjust, row, widths)) for row in rows]
        self._write("\n".join(lines))
