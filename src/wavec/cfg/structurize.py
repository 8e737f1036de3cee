"""Basic blocks and phis to structured control flow.

Each block is written once, under its immediate dominator. One that a single edge reaches goes
where that edge starts; one that several reach goes after a construct, which those edges exit.

Loops are minimal, as drivers run them: a block that cannot reach the back edge goes after the
loop even when a single edge reaches it, so the lanes of all iterations run it together. Only a
guard or an anchor keeps such a block inside.
"""

from __future__ import annotations

from typing import Final

from wavec.cfg import graph
from wavec.cfg.closing import close_values, not_dominated
from wavec.cfg.graph import BasicBlock
from wavec.cfg.loops import (
    LoopForest,
    Ordering,
    find_loops,
    immediate_dominators,
    reverse_postorder,
)
from wavec.ir import ops
from wavec.ir.editing import resolve
from wavec.ir.nodes import Construct, Function, Jump, Op, Region, Value
from wavec.ir.types import VOID
from wavec.support.diagnostics import fatal_at
from wavec.support.limits import MAX_REGION_DEPTH

# A larger arm follows its `if` and does not nest in it, which keeps long chains shallow.
_LARGEST_NESTED_ARM: Final = 8


def structurize(entry: BasicBlock, function: Function) -> None:
    """Make the graph, which is used up, into the body of `function`.

    The function's results are already declared. Blocks that `entry` does not reach are dropped.
    """
    forest = find_loops(entry)
    for block in reverse_postorder(entry):
        if block.ending == graph.GUARD:
            del block.successors[1:]
    region = Region(entry.name)
    function.body.regions = [region]
    _Structurizer(function.body, Ordering(entry), forest).run(region)
    close_values(function.body)


class _Place:
    """Where a block's code goes, and the values that its phis have on arrival."""

    def __init__(self, block: BasicBlock, region: Region, depth: int, args: list[Value]) -> None:
        self.block = block
        self.region = region
        self.depth = depth
        self.args = args


