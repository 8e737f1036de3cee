"""Which words of which virtual registers are live. A set of words is the bits of an int."""

from __future__ import annotations

from collections.abc import Iterator

from wavec.amdgpu.machine import (
    SCALAR,
    VECTOR,
    WHOLE_WAVE,
    Block,
    Instr,
    MachineFunction,
    Operand,
    Ref,
    Temp,
)


def words_of(operands: list[Operand]) -> int:
    words = 0
    for operand in operands:
        if isinstance(operand, Ref):
            words |= (1 << operand.size) - 1 << operand.temp.first_word + operand.offset
    return words


def members(words: int) -> Iterator[int]:
    while words:
        lowest = words & -words
        yield lowest.bit_length() - 1
        words ^= lowest


class Liveness:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.temps: list[Temp] = []  # those that appear, in the order in which they first do
        self.owners: list[Temp] = []  # of each word
        self.banks = dict.fromkeys((SCALAR, VECTOR, WHOLE_WAVE), 0)
        self._number_words()
        # Each block's instructions, last first, with the words that each defines and uses.
        self.steps: list[list[tuple[Instr, int, int]]] = [
            [(instr, words_of(instr.defs), words_of(instr.uses)) for instr in block.instrs[::-1]]
            for block in function.blocks
        ]
        self.live_in = [0] * len(function.blocks)
        self._solve()

    def _number_words(self) -> None:
        seen: set[Temp] = set()
        for instr in self.function.instrs():
            for operand in instr.defs + instr.uses:
                if isinstance(operand, Ref) and operand.temp not in seen:
                    temp = operand.temp
                    seen.add(temp)
                    self.temps.append(temp)
                    temp.first_word = len(self.owners)
                    self.owners += [temp] * temp.size
                    self.banks[temp.bank] |= (1 << temp.size) - 1 << temp.first_word

    def _solve(self) -> None:
        summaries = []
        for steps in self.steps:
            defined = used = 0
            for _, defs, uses in steps:
                defined, used = defined | defs, used & ~defs | uses
            summaries.append((defined, used))
        is_settled = False
        while not is_settled:
            is_settled = True
            for block in reversed(self.function.blocks):
                defined, used = summaries[block.number]
                live = self.live_out(block) & ~defined | used
                if live != self.live_in[block.number]:
                    self.live_in[block.number], is_settled = live, False

    def live_out(self, block: Block) -> int:
        of_wave = of_lanes = 0
        for following in self.function.successors(block):
            of_wave |= self.live_in[following.number]
        for following in block.lanes_to:
            of_lanes |= self.live_in[following.number]
        return of_wave & ~self.banks[VECTOR] | of_lanes & self.banks[VECTOR]

    def backwards(self) -> Iterator[tuple[Instr, int, int]]:
        """Each instruction, the words that it defines, and those that are live after it."""
        for block in reversed(self.function.blocks):
            live = self.live_out(block)
            for instr, defs, uses in self.steps[block.number]:
                yield instr, defs, live
                live = live & ~defs | uses
