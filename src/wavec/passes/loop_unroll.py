"""loop-unroll: writes out every iteration of a loop whose iterations constants bound.

Legality: lanes must meet where they met before. Each iteration becomes a block, so they rejoin
at its end as they did at the loop's head, and a lane that leaves early waits after the last.
Unrolling is never partial: a remainder loop would part lanes whose trip counts differ.
"""

from __future__ import annotations

from typing import Final

from wavec.analysis.effects import Effects
from wavec.analysis.trip_counts import most_iterations
from wavec.ir import ops
from wavec.ir.editing import Cloner, walk
from wavec.ir.images import image_operands
from wavec.ir.nodes import DONT_UNROLL, UNROLL, Const, Construct, Op, Region, Value
from wavec.ir.signatures import takes_image
from wavec.ir.types import VOID
from wavec.passes.simplifycfg import make_block
from wavec.support.limits import MAX_UNROLL

_LOOP_OVERHEAD: Final = 6  # the test, the step and the jumps, which unrolling folds away


def _has_varying_offset(loop: Construct) -> bool:
    """Targets want a texel offset to be constant, except in a gather."""
    for op in walk(loop):
        reads_image = op.info.flags & ops.READS and op.info is not ops.LOAD and takes_image(op.info)
        if reads_image and op.info is not ops.GATHER:
            for offset in image_operands(op).offset:
                if not isinstance(offset, Const):
                    return True
    return False


def planned_iterations(loop: Construct, effects: Effects, growth: int, room: int) -> int:
    """How many copies to make, or 0. Unless it must be unrolled, a loop may add `growth` ops."""
    if loop.hint == UNROLL or (effects.flags & ops.READS and _has_varying_offset(loop)):
        return most_iterations(loop, min(MAX_UNROLL + 1, room // effects.size))
    if growth < 0 or loop.hint == DONT_UNROLL:
        return 0
    copies = 0 if effects.has_loop else growth // max(effects.size - _LOOP_OVERHEAD, 1)
    return most_iterations(loop, 2 + copies)  # the last start usually only tests and leaves


def unroll(loop: Construct, effects: Effects, iterations: int) -> None:
    """Turn the loop into a block of blocks."""
    step = Construct(ops.BLOCK, [], loop.location)
    step.regions = loop.regions
    for param in loop.params:
        step.add_result(param.type, param.name)
    for jump in effects.jumps_to(loop, ops.CONTINUE):
        jump.info, jump.target = ops.EXIT, step
    body = Region()
    state: list[Value] = loop.args
    for _ in range(iterations):
        cloner = Cloner()
        for index, param in enumerate(loop.params):
            cloner.values[param] = state[index]
        body.ops.append(cloner.op(step))
        state = body.ops[-1].values()
    body.ops.append(Op(ops.UNREACHABLE, VOID, [], loop.location))
    loop.regions = [body]
    loop.params = []
    make_block(loop)
