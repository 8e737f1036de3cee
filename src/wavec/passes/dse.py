"""dse: removes a store that a later one overwrites, and stores of undefined values.

Legality: every lane that makes the first store must make the second, and nobody may look in
between. So nothing between them may read that memory, order it, demote the lane or branch.
"""

from __future__ import annotations

from wavec.analysis.aliasing import is_volatile, memory_of
from wavec.ir import ops
from wavec.ir.access import path_operands, variable_of
from wavec.ir.module import PRIVATE, Module, Variable
from wavec.ir.nodes import Construct, Op, Undef
from wavec.passes.gvn import Key, path_key


def dse(module: Module) -> None:
    """Undefined stores mark lifetimes for `sroa`, so this runs after it."""
    for function in module.functions:
        _sweep(function.body)


def _sweep(construct: Construct) -> None:
    for region in construct.regions:
        kept: list[Op] = []
        # For each memory, how many bits are stored later at each path.
        later: dict[Variable | None, dict[Key, int]] = {}
        for op in reversed(region.ops):
            flags = op.info.flags
            if op.info is ops.STORE:
                if _is_dead(op, later.setdefault(memory_of(op), {})):
                    continue
            elif flags & ops.SIDE_EFFECTS:
                later.clear()
                if isinstance(op, Construct):
                    _sweep(op)
            elif flags & ops.READS:
                later.pop(memory_of(op), None)
            kept.append(op)
        kept.reverse()
        region.ops = kept


def _is_dead(store: Op, later: dict[Key, int]) -> bool:
    values = path_operands(store)
    if variable_of(store.args[0]).space == PRIVATE and all(isinstance(v, Undef) for v in values):
        return True
    key = path_key(store, store.imm)
    bits = len(values) * values[0].type.bits
    if later.get(key) == bits and not is_volatile(store):
        return True
    later[key] = bits
    return False
