"""Warnings about code that needs all lanes to agree, where they may not."""

from __future__ import annotations

from wavec.analysis.effects import flags_of
from wavec.analysis.lane_sets import LaneSets
from wavec.analysis.uniformity import Uniformity
from wavec.ir import ops
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Op, Value
from wavec.support.diagnostics import Diagnostics


def warn_about_divergence(module: Module, diagnostics: Diagnostics) -> None:
    """For an optimized module. The analyses run only if there is something to ask them."""
    entry = module.entry
    suspects: list[Op] = []
    tested: set[Value] = set()
    _find_suspects(entry.body, suspects, tested, False)
    if not suspects:
        return
    uniformity = Uniformity(entry, module.group_size)
    lanes = LaneSets(entry, uniformity)
    for op in suspects:
        if op.info is ops.BARRIER:
            if not lanes.same(op, entry.body):
                diagnostics.warning(op.location, "some threads may not reach this barrier")
        elif uniformity.is_divergent(op.args[1]) and op.args[1] not in tested:
            message = f"the index into '{op.args[0].name}' may differ between lanes; "
            diagnostics.warning(op.location, message + "mark it as non-uniform")


def _find_suspects(
    construct: Construct, suspects: list[Op], tested: set[Value], after_branch: bool
) -> None:
    """`tested` gets the values that a waterfall loop may make uniform."""
    for region in construct.regions:
        for op in region.ops:
            if isinstance(op, Construct):
                after_branch = True
                _find_suspects(op, suspects, tested, True)
            elif op.info is ops.BARRIER:
                if after_branch:
                    suspects.append(op)
            elif op.info is ops.HANDLE:
                if flags_of(op) & ops.CONVERGENT:
                    suspects.append(op)
            elif op.info is ops.WAVE_READ_FIRST or op.info is ops.WAVE_ALL_EQUAL:
                tested.add(op.args[0])
