"""Structured control flow, as branches and pseudo-instructions on `exec`.

A jump that all lanes of its target take together is a plain branch. Any other leaves its lanes
waiting at a *join*, and sends the wave to the innermost place where lanes may be waiting. No code
of the source runs with `exec` empty.
"""

from __future__ import annotations

from collections.abc import Callable

from wavec.amdgpu import masks
from wavec.amdgpu.machine import (
    COPY,
    SCALAR,
    UNDEF,
    VECTOR,
    Block,
    Instr,
    Ref,
    Scope,
    Word,
    bundle,
)
from wavec.amdgpu.selection.builder import jump, split
from wavec.amdgpu.selection.context import Context
from wavec.amdgpu.selection.integers import scalar_test, without_not
from wavec.ir import ops
from wavec.ir.nodes import Construct, Jump, Op, Region, Result, Undef, Value
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL


class _Join:
    """The end of a construct, or the start of a loop's next iteration."""

    def __init__(self, block: Block, registers: list[Ref], gathers: bool) -> None:
        self.block = block
        self.registers = registers
        self.gathers = gathers  # lanes arrive at different times
        self.arrived: Ref | None = None  # they add themselves to this mask
        self.entered: Ref | None = None  # or all that entered will arrive


class _Frame:
    def __init__(self, construct: Construct, exits: _Join) -> None:
        self.construct = construct
        self.exits = exits
        self.repeats: _Join | None = None
        self.next_arm: Block | None = None  # where the other lanes of an `if` are waiting


def _ordered_arms(branch: Construct) -> list[Region]:
    """The arm whose lanes stay longest comes last, so that they need not wait."""

    def persistence(arm: Region) -> int:
        last, is_bare = arm.ops[-1], len(arm.ops) == 1
        if isinstance(last, Jump) and last.target is branch:
            return 4 + is_bare
        return 2 * (last.info is ops.CONTINUE) + (not is_bare)

    return sorted(branch.regions, key=persistence)


def _last_op(construct: Construct) -> Op:
    return (_ordered_arms(construct) if construct.info is ops.IF else construct.regions)[-1].ops[-1]


def _bare_jump(arm: Region) -> Jump | None:
    first = arm.ops[0]
    return first if isinstance(first, Jump) else None


