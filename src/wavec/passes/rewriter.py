"""The state of a forward walk that rebuilds a function, as the rules that it applies see it."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.editing import resolve
from wavec.ir.nodes import Construct, Jump, Op, Result, Value
from wavec.ir.types import Type


class Rewriter:
    """Ops are numbered as they are placed, so "before" and "outside" are one comparison."""

    def __init__(self) -> None:
        self.clock = 0
        self.building = 0  # how many rewrites are under way, each inside the last
        self.positions: dict[Op, int] = {}
        # The jumps placed so far, by target.
        self.exits: dict[Construct, list[Jump]] = {}
        self.continues: dict[Construct, list[Jump]] = {}

    def add(self, op: Op, out: list[Op]) -> None:
        """Simplify an op that is not control flow, and place what is left of it."""
        self.place(op, out)

    def build(
        self, info: ops.OpInfo, type: Type, args: list[Value], like: Op, out: list[Op]
    ) -> Value:
        """Add a new op, which stands where `like` does in the source."""
        op = Op(info, type, args, like.location)
        op.flags = like.flags
        self.building += 1
        self.add(op, out)
        self.building -= 1
        return resolve(op)

    def stamp(self, op: Op) -> None:
        self.clock += 1
        self.positions[op] = self.clock

    def place(self, op: Op, out: list[Op]) -> None:
        self.stamp(op)
        out.append(op)

    def jumps_like(self, jump: Jump) -> list[Jump]:
        return (self.exits if jump.info is ops.EXIT else self.continues)[jump.target]

    def is_outside(self, value: Value, construct: Construct) -> bool:
        """Whether a value that is visible inside the construct is visible after it too."""
        definition = value.op if isinstance(value, Result) else value
        if not isinstance(definition, Op):
            return True
        return self.positions[definition] < self.positions[construct]
