"""Reads control flow from the declared merge blocks, and inlines each call.

A construct is opened at its header, and a branch to its merge block exits it. A loop's body lies
in a block that a branch to the continue target exits, so lanes rejoin there:

    loop L { block K { header; body }  continue construct }

A case that another falls into follows a block around the switch. Any other branch leads to a
block that only it reaches, which is read in its place.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import nodes, ops
from wavec.ir.nodes import Construct, Jump, Op, Region, Value
from wavec.ir.types import BOOL, VOID, Type
from wavec.spirv import opcodes as o
from wavec.spirv.binary import Instruction
from wavec.spirv.reading.blocks import Block, SpirvFunction
from wavec.spirv.reading.context import Context
from wavec.spirv.reading.entities import Data, Held, Pointer
from wavec.spirv.reading.instructions import read_instruction
from wavec.spirv.reading.specialized import assign, hold, holder
from wavec.support.limits import MAX_CALL_DEPTH

_SELECTION_HINTS: Final = [nodes.NO_HINT, nodes.FLATTEN, nodes.DONT_FLATTEN, nodes.NO_HINT]
_LOOP_HINTS: Final = [nodes.NO_HINT, nodes.UNROLL, nodes.DONT_UNROLL, nodes.NO_HINT]


class _Edge:
    """Where control goes next, with the values of that block's phis."""

    def __init__(self, block: Block, values: list[Value]) -> None:
        self.block = block
        self.values = values


class _Target:
    """An open construct, as the jumps to it see it."""

    def __init__(self, construct: Construct, info: ops.OpInfo, outer: list[Op]) -> None:
        self.construct = construct
        self.info = info
        self.outer = outer
        self.follower: Block | None = None
        self.hidden: _Target | None = None  # an outer construct that has the same follower
        self.jumps: list[Jump] = []
        self.holder: Pointer | None = None  # of a call whose result has a specialized size


class Program:
    def __init__(self, context: Context, functions: dict[int, SpirvFunction]) -> None:
        self.context = context
        self.functions = functions
        self.active: list[SpirvFunction] = []
        self._phi_operands: dict[Instruction, dict[int, int]] = {}

    def read_entry(self, function: SpirvFunction, body: Construct) -> None:
        _Activation(self, function, _Target(body, ops.EXIT, [])).read()

    def phi_operand(self, phi: Instruction, source: Block) -> int:
        if phi not in self._phi_operands:
            positions = range(2, len(phi.operands) - 1, 2)
            self._phi_operands[phi] = {phi.operands[at + 1]: at for at in positions}
        if source.id not in self._phi_operands[phi]:
            raise phi.error(f"it has no value for the block %{source.id}")
        return self._phi_operands[phi][source.id]


