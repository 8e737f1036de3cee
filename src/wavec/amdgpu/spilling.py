"""Spilling: scalars to the lanes of a vector register, and vectors to private memory."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.abi import scratch_resource
from wavec.amdgpu.liveness import Liveness, members, words_of
from wavec.amdgpu.machine import (
    COPY,
    SCALAR,
    UNDEF,
    VECTOR,
    WHOLE_WAVE,
    Instr,
    MachineFunction,
    Ref,
    Scope,
    Temp,
    refs,
)

_LARGEST_OFFSET: Final = 4095
_LOOP_WEIGHT: Final = 8


def spill(function: MachineFunction, liveness: Liveness, bank: str, goal: int) -> None:
    """Store enough registers after each write, and load them before each read, that at most
    `goal` words of the bank are live anywhere."""
    chosen = _choose(function, liveness, bank, goal)
    if not chosen:
        return
    spiller = _Spiller(function, bank, chosen)
    for block in function.blocks:
        rewritten = [spiller.rewrite(instr, block.scope) for instr in block.instrs]
        block.instrs = [instr for several in rewritten for instr in several]


def _choose(function: MachineFunction, liveness: Liveness, bank: str, goal: int) -> list[Temp]:
    """Those that live longest for each access go first."""
    spans: dict[Temp, int] = {}
    costs: dict[Temp, int] = {}
    starts: dict[Temp, int] = {}
    placed = ((block, instr) for block in function.blocks for instr in block.instrs)
    for position, (block, instr) in enumerate(placed):
        for ref in refs(instr.defs + instr.uses):
            spans[ref.temp] = position - starts.setdefault(ref.temp, position)
            costs[ref.temp] = costs.get(ref.temp, 0) + _LOOP_WEIGHT**block.scope.loop_depth
    chosen: list[Temp] = []
    remaining = liveness.banks[bank]
    for _, defs, live in liveness.backwards():
        if ((live | defs) & remaining).bit_count() <= goal:
            continue
        owners = dict.fromkeys(liveness.owners[word] for word in members(live & remaining))
        candidates = [temp for temp in owners if temp.can_spill and temp.fixed < 0]
        candidates.sort(key=lambda temp: spans[temp] / costs[temp])
        while candidates and ((live | defs) & remaining).bit_count() > goal:
            chosen.append(candidates.pop())
            remaining &= ~words_of([Ref(chosen[-1], 0, chosen[-1].size)])
    return chosen


class _Spiller:
    def __init__(self, function: MachineFunction, bank: str, chosen: list[Temp]) -> None:
        self.function = function
        self.bank = bank
        self.homes: dict[Temp, int] = {}  # the index of each one's first word
        total = 0
        for temp in chosen:
            self.homes[temp] = total
            total += temp.size
        function.spills[bank] += total
        self.start = function.private_size
        if bank == VECTOR:
            function.private_size += 4 * total
            self.holders = [scratch_resource(function, True)]
        else:
            lanes = range(0, total, function.target.wave_size)
            self.holders = [function.new(WHOLE_WAVE, 1, function.blocks[0].scope) for _ in lanes]

    def rewrite(self, instr: Instr, scope: Scope) -> list[Instr]:
        reads, writes = (
            [ref for ref in refs(operands) if ref.temp in self.homes]
            for operands in (instr.uses, instr.defs)
        )
        if writes and instr.name == UNDEF:
            return []
        names = {
            ref.temp: self._brief(self.bank, ref.temp.size, scope).temp for ref in reads + writes
        }
        instr.rename(names)
        return [*self._moves(reads, names, False), instr, *self._moves(writes, names, True)]

    def _brief(self, bank: str, size: int, scope: Scope) -> Ref:
        ref = self.function.new(bank, size, scope)
        ref.temp.can_spill = False
        return ref

    def _moves(self, spilled: list[Ref], names: dict[Temp, Temp], stores: bool) -> list[Instr]:
        words = dict.fromkeys((r.temp, r.offset + i) for r in spilled for i in range(r.size))
        move = self._through_memory if self.bank == VECTOR else self._through_lane
        return [
            instr
            for temp, offset in words
            for instr in move(Ref(names[temp], offset, 1), self.homes[temp] + offset, stores)
        ]

    def _through_lane(self, word: Ref, home: int, stores: bool) -> list[Instr]:
        index, lane = divmod(home, self.function.target.wave_size)
        holder = self.holders[index]
        if stores:
            return [Instr("v_writelane_b32", [holder], [word, lane, holder])]
        return [Instr("v_readlane_b32", [word], [holder, lane])]

    def _through_memory(self, word: Ref, home: int, stores: bool) -> list[Instr]:
        offset = self.start + 4 * home
        near, instrs = offset & _LARGEST_OFFSET, []
        far: Ref | int = 0
        if offset != near:  # a scalar offset counts the bytes of all lanes
            far = self._brief(SCALAR, 1, word.temp.scope)
            instrs.append(Instr(COPY, [far], [(offset - near) * self.function.target.wave_size]))
        access = Instr("buffer_load_dword", [word], [None, self.holders[0], far], {"offset": near})
        if stores:
            access.name, access.defs, access.uses = "buffer_store_dword", [], [word, *access.uses]
        return [*instrs, access]
