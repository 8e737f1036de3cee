"""`precise` on a variable holds for every operation that contributes to its value."""

from __future__ import annotations

from wavec.ir.nodes import PRECISE, Construct, Op, Result, Value
from wavec.shading.core.origins import Origins


def propagate_precise(body: Construct, roots: list[Value]) -> None:
    origins = Origins(body)
    seen: set[Value] = set()
    pending = list(roots)
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if isinstance(value, Result):
            pending += origins.of(value)
            if not isinstance(value.op, Construct):
                pending.append(value.op)
        elif isinstance(value, Op):
            value.flags |= PRECISE
            pending += value.args
