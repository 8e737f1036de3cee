"""The entry point's graph of blocks, in the shape that DXIL wants."""

from __future__ import annotations

from wavec.cfg import graph
from wavec.cfg.flatten import flatten
from wavec.cfg.graph import BasicBlock, Graph
from wavec.cfg.guards import find_guards
from wavec.ir import ops, types
from wavec.ir.module import PIXEL, Module
from wavec.ir.nodes import Op
from wavec.support.diagnostics import error_at


def entry_graph(shader: Module) -> Graph:
    flat = flatten(shader.entry, find_guards(shader.entry.body))
    if shader.stage == PIXEL:
        _fold_discards(flat)
    _refuse_endless_loops(flat)
    return flat


def _refuse_endless_loops(flat: Graph) -> None:
    pending = [block for block in flat.blocks if not block.successors]
    ends = [False] * len(flat.blocks)
    while pending:
        block = pending.pop()
        if not ends[block.index]:
            ends[block.index] = True
            pending += block.predecessors
    for block in reversed(flat.blocks):
        if block.latch_of is not None and not ends[block.index]:
            raise error_at(block.latch_of.location, "DXIL does not allow a loop that never ends")


def _fold_discards(flat: Graph) -> None:
    """Turn `if c { demote }` into a `demote` with the operand `c`, which is DXIL's form."""
    removed: set[BasicBlock] = set()
    for block in flat.blocks:
        while block not in removed and _only_demotes(block):
            arm, join = block.successors
            removed.update([arm, join])
            block.ops.append(Op(ops.DEMOTE, types.VOID, block.operands, arm.ops[0].location))
            block.ops += join.ops
            block.ending, block.operands, block.cases = join.ending, join.operands, join.cases
            block.successors, block.location = join.successors, join.location
            block.branch_of, block.latch_of = join.branch_of, join.latch_of
            for successor in join.successors:
                successor.predecessors = [block if b is join else b for b in successor.predecessors]
    if removed:
        flat.blocks = [block for block in flat.blocks if block not in removed]
        for index, block in enumerate(flat.blocks):
            block.index = index


def _only_demotes(block: BasicBlock) -> bool:
    if block.ending != graph.BRANCH:
        return False
    arm, join = block.successors
    if len(arm.ops) != 1 or arm.ops[0].info is not ops.DEMOTE or arm.successors != [join]:
        return False
    return len(arm.predecessors) == 1 and len(join.predecessors) == 2 and not join.phis
