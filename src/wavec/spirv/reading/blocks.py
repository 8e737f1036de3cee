"""Splits functions into basic blocks, and orders those."""

from __future__ import annotations

from typing import Final

from wavec.spirv import opcodes as o
from wavec.spirv.binary import Instruction

_TERMINATORS: Final = {
    o.Branch, o.BranchConditional, o.Switch, o.Return, o.ReturnValue, o.Kill,
    o.TerminateInvocation, o.Unreachable,
}  # fmt: skip


class Block:
    def __init__(self, label: Instruction) -> None:
        self.id = label.operand(0)
        self.phis: list[Instruction] = []
        self.body: list[Instruction] = []
        self.merge: Instruction | None = None
        self.terminator = label  # until its own is found
        self.cases: list[tuple[int, int]] = []  # of a switch: a value, and the label for it
        # These two are filled in for blocks that the entry reaches.
        self.number = -1  # in postorder
        self.forward_predecessors: set[int] = set()

    def successors(self) -> list[int]:
        last = self.terminator
        if last.opcode == o.Switch:
            return [last.operand(1), *[label for _, label in self.cases]]
        if last.opcode == o.BranchConditional:
            return [last.operand(1), last.operand(2)]
        return [last.operand(0)] if last.opcode == o.Branch else []


class SpirvFunction:
    def __init__(self, declaration: Instruction) -> None:
        self.declaration = declaration
        self.parameters: list[Instruction] = []
        self.blocks: dict[int, Block] = {}  # the entry first
        self._open: Block | None = None

    def add(self, instruction: Instruction, wide_selector: bool) -> None:
        """Take the next instruction. `wide_selector` says if a switch's has 64 bits."""
        opcode, block = instruction.opcode, self._open
        if block is None:
            if opcode == o.Label and instruction.operand(0) not in self.blocks:
                self._open = self.blocks[instruction.operand(0)] = Block(instruction)
            elif opcode == o.FunctionParameter and not self.blocks:
                self.parameters.append(instruction)
            elif opcode not in (o.Line, o.NoLine, o.ExtInst):
                raise instruction.error("this must be in a block, and each block needs a new label")
        elif opcode == o.Phi:
            block.phis.append(instruction)
        elif opcode in (o.SelectionMerge, o.LoopMerge):
            block.merge = instruction
        elif opcode in _TERMINATORS:
            block.terminator = instruction
            self._open = None
            if opcode == o.Switch:
                for at in range(2, len(instruction.operands), 2 + int(wide_selector)):
                    high = instruction.operand(at + 1) if wide_selector else 0
                    label = instruction.operand(at + 1 + int(wide_selector))
                    block.cases.append((high << 32 | instruction.operand(at), label))
        else:
            block.body.append(instruction)

    def block(self, user: Instruction, label: int) -> Block:
        if label not in self.blocks:
            raise user.error(f"%{label} is not a block of this function")
        return self.blocks[label]

    def finish(self, end: Instruction) -> None:
        if self._open is not None:
            raise end.error("the last block has no terminator")
        if not self.blocks:
            return
        entry = next(iter(self.blocks.values()))
        stack = [(entry, entry.successors())]
        seen = {entry}
        finished = 0
        while stack:
            block, pending = stack[-1]
            if not pending:
                block.number = finished
                finished += 1
                stack.pop()
                continue
            successor = self.block(block.terminator, pending.pop())
            if successor not in seen or successor.number >= 0:
                successor.forward_predecessors.add(block.id)
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, successor.successors()))