class ControlFlow:
    def __init__(self, c: Context, select: Callable[[Op], None]) -> None:
        self.c = c
        self.select = select
        self.frames: list[_Frame] = []
        self.end = Block(c.scope)
        self.jumps: dict[tuple[Construct, OpInfo], list[Jump]] = {}
        for op in c.ops:
            if isinstance(op, Jump):
                self.jumps.setdefault((op.target, op.info), []).append(op)
        self.final: set[Construct] = set()  # those after which the kernel ends

    def run(self, body: Construct) -> None:
        self.final.add(body)
        self._construct(body)
        self.c.start(self.end)
        self.c.add(Instr("s_endpgm", [], [], is_pinned=True))

    def _region(self, region: Region, scope: Scope | None = None) -> None:
        c, outer = self.c, self.c.scope
        c.scope = scope or Scope(outer)
        if c.block.instrs:
            self._go_on_at(Block(c.scope))
        c.block.scope, c.scope.first = c.scope, c.block
        last, parent = region.ops[-1], self.frames[-1].construct
        if parent in self.final and last in self.jumps.get((parent, ops.EXIT), ()):
            self.final.update(op for op in region.ops[-2:] if isinstance(op, Construct))
        for op in region.ops:
            if isinstance(op, Construct):
                self._construct(op)
            elif isinstance(op, Jump):
                self._jump(op)
            elif op.info is ops.UNREACHABLE:
                c.leave(self._waiting(), None)
            else:
                self.select(op)
        c.scope = outer

    def _go_on_at(self, block: Block) -> None:
        self.c.leave(block, block)
        self.c.start(block)

    def _gathers(self, construct: Construct, kind: OpInfo) -> bool:
        jumps = self.jumps.get((construct, kind), [])
        if not any(map(self.c.uniformity.is_partial, jumps)):
            return False
        if len(jumps) > 1 or (construct.info is ops.LOOP and kind is ops.EXIT):
            return True
        last = _last_op(construct)
        while isinstance(last, Construct) and last.info is not ops.LOOP:
            last = _last_op(last)
        return last is not jumps[0]

    def _registers(self, values: list[Result]) -> list[Ref]:
        c, registers = self.c, []
        for value in values:
            is_vector = value.type.is_float or c.uniformity.is_divergent(value)
            bank = VECTOR if is_vector and value.type is not BOOL else SCALAR
            registers.append(c.merged(bank, c.size_of(value.type)))
        return registers

    def _join(self, construct: Construct, kind: OpInfo, values: list[Result]) -> _Join:
        c = self.c
        join = _Join(Block(c.scope), self._registers(values), self._gathers(construct, kind))
        if not join.gathers:
            return join
        for register in join.registers:  # the wave's path to the join may miss every jump
            if register.temp.bank == SCALAR:
                c.add(Instr(UNDEF, [register], []))
        if kind is ops.EXIT and construct in self.final:
            return join
        if kind is ops.CONTINUE or c.uniformity.leaks(construct):
            join.arrived = c.merged(SCALAR, c.function.mask_size)
            c.add(Instr(COPY, [join.arrived], [*split(0, c.function.mask_size)]))
        else:
            join.entered = c.result_of(masks.save(c.new(SCALAR, c.function.mask_size), c.exec))
        return join

    def _arrive_at(self, join: _Join) -> None:
        c = self.c
        c.start(join.block)
        if lanes := join.entered or join.arrived:
            c.add(masks.join(c.exec, lanes))
        if join.arrived is not None:
            c.branch(jump("s_cbranch_execz", self._waiting()), None)

    def _waiting(self, leaving: Jump | None = None) -> Block:
        """The innermost place where lanes may be waiting."""
        frames = self.frames
        if leaving is not None:  # it takes all the lanes of any construct that does not leak
            crossed = range(frames.index(self._frame(leaving)) + 1, len(frames))
            leaks = self.c.uniformity.leaks
            frames = frames[: next((i for i in crossed if not leaks(frames[i].construct)), None)]
        for frame in reversed(frames):
            if frame.next_arm is not None:
                return frame.next_arm
            if frame.repeats is not None and frame.repeats.gathers:
                return frame.repeats.block
            if frame.exits.gathers and frame.construct not in self.final:
                return frame.exits.block
        return self.end

    def _frame(self, leaving: Jump) -> _Frame:
        return next(frame for frame in reversed(self.frames) if frame.construct is leaving.target)

    def _join_of(self, leaving: Jump) -> _Join:
        frame = self._frame(leaving)
        return frame.repeats if leaving.info is ops.CONTINUE and frame.repeats else frame.exits

    def _construct(self, construct: Construct) -> None:
        c = self.c
        frame = _Frame(construct, self._join(construct, ops.EXIT, construct.results))
        self.frames.append(frame)
        if construct.info is ops.LOOP:
            self._loop(frame)
        elif construct.info is not ops.IF:
            self._region(construct.regions[0])
        elif c.uniformity.splits(construct):
            self._divergent_if(frame)
        else:
            self._uniform_if(construct)
        self.frames.pop()
        if (construct, ops.EXIT) in self.jumps:
            self._arrive_at(frame.exits)
            for value, register in zip(construct.results, frame.exits.registers, strict=True):
                c.values[value] = register.words()
            if not self.frames:
                c.leave(self.end, self.end)

    def _loop(self, frame: _Frame) -> None:
        c, loop = self.c, frame.construct
        header = _Join(Block(c.scope), self._registers(loop.params), False)
        self._pass(loop.args, header)
        outer, body = c.scope, Scope(c.scope, c.block)
        c.scope = body
        self._go_on_at(header.block)
        for param, register in zip(loop.params, header.registers, strict=True):
            register.temp.scope = body
            c.values[param] = register.words()
        gathers = self._gathers(loop, ops.CONTINUE)
        latch = frame.repeats = self._join(loop, ops.CONTINUE, loop.params) if gathers else header
        self._region(loop.regions[0], body)
        if gathers:
            frame.repeats = None
            self._arrive_at(latch)
            for register, following in zip(header.registers, latch.registers, strict=True):
                c.add(Instr(COPY, [register], [*following.words()]))
            c.leave(header.block, header.block)
        c.scope = outer

    def _condition(self, branch: Construct, arm: Region) -> tuple[Value, bool]:
        """A boolean, and the value that it has in the arm's lanes."""
        condition, is_inverted = without_not(branch.args[0])
        return condition, (arm is branch.regions[0]) != is_inverted

    def _uniform_if(self, branch: Construct) -> None:
        c = self.c
        first, second = _ordered_arms(branch)
        condition, wanted = self._condition(branch, first)
        otherwise = Block(c.scope)
        skip = jump(f"s_cbranch_scc{int(not wanted)}", otherwise)
        c.branch(bundle([scalar_test(c, condition), skip]), otherwise)
        self._region(first)
        c.start(otherwise)
        self._region(second)

    def _divergent_if(self, frame: _Frame) -> None:
        c, branch = self.c, frame.construct
        first, second = _ordered_arms(branch)
        condition, wanted = self._condition(branch, first)
        mask = c.operand(condition)
        leaving, skipping = _bare_jump(first), _bare_jump(second)
        if leaving is not None:
            # Lanes that stay may as well write the join's registers, since they will again.
            join = self._join_of(leaving)
            self._pass(leaving.args, join)
            if join.arrived is not None:
                c.add(masks.gather(join.arrived, c.exec, mask, wanted))
            c.add(masks.keep(c.exec, c.exec, mask, not wanted))
            c.branch(jump("s_cbranch_execz", self._waiting()), join.block)
            self._region(second)
            return
        join = frame.exits
        needs_no_mask = join.entered is not None or branch in self.final
        if skipping is not None and skipping.target is branch and needs_no_mask:
            self._pass(skipping.args, join)
            c.add(masks.keep(c.exec, c.exec, mask, wanted))
            c.branch(jump("s_cbranch_execz", self._waiting()), join.block)
            self._region(first)
            return
        entered = join.entered or c.result_of(
            masks.save(c.new(SCALAR, c.function.mask_size), c.exec)
        )
        frame.next_arm = otherwise = Block(c.scope)
        c.add(masks.keep(c.exec, c.exec, mask, wanted))
        c.branch(jump("s_cbranch_execz", otherwise), otherwise)
        self._region(first)
        frame.next_arm = None
        c.start(otherwise)
        c.add(masks.keep(c.exec, entered, mask, not wanted))
        c.branch(jump("s_cbranch_execz", self._waiting()), None)
        self._region(second)

    def _jump(self, leaving: Jump) -> None:
        c, join = self.c, self._join_of(leaving)
        self._pass(leaving.args, join)
        if join.arrived is not None:
            c.add(masks.gather(join.arrived, c.exec))
        is_final = leaving.info is ops.EXIT and leaving.target in self.final
        waits = is_final or (join.gathers and c.uniformity.is_partial(leaving))
        c.leave(self._waiting(leaving) if waits else join.block, join.block)

    def _pass(self, values: list[Value], join: _Join) -> None:
        """Give the active lanes' values to a join, all at once."""
        c = self.c
        overwritten = {register.temp for register in join.registers}
        moves: list[Instr] = []
        for value, register in zip(values, join.registers, strict=True):
            words: list[Word] = c.words(value)
            if value.type is BOOL and join.gathers:
                moves.append(masks.merge(register, c.joined(words), c.exec))
            elif isinstance(value, Undef):
                if not join.gathers or register.temp.bank == VECTOR:
                    moves.append(Instr(UNDEF, [register], []))
            elif words != register.words():
                if register.temp.bank == SCALAR:
                    words = [c.scalar(word) for word in words]
                if any(isinstance(word, Ref) and word.temp in overwritten for word in words):
                    words = c.copy(register.temp.bank, words).words()
                moves.append(Instr(COPY, [register], [*words]))
        c.block.instrs += moves
