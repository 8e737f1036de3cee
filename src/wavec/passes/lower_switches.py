"""Makes switches around convergent code select by arm.

The IR groups lanes by the arm that they take. SPIR-V and the shading languages may also part
lanes that reach one arm with different values, so such a switch selects on the arm's number.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import FALSE, Construct, Function, Op, Value, const_bits, word


def switch_on_arm_numbers(function: Function) -> None:
    _visit(function.body)


def _visit(construct: Construct) -> bool:
    """Return whether anything inside is convergent."""
    flags = 0
    for region in construct.regions:
        index = 0
        while index < len(region.ops):
            op = region.ops[index]
            flags |= op.info.flags
            if isinstance(op, Construct) and _visit(op):
                flags |= ops.CONVERGENT
                if op.info is ops.SWITCH:
                    prologue = number_arms(op)
                    region.ops[index:index] = prologue
                    index += len(prologue)
            index += 1
    return bool(flags & ops.CONVERGENT)


def number_arms(switch: Construct) -> list[Op]:
    """Make a switch select on its arm's number, and return the ops that compute that."""
    builder = Builder([])
    builder.location = switch.location
    selector = switch.args[0]
    arm: Value = word(len(switch.cases))
    for number, cases in enumerate(switch.cases):
        taken: Value = FALSE
        for bits in cases:
            matches = builder.compare(ops.EQ, selector, const_bits(selector.type, bits))
            taken = builder.binary(ops.OR, taken, matches)
        arm = builder.select(taken, word(number), arm)
    switch.args[0] = arm
    switch.cases = [[number] for number in range(len(switch.cases))]
    return builder.ops
