"""Order, dominators and natural loops of a graph. Nothing here recurses."""

from __future__ import annotations

from wavec.cfg.graph import BasicBlock
from wavec.support.diagnostics import error_at


def reverse_postorder(entry: BasicBlock) -> list[BasicBlock]:
    """The reachable blocks, each before its successors except along a cycle."""
    order: list[BasicBlock] = []
    remaining = {entry: len(entry.successors)}
    stack = [entry]
    while stack:
        block = stack[-1]
        if not remaining[block]:
            order.append(stack.pop())
            continue
        remaining[block] -= 1
        successor = block.successors[remaining[block]]
        if successor not in remaining:
            remaining[successor] = len(successor.successors)
            stack.append(successor)
    order.reverse()
    return order


class Ordering:
    """The reachable blocks by number, with the edges that enter each."""

    def __init__(self, entry: BasicBlock) -> None:
        self.blocks = reverse_postorder(entry)
        self.numbers = {block: number for number, block in enumerate(self.blocks)}
        self.forward: list[list[int]] = [[] for _ in self.blocks]  # sources, in rising order
        self.backward: list[list[int]] = [[] for _ in self.blocks]
        for source, block in enumerate(self.blocks):
            for successor in block.successors:
                target = self.numbers[successor]
                (self.forward if source < target else self.backward)[target].append(source)


def immediate_dominators(forward: list[list[int]]) -> list[int]:
    """Of blocks numbered so that each has a lower one among its sources, which `forward` lists.

    In a reducible graph back edges cannot change a dominator.
    """
    parents = [0] * len(forward)
    for number in range(1, len(forward)):
        common = forward[number][-1]
        for source in reversed(forward[number]):
            while source != common:
                if source > common:
                    source = parents[source]
                else:
                    common = parents[common]
        parents[number] = common
    return parents


class LoopForest:
    """A loop is known by its header, which is one of its own blocks."""

    def __init__(self) -> None:
        self.innermost: dict[BasicBlock, BasicBlock] = {}
        self.parents: dict[BasicBlock, BasicBlock] = {}


def find_loops(entry: BasicBlock) -> LoopForest:
    """The natural loops, each extended to the blocks that are anchored in it."""
    ordering = Ordering(entry)
    forest = _natural_loops(ordering)
    extended = False
    for number, block in enumerate(ordering.blocks):
        for anchor in block.anchors:
            header = forest.innermost.get(anchor)
            if header is not None:
                ordering.backward[ordering.numbers[header]].append(number)
                extended = True
    return _natural_loops(ordering) if extended else forest


def _natural_loops(ordering: Ordering) -> LoopForest:
    """Inner loops come first, and then each counts as its header alone."""
    forest = LoopForest()
    blocks = ordering.blocks
    outermost = list(range(len(blocks)))
    for header in range(len(blocks) - 1, -1, -1):
        pending = list(ordering.backward[header])
        if pending:
            forest.innermost[blocks[header]] = blocks[header]
        while pending:
            member = pending.pop()
            while outermost[member] != member:
                outermost[member] = outermost[outermost[member]]
                member = outermost[member]
            if member == header:
                continue
            if member < header:
                block = blocks[header]
                through = f" through '{block.name}'" if block.name else ""
                message = f"irreducible control flow: the cycle{through} has a second way in"
                raise error_at(block.location, message)
            outermost[member] = header
            table = forest.parents if blocks[member] in forest.innermost else forest.innermost
            table[blocks[member]] = blocks[header]
            pending += ordering.forward[member]
    return forest
