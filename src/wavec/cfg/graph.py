"""A function as basic blocks, holding the IR's own ops and values."""

from __future__ import annotations

from typing import Final

from wavec.ir.nodes import Construct, Op, Value
from wavec.support.source import Location

# `BasicBlock.ending`, and what `successors` and `operands` hold for each.
GOTO: Final = 0  # one successor
BRANCH: Final = 1  # [if true, if false]; the condition
SWITCH: Final = 2  # one for each entry of `cases`, then the default; the selector
GUARD: Final = 3  # [always taken, never taken]: the second keeps this block in its natural loop
RETURN: Final = 4  # the function's results
TERMINATE: Final = 5
UNREACHABLE: Final = 6


class Phi:
    """`result` is `values[i]` for a lane that comes from the block's `predecessors[i]`."""

    def __init__(self, result: Value, values: list[Value]) -> None:
        self.result = result
        self.values = values


class BasicBlock:
    def __init__(self, name: str = "") -> None:
        self.name = name
        self.index = -1  # in `Graph.blocks`
        self.phis: list[Phi] = []
        self.ops: list[Op] = []  # none of them jumps out of the block
        self.ending = GOTO
        self.operands: list[Value] = []
        self.cases: list[list[int]] = []
        self.successors: list[BasicBlock] = []
        self.predecessors: list[BasicBlock] = []  # a switch is listed once for each case value
        self.location: Location | None = None  # of the ending
        self.anchors: list[BasicBlock] = []  # it lies in every loop that one of these does

        # The constructs that a flattened block came from.
        self.loop: Construct | None = None  # the innermost around it
        self.branch_of: Construct | None = None  # the `if` or `switch` that ends it
        self.latch_of: Construct | None = None  # the loop whose one back edge leaves it


class Graph:
    """The entry is the first block. A flattened graph lists definitions before their uses."""

    def __init__(self) -> None:
        self.blocks: list[BasicBlock] = []
        self.aliases: dict[Value, Value] = {}  # results that needed no phi, and what each is

    def add_block(self, name: str = "") -> BasicBlock:
        block = BasicBlock(name)
        block.index = len(self.blocks)
        self.blocks.append(block)
        return block
