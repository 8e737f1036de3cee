"""Turns `demote` into `terminate`, for targets that can only end a pixel."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.editing import truncate_dead_tails, walk
from wavec.ir.nodes import Construct, Function, Op


def first_use_of_demoted_lanes(function: Function) -> Op | None:
    """An op in which a demoted lane may take part. Without one, the two are the same."""
    demoted = False
    for op in walk(function.body):
        if op.info.flags & ops.DEMOTES:
            demoted = True
        elif demoted and op.info.flags & ops.HELPERS:
            return op
        elif not demoted and isinstance(op, Construct) and op.info is ops.LOOP:
            demoted = any(inner.info.flags & ops.DEMOTES for inner in walk(op))
    return None


def demote_to_terminate(function: Function) -> None:
    for op in walk(function.body):
        if op.info is ops.DEMOTE:
            op.info = ops.TERMINATE
    truncate_dead_tails(function.body)
