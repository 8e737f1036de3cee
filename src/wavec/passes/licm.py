"""licm: moves work that every iteration repeats to before the loop.

Legality: the op has no side effect, and nothing in the loop changes what it reads. It cannot
fault, or the first iteration was sure to run it. A convergent op moves only if the lanes that
enter the loop are the lanes that run it, in every iteration.
"""

from __future__ import annotations

from collections.abc import Callable

from wavec.analysis.aliasing import is_volatile, may_clobber, reads_changing_memory
from wavec.analysis.effects import cannot_fault, effects_of
from wavec.analysis.lane_sets import LaneSets
from wavec.ir import ops
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Op, Value

Rule = Callable[[Op, Construct, LaneSets], bool]


def may_hoist_convergent(op: Op, loop: Construct, lanes: LaneSets) -> bool:
    return lanes.same(op, loop)


def licm(module: Module, rule: Rule = may_hoist_convergent) -> None:
    for function in module.functions:
        hoister = _Hoister(rule)
        hoister.visit(function.body)
        if hoister.wants_lanes:
            hoister.lanes = LaneSets(function)
            hoister.visit(function.body)


class _Loop:
    def __init__(self, construct: Construct) -> None:
        self.construct = construct
        self.writes = effects_of(construct).writes
        self.varying: set[Value] = set(construct.params)
        self.is_certain = True  # that the first iteration gets this far


class _Hoister:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.lanes: LaneSets | None = None
        self.wants_lanes = False

    def visit(self, construct: Construct) -> None:
        """Inner loops first, so that an op can leave several."""
        for region in construct.regions:
            out: list[Op] = []
            for op in region.ops:
                if isinstance(op, Construct):
                    self.visit(op)
                    if op.info is ops.LOOP:
                        self.hoist_from(op, _Loop(op), out)
                out.append(op)
            region.ops = out

    def hoist_from(self, construct: Construct, loop: _Loop, before: list[Op]) -> None:
        for region in construct.regions:
            kept: list[Op] = []
            for op in region.ops:
                if op.info.flags & ops.SIDE_EFFECTS:
                    loop.is_certain = loop.is_certain and op.info is ops.STORE
                    if isinstance(op, Construct) and op.info is not ops.LOOP:
                        self.hoist_from(op, loop, before)
                elif loop.varying.isdisjoint(op.args) and self.may_hoist(op, loop):
                    before.append(op)
                    continue
                kept.append(op)
                loop.varying.add(op)
                loop.varying.update(op.results)
            region.ops = kept

    def may_hoist(self, op: Op, loop: _Loop) -> bool:
        if not loop.is_certain and not cannot_fault(op):
            return False
        if reads_changing_memory(op) and (
            is_volatile(op) or any(may_clobber(write, op) for write in loop.writes)
        ):
            return False
        if not op.info.flags & ops.CONVERGENT:
            return True
        self.wants_lanes = True
        return self.lanes is not None and self.rule(op, loop.construct, self.lanes)
