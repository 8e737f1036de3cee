"""Structured control flow to basic blocks and phis.

A block is made only when an op needs a home, so an arm or a join that would hold nothing but a
jump becomes an edge. Each loop gets one way in and one back edge: with two, a consumer may take
it for two nested loops, and then lanes no longer rejoin at each iteration.
"""

from __future__ import annotations

from wavec.cfg import graph
from wavec.cfg.graph import BasicBlock, Graph, Phi
from wavec.cfg.guards import Guards
from wavec.ir import ops
from wavec.ir.nodes import Construct, Function, Jump, Op, Region, Value, same_value


def flatten(function: Function, guards: Guards, faithful: bool = False) -> Graph:
    """The function's graph, which shares its ops. The function is not changed.

    A `faithful` graph keeps every named block and gives every result a phi, so it is loop-closed.
    """
    flattener = _Flattener(function.body, guards, faithful)
    region = function.body.regions[0]
    flattener.block = flattener.graph.add_block(region.name)
    flattener.run(region)
    return flattener.graph


class _Edge:
    """A successor of `source` that is not known yet, and the values passed to it."""

    def __init__(self, source: BasicBlock, arm: int, args: list[Value]) -> None:
        self.source = source
        self.arm = arm
        self.args = args


def _same_values(first: list[Value], second: list[Value]) -> bool:
    return all(same_value(value, second[index]) for index, value in enumerate(first))