class _Structurizer:
    def __init__(self, body: Construct, ordering: Ordering, forest: LoopForest) -> None:
        self.body = body
        self.ordering = ordering
        self.forest = forest
        self.pending: list[_Place] = []
        self.joins: dict[BasicBlock, list[BasicBlock]] = {}  # to follow a block's branch
        self.followers: dict[BasicBlock, list[BasicBlock]] = {}  # to follow a header's loop
        self.sizes: dict[BasicBlock, int] = {}  # of the dominator subtree
        self.exited: dict[BasicBlock, Construct] = {}  # what to exit, to get to a block
        self.loops: dict[BasicBlock, Construct] = {}
        self.phi_columns: dict[BasicBlock, dict[BasicBlock, int]] = {}

    def run(self, region: Region) -> None:
        self._assign_places()
        self.pending.append(_Place(self.ordering.blocks[0], region, 1, []))
        while self.pending:
            self._write(self.pending.pop())

    def _assign_places(self) -> None:
        blocks = self.ordering.blocks
        dominators = immediate_dominators(self.ordering.forward)
        sizes = [1] * len(blocks)
        for number in range(len(blocks) - 1, 0, -1):
            block, dominator = blocks[number], blocks[dominators[number]]
            sizes[dominators[number]] += sizes[number]
            self.sizes[block] = sizes[number]
            left = self._outermost_loop_left(dominator, block)
            if left is not None:
                self.followers.setdefault(left, []).append(block)
            elif len(self.ordering.forward[number]) > 1:
                self.joins.setdefault(dominator, []).append(block)

    def _outermost_loop_left(self, source: BasicBlock, target: BasicBlock) -> BasicBlock | None:
        forest = self.forest
        around = forest.innermost.get(target)
        if around is target:
            around = forest.parents.get(target)
        left: BasicBlock | None = None
        loop = forest.innermost.get(source)
        while loop is not None and loop is not around:
            left = loop
            loop = forest.parents.get(loop)
        return left

    def _write(self, place: _Place) -> None:
        block = place.block
        if self._is_header(block):
            loop = self.loops[block] = Construct(ops.LOOP, [], block.location)
            for index, phi in enumerate(block.phis):
                phi.result.replacement = loop.add_param(place.args[index], phi.result.name)
            depth = self._nest(place, loop, self.followers.get(block, []))
            loop.regions.append(Region(block.name))
            place = _Place(block, loop.regions[0], depth, [])
        else:
            for index, phi in enumerate(block.phis):
                if resolve(place.args[index]) is phi.result:
                    raise not_dominated(phi.result, self.body)
                phi.result.replacement = place.args[index]
        place.region.ops += block.ops
        self._write_ending(place)

    def _is_header(self, block: BasicBlock) -> bool:
        return self.forest.innermost.get(block) is block

    def _nest(self, place: _Place, core: Construct, followers: list[BasicBlock]) -> int:
        """Add `core`, with a way to get to each follower. The last is the first to run.

        The result is the depth inside `core`.
        """
        region, depth = place.region, place.depth
        if depth + max(1, len(followers)) > MAX_REGION_DEPTH:
            message = f"control flow nests deeper than the limit of {MAX_REGION_DEPTH}"
            raise fatal_at(place.block.location, message)
        for follower in followers[:-1]:
            wrapper = Construct(ops.BLOCK, [], follower.location)
            wrapper.regions.append(Region())
            region.ops.append(wrapper)
            self._follow(wrapper, follower, region, depth)
            region, depth = wrapper.regions[0], depth + 1
        region.ops.append(core)
        if followers:
            self._follow(core, followers[-1], region, depth)
        return depth + 1

    def _follow(self, construct: Construct, block: BasicBlock, region: Region, depth: int) -> None:
        self.exited[block] = construct
        if not self._is_header(block):
            construct.name = block.name
        args: list[Value] = [construct.add_result(p.result.type, p.result.name) for p in block.phis]
        self.pending.append(_Place(block, region, depth, args))

    def _write_ending(self, place: _Place) -> None:
        block = place.block
        ending = block.ending
        if ending == graph.RETURN:
            place.region.ops.append(Jump(ops.EXIT, self.body, block.operands, block.location))
        elif not block.successors:
            info = ops.TERMINATE if ending == graph.TERMINATE else ops.UNREACHABLE
            place.region.ops.append(Op(info, VOID, [], block.location))
        elif ending == graph.BRANCH or ending == graph.SWITCH:
            self._write_branch(place)
        else:
            successor = block.successors[0]
            if successor.name and self._is_inline(successor) and not self._is_header(successor):
                label = Construct(ops.BLOCK, [], block.location)  # only there to hold the name
                label.regions.append(Region())
                self._nest(place, label, [successor])
                place = _Place(block, label.regions[0], place.depth + 1, [])
            self._write_edge(block, successor, place.region, place.depth)

    def _write_branch(self, place: _Place) -> None:
        block = place.block
        info = ops.IF if block.ending == graph.BRANCH else ops.SWITCH
        construct = Construct(info, block.operands, block.location)
        construct.cases = block.cases
        depth = self._nest(place, construct, self.joins.get(block) or self._main_line(block))
        for successor in block.successors:
            region = Region()
            if self._is_inline(successor) and not self._is_header(successor):
                region.name = successor.name
            construct.regions.append(region)
            self._write_edge(block, successor, region, depth)

    def _main_line(self, block: BasicBlock) -> list[BasicBlock]:
        """The successor that reads better after the branch than in it, if there is one."""
        inline = [successor for successor in block.successors if self._is_inline(successor)]
        if not inline:
            return []
        largest = inline[0]
        for successor in inline:
            if self.sizes[successor] > self.sizes[largest]:
                largest = successor
        breaks = False
        for successor in block.successors:
            target = self.exited.get(successor)
            breaks = breaks or (target is not None and target.info is ops.LOOP)
        return [largest] if breaks or self.sizes[largest] > _LARGEST_NESTED_ARM else []

    def _is_inline(self, block: BasicBlock) -> bool:
        return block not in self.exited and block not in self.loops

    def _write_edge(
        self, source: BasicBlock, target: BasicBlock, region: Region, depth: int
    ) -> None:
        args: list[Value] = []
        if target.phis:
            if target not in self.phi_columns:
                self.phi_columns[target] = {p: i for i, p in enumerate(target.predecessors)}
            column = self.phi_columns[target][source]
            args = [phi.values[column] for phi in target.phis]
        numbers = self.ordering.numbers
        if numbers[target] <= numbers[source]:
            region.ops.append(Jump(ops.CONTINUE, self.loops[target], args, source.location))
        elif target in self.exited:
            region.ops.append(Jump(ops.EXIT, self.exited[target], args, source.location))
        else:
            self.pending.append(_Place(target, region, depth, args))
