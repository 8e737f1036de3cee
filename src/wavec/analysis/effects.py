"""What an op or a whole construct does, and whether an op may run where it did not before."""

from __future__ import annotations

from wavec.analysis.aliasing import is_in_bounds, reads_changing_memory
from wavec.ir import ops
from wavec.ir.module import Variable
from wavec.ir.nodes import NON_UNIFORM, Call, Const, Construct, Jump, Op
from wavec.ir.types import REF


def flags_of(op: Op) -> int:
    """The op's row of effects, refined by its operands.

    A handle that promises a uniform index counts as convergent: the promise holds only for the
    lanes that reach it together.
    """
    flags = op.info.flags
    if op.info is ops.HANDLE:
        if not op.flags & NON_UNIFORM and not isinstance(op.args[1], Const):
            return flags | ops.CONVERGENT
    elif isinstance(op, Call) and not op.callee.convergent:
        return flags & ~ops.CONVERGENT
    return flags


class Effects:
    """A summary of all that is inside a construct."""

    def __init__(self) -> None:
        self.flags = 0  # of every op together
        self.size = 0
        self.writes: list[Op] = []  # the ops that write or order memory
        self.jumps: list[Jump] = []
        self.has_loop = False

    def include(self, construct: Construct) -> None:
        for region in construct.regions:
            self.size += len(region.ops)
            for op in region.ops:
                flags = flags_of(op)
                self.flags |= flags
                if flags & (ops.WRITES | ops.ORDERS):
                    self.writes.append(op)
                elif isinstance(op, Construct):
                    self.has_loop = self.has_loop or op.info is ops.LOOP
                    self.include(op)
                elif isinstance(op, Jump):
                    self.jumps.append(op)

    def jumps_to(self, target: Construct, kind: ops.OpInfo) -> list[Jump]:
        return [jump for jump in self.jumps if jump.target is target and jump.info is kind]


def effects_of(construct: Construct) -> Effects:
    effects = Effects()
    effects.include(construct)
    return effects


def cannot_fault(op: Op) -> bool:
    """Whether running the op is harmless, whatever values its operands turn out to have."""
    if op.info.flags & ops.TRAPS:
        divisor = op.args[1]
        return isinstance(divisor, Const) and divisor.bits != 0 and divisor.signed() != -1
    if not op.args or op.args[0].type is not REF:
        return True
    variable = op.args[0]
    if not isinstance(variable, Variable):
        return False
    if op.info is ops.HANDLE:
        index = op.args[1]
        return isinstance(index, Const) and index.bits < variable.resource_count()
    return op.info is ops.LOAD and is_in_bounds(op)


def is_speculatable(op: Op) -> bool:
    """Whether the op may run earlier, and in lanes that would not have reached it."""
    flags = op.info.flags
    if flags & (ops.SIDE_EFFECTS | ops.CONVERGENT):
        return False
    return cannot_fault(op) and not reads_changing_memory(op)
