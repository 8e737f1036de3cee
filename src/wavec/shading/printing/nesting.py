"""Turns early exits back into `else`, so that a block needs no `break`.

block B { if (c) { x; exit B }  y; exit B }   =>   block B { if (c) { x; exit B }
                                                             else { y; exit B } }
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.editing import apply_replacements, jumps_by_target, replace
from wavec.ir.nodes import NO_RESULTS, Construct, Function, Jump, Op, Region

_DEEPEST: Final = 24  # a longer chain keeps its breaks, as compilers limit nesting


def nest_early_exits(function: Function) -> None:
    _visit(function.body, None, jumps_by_target(function.body), 0)
    apply_replacements(function.body)


def _visit(
    construct: Construct, ending: Construct | None, jumps: dict[Construct, list[Jump]], depth: int
) -> None:
    """`ending` is the block or `if` that ends where these regions do."""
    for region in construct.regions:
        for index, op in enumerate(region.ops):
            if not isinstance(op, Construct):
                continue
            if ending is not None and depth < _DEEPEST:
                _nest(region, index, op, ending, jumps)
            if op.info is ops.LOOP or op.info is ops.SWITCH:
                _visit(op, None, jumps, depth + 1)
            else:
                _visit(op, op if op in jumps else ending, jumps, depth + 1)


def _nest(
    region: Region,
    index: int,
    branch: Construct,
    ending: Construct,
    jumps: dict[Construct, list[Jump]],
) -> None:
    exits = jumps.get(branch, [])
    if branch.info is not ops.IF or len(exits) != 1:
        return
    staying, leaving = branch.regions
    if leaving.ops[-1] is exits[0]:
        staying, leaving = leaving, staying
    if staying.ops[-1] is not exits[0] or not _exits(leaving.ops[-1], ending):
        return
    for position, result in enumerate(branch.results):
        replace(result, exits[0].args[position])
    branch.results = NO_RESULTS
    staying.ops[-1:] = region.ops[index + 1 :]
    del region.ops[index + 1 :]
    del jumps[branch]


def _exits(last: Op, target: Construct) -> bool:
    if isinstance(last, Construct) and last.info is ops.IF:
        return any(_exits(region.ops[-1], target) for region in last.regions)
    return isinstance(last, Jump) and last.target is target