class _Activation:
    """One reading of a function's body."""

    def __init__(self, program: Program, function: SpirvFunction, returns: _Target) -> None:
        self.program = program
        self.context = program.context
        self.builder = program.context.builder
        self.function = function
        self.returns = returns
        self.targets: dict[Block, _Target] = {}
        self.visited: set[Block] = set()

    def read(self) -> None:
        c, active = self.context, self.program.active
        c.require(bool(self.function.blocks), "the function has no body")
        c.require(self.function not in active, "the function calls itself")
        c.require(len(active) < MAX_CALL_DEPTH, f"calls nest deeper than {MAX_CALL_DEPTH}")
        entry = next(iter(self.function.blocks.values()))
        c.require(not entry.phis, "the function's first block has a phi")
        active.append(self.function)
        self._arm(self.returns, _Edge(entry, []))
        active.pop()

    def _run(self, edge: _Edge | None) -> None:
        """Read on until the region ends."""
        while edge is not None:
            block = edge.block
            target = self.targets.get(block)
            if target is not None:
                self._jump(target, edge.values)
                return
            if block in self.visited:
                self.context.instruction = block.terminator
                raise self.context.error(f"the branches to %{block.id} are not structured")
            self.visited.add(block)
            merge = block.merge
            if merge is not None and merge.opcode == o.LoopMerge:
                edge = self._loop(edge, merge)
            else:
                self._define_phis(block, edge.values)
                edge = self._block(block)

    def _jump(self, target: _Target, values: list[Value]) -> None:
        jump = Jump(target.info, target.construct, values, self.builder.location)
        target.jumps.append(jump)
        self.builder.append(jump)

    def _edge(self, source: Block, label: int) -> _Edge:
        c = self.context
        block = self.function.block(source.terminator, label)
        values: list[Value] = []
        for phi in block.phis:
            c.instruction = phi
            operand = self.program.phi_operand(phi, source)
            if c.type(0).is_specialized:
                assign(c, holder(c, incoming=True), operand)
            else:
                scalars = c.scalars(operand)
                c.check_types(c.value_type(), scalars)
                values += scalars
        c.instruction = source.terminator
        return _Edge(block, values)

    def _define_phis(self, block: Block, values: list[Value]) -> None:
        c = self.context
        start = 0
        for phi in block.phis:
            c.instruction = phi
            if c.type(0).is_specialized:
                hold(c, holder(c, incoming=True))
            else:
                end = start + c.value_type().count
                c.define(values[start:end])
                start = end

    def _open(self, info: ops.OpInfo, args: list[Value], follower: Block | None = None) -> _Target:
        """Start a construct. It is exited by branches to `follower`."""
        c, builder = self.context, self.builder
        c.depth += 1
        c.check_depth(0)
        construct = Construct(info, args, builder.location)
        builder.append(construct)
        target = _Target(construct, ops.EXIT, builder.ops)
        if follower is not None:
            construct.name = c.name(follower.id)
            target.follower = follower
            target.hidden = self.targets.get(follower)
            self.targets[follower] = target
            header = c.instruction
            for phi in follower.phis:
                c.instruction = phi
                _add_results(c, construct)
            c.instruction = header
        return target

    def _start_region(self, target: _Target, name: str = "") -> None:
        region = Region(name)
        target.construct.regions.append(region)
        self.builder.ops = region.ops

    def _arm(self, target: _Target, edge: _Edge) -> None:
        inline = edge.block not in self.targets
        self._start_region(target, self.context.name(edge.block.id) if inline else "")
        self._run(edge)

    def _close(self, target: _Target) -> list[Value] | None:
        """The construct's results, or None if nobody exits it."""
        self.context.depth -= 1
        self.builder.ops = target.outer
        construct = target.construct
        if construct.info is ops.BLOCK:
            inside = construct.regions[0].ops
            if not target.jumps or target.jumps[0] is inside[-1]:  # then it only adds depth
                target.outer.pop()
                target.outer += inside
                return target.outer.pop().args if target.jumps else None
        return construct.values() if target.jumps else None

    def _leave(self, target: _Target) -> _Edge | None:
        follower = target.follower
        assert follower is not None
        if target.hidden is None:
            del self.targets[follower]
        else:
            self.targets[follower] = target.hidden
        values = self._close(target)
        return None if values is None else _Edge(follower, values)

    def _loop(self, edge: _Edge, merge: Instruction) -> _Edge | None:
        c, header = self.context, edge.block
        c.instruction = merge
        follower = self.function.block(merge, merge.operand(0))
        latch = self.function.block(merge, merge.operand(1))
        c.require(follower is not header and follower is not latch, "its merge block is wrong")
        loop = self._open(ops.LOOP, [], follower)
        construct = loop.construct
        construct.hint = _LOOP_HINTS[merge.operand(2) & 3]
        self._start_region(loop, c.name(header.id))
        self._define_phis(header, [construct.add_param(value) for value in edge.values])
        self.targets[header] = _Target(construct, ops.CONTINUE, loop.outer)
        if latch is header:
            self._run(self._block(header))
        else:
            c.instruction = merge
            body = self._open(ops.BLOCK, [], latch)
            self._start_region(body)
            self._run(self._block(header))
            self._run(self._leave(body))
        del self.targets[header]
        return self._leave(loop)

    def _block(self, block: Block) -> _Edge | None:
        c = self.context
        for instruction in block.body:
            c.instruction = instruction
            if instruction.opcode != o.FunctionCall:
                read_instruction(c)
            elif not self._call():
                return None
        last = c.instruction = block.terminator
        c.charge(len(last.operands) + 1)
        if last.opcode == o.Branch:
            return self._edge(block, last.operand(0))
        if last.opcode == o.BranchConditional:
            return self._branch(block)
        if last.opcode == o.Switch:
            return self._switch(block)
        if last.opcode in (o.Return, o.ReturnValue):
            self._return(last.opcode == o.ReturnValue)
        else:
            ending = ops.UNREACHABLE if last.opcode == o.Unreachable else ops.TERMINATE
            self.builder.emit(ending, VOID, [])
        return None

    def _return(self, has_value: bool) -> None:
        c, call = self.context, self.returns
        values: list[Value] = []
        if call.holder is not None:
            assign(c, call.holder, 0)
        elif has_value:
            values = c.scalars(0)
        expected = [result.type for result in call.construct.results]
        c.require([value.type for value in values] == expected, "it returns the wrong type")
        self._jump(call, values)

    def _selection_merge(self, block: Block) -> Block | None:
        merge = block.merge
        if merge is None or merge.opcode != o.SelectionMerge:
            return None
        return self.function.block(merge, merge.operand(0))

    def _branch(self, block: Block) -> _Edge | None:
        c = self.context
        condition = c.scalar(0)
        c.require(condition.type is BOOL, "its condition is not a boolean")
        edges = [self._edge(block, label) for label in block.successors()]
        follower = self._selection_merge(block)
        if follower is None:
            # A conditional break or continue: the rest goes after the `if`, not in it.
            inline = [edge.block for edge in edges if edge.block not in self.targets]
            follower = inline[0] if inline and inline[0] is inline[-1] else None
        if edges[0].block is edges[1].block:
            target = self._open(ops.BLOCK, [], follower)
            edges.pop()
        else:
            target = self._open(ops.IF, [condition], follower)
        if block.merge is not None and block.merge.opcode == o.SelectionMerge:
            target.construct.hint = _SELECTION_HINTS[block.merge.operand(1) & 3]
        for edge in edges:
            self._arm(target, edge)
        if follower is not None:
            return self._leave(target)
        self._close(target)
        return None

    def _switch(self, block: Block) -> _Edge | None:
        c = self.context
        selector, follower = c.scalar(0), self._selection_merge(block)
        c.require(not selector.type.is_float and selector.type is not BOOL, "an integer is needed")
        if follower is None:
            raise c.error("a switch needs a merge block")
        default = block.terminator.operand(1)
        cases = _cases_by_label(c, block, selector.type, default)
        edges = [self._edge(block, label) for label in [*cases, default]]
        fallen_into = [
            (edge.block.number, index)
            for index, edge in enumerate(edges)
            if len(edge.block.forward_predecessors) > 1
            and edge.block is not follower
            and edge.block not in self.targets
        ]
        wrappers: list[_Target] = []
        for _, index in sorted(fallen_into):  # the last to run is outermost
            wrappers.append(self._open(ops.BLOCK, [], follower))
            self._start_region(wrappers[-1])
            follower = edges[index].block
        switch = self._open(ops.SWITCH if cases else ops.BLOCK, [selector][: len(cases)], follower)
        switch.construct.cases = list(cases.values())
        for edge in edges:
            self._arm(switch, edge)
        onward = self._leave(switch)
        for wrapper in reversed(wrappers):
            self._run(onward)
            onward = self._leave(wrapper)
        return onward

    def _call(self) -> bool:
        """Inline a call, and say whether it can return."""
        c, call = self.context, self.context.instruction
        callee = self.program.functions.get(c.literal(2))
        if callee is None or len(callee.parameters) != c.operand_count() - 3:
            raise c.error("it names no function that takes these arguments")
        arguments = [c.entity(index) for index in range(3, c.operand_count())]
        c.charge(len(arguments) + 1)
        for index, parameter in enumerate(callee.parameters):
            argument = c.entities[parameter.operand(1)] = arguments[index]
            if isinstance(argument, Data):
                c.instruction = parameter
                c.define(argument.scalars)
        c.instruction = call
        has_result = c.type(0).opcode != o.TypeVoid
        location = self.builder.location
        target = self._open(ops.BLOCK, [])
        target.construct.name = c.name(c.literal(2)).partition("(")[0]
        if c.type(0).is_specialized:
            target.holder = holder(c)
        elif has_result:
            _add_results(c, target.construct)
        _Activation(self.program, callee, target).read()
        values = self._close(target)
        c.instruction, self.builder.location = call, location
        if target.holder is not None:
            c.entities[c.literal(1)] = Held(target.holder)
        elif values is not None and has_result:
            c.define(values)
        return values is not None


def _add_results(c: Context, construct: Construct) -> None:
    """One for each scalar of the instruction's result, unless that is held in memory."""
    if not c.type(0).is_specialized:
        for type in c.value_type().scalars():
            construct.add_result(type)


def _cases_by_label(c: Context, block: Block, type: Type, default: int) -> dict[int, list[int]]:
    cases: dict[int, list[int]] = {}
    for value, label in block.cases:
        if label != default:
            cases.setdefault(label, []).append(value & type.mask)
    distinct = {value & type.mask for value, _ in block.cases}
    c.require(len(distinct) == len(block.cases), "a case is repeated")
    return cases