class _Flattener:
    """The current point is in `block` or, if that is None, at the end of `edges`."""

    def __init__(self, body: Construct, guards: Guards, faithful: bool) -> None:
        self.body = body
        self.guards = guards
        self.faithful = faithful
        self.graph = Graph()
        self.block: BasicBlock | None = None
        self.edges: list[_Edge] = []
        self.name = ""  # for the block that `edges` lead to
        self.results: list[Value] = []  # what their arguments become there
        self.loop: Construct | None = None
        self.exits: dict[Construct, list[_Edge]] = {}
        self.continues: dict[Construct, list[_Edge]] = {}

    def run(self, region: Region) -> None:
        for op in region.ops:
            if not op.info.flags & ops.CONTROL:
                block = self.block
                (self._here() if block is None else block).ops.append(op)
            elif isinstance(op, Construct):
                self._construct(op)
            else:
                self._terminator(op)

    def _arrive(self, edges: list[_Edge], name: str, results: list[Value]) -> None:
        self.block = None
        self.edges = edges
        self.name = name
        self.results = results

    def _must_land(self) -> bool:
        """Whether the current point needs a block even if no op is put there."""
        return self.faithful and (bool(self.name) or bool(self.results))

    def _here(self) -> BasicBlock:
        block = self.block
        if block is not None:
            return block
        edges = self.edges
        source = edges[0].source
        falls_through = len(edges) == 1 and source.ending == graph.GOTO
        if falls_through and not (
            self._must_land() or (self.faithful and source.loop is not self.loop)
        ):
            block = source
            for index, result in enumerate(self.results):
                self.graph.aliases[result] = edges[0].args[index]
        else:
            if self.results:
                self._separate(edges)
            block = self._add_block(self.name)
            phis = [Phi(result, []) for result in self.results]
            for edge in edges:
                self._connect(edge, block, phis)
            for phi in phis:
                if not self.faithful and _same_values(phi.values[1:], phi.values):
                    self.graph.aliases[phi.result] = phi.values[0]
                else:
                    block.phis.append(phi)
        self.block = block
        return block

    def _add_block(self, name: str) -> BasicBlock:
        block = self.graph.add_block(name)
        block.loop = self.loop
        return block

    def _separate(self, edges: list[_Edge]) -> None:
        """A phi tells edges apart by their source, so two that disagree cannot share one."""
        seen: dict[BasicBlock, _Edge] = {}
        for index, edge in enumerate(edges):
            first = seen.setdefault(edge.source, edge)
            if first is not edge and not _same_values(first.args, edge.args):
                between = self._add_block("")
                self._connect(edge, between, [])
                edges[index] = self._goto(between, edge.args)

    def _connect(self, edge: _Edge, block: BasicBlock, phis: list[Phi]) -> None:
        source = edge.source
        source.successors[edge.arm] = block
        for _ in range(len(source.cases[edge.arm]) if edge.arm < len(source.cases) else 1):
            block.predecessors.append(source)
            for index, phi in enumerate(phis):
                phi.values.append(edge.args[index])

    def _end(self, block: BasicBlock, ending: int, successors: int, op: Op) -> None:
        block.ending = ending
        block.successors = [block] * successors  # until each edge is connected
        block.location = op.location

    def _goto(self, block: BasicBlock, args: list[Value]) -> _Edge:
        block.successors = [block]
        return _Edge(block, 0, args)

    def _resolved(self, values: list[Value]) -> list[Value]:
        aliases = self.graph.aliases
        return [aliases.get(value, value) for value in values]

    def _construct(self, construct: Construct) -> None:
        exits: list[_Edge] = []
        self.exits[construct] = exits
        if construct.info is ops.LOOP:
            self._loop(construct)
        elif construct.info is ops.BLOCK:
            region = construct.regions[0]
            block = self._here()
            if self.faithful and region.name:
                self._arrive([self._goto(block, [])], region.name, [])
            self.run(region)
        else:
            block = self._here()
            ending = graph.BRANCH if construct.info is ops.IF else graph.SWITCH
            self._end(block, ending, len(construct.regions), construct)
            block.operands = construct.args
            block.cases = construct.cases
            block.branch_of = construct
            for arm, region in enumerate(construct.regions):
                self._arrive([_Edge(block, arm, [])], region.name, [])
                self.run(region)
        self._arrive(exits, construct.name, list(construct.results))

    def _loop(self, loop: Construct) -> None:
        if self.block is None and len(self.edges) == 1 and not (self.results or self._must_land()):
            entry = self.edges[0]
        else:
            entry = self._goto(self._here(), [])
        entry.args = self._resolved(loop.args)
        outer = self.loop
        self.loop = loop
        region = loop.regions[0]
        header = self.block = self._add_block(region.name)
        header.phis = [Phi(param, []) for param in loop.params]
        self._connect(entry, header, header.phis)
        back: list[_Edge] = []
        self.continues[loop] = back
        self.run(region)
        if len(back) > 1:
            merged = [Value(param.type, param.name) for param in loop.params]
            self._arrive(back, "", merged)
            latch = self._here()
            back = [self._goto(latch, self._resolved(merged))]
        if back:
            back[0].source.latch_of = loop
            self._connect(back[0], header, header.phis)
        self.loop = outer

    def _terminator(self, op: Op) -> None:
        if self.guards:
            for loop in self.guards.get(op, []):
                self._guard(loop, op)
        if not isinstance(op, Jump):
            ending = graph.TERMINATE if op.info is ops.TERMINATE else graph.UNREACHABLE
            self._end(self._here(), ending, 0, op)
        elif op.target is self.body:
            block = self._here()
            self._end(block, graph.RETURN, 0, op)
            block.operands = op.args
        else:
            edges = (self.exits if op.info is ops.EXIT else self.continues)[op.target]
            if self.block is not None or self._must_land():
                block = self._here()
                block.location = op.location
                edges.append(self._goto(block, self._resolved(op.args)))
            else:
                self._forward(self._resolved(op.args), edges)

    def _guard(self, loop: Construct, terminator: Op) -> None:
        block = self._here()
        self._end(block, graph.GUARD, 2, terminator)
        self.continues[loop].append(_Edge(block, 1, list(loop.params)))
        self._arrive([_Edge(block, 0, [])], "", [])

    def _forward(self, args: list[Value], into: list[_Edge]) -> None:
        """Send the arriving edges straight on, each with its own values for `results`."""
        places = {result: index for index, result in enumerate(self.results)}
        for edge in self.edges:
            edge.args = [edge.args[places[arg]] if arg in places else arg for arg in args]
            into.append(edge)
