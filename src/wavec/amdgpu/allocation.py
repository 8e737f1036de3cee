"""Register allocation: coalesce copies, colour in program order, and spill if that fails."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.abi import place_inputs
from wavec.amdgpu.isa.model import V0, VCC
from wavec.amdgpu.isa.targets import Target
from wavec.amdgpu.liveness import Liveness, members, words_of
from wavec.amdgpu.machine import (
    COPY,
    SCALAR,
    VECTOR,
    WHOLE_WAVE,
    Instr,
    MachineFunction,
    Ref,
    Temp,
    is_vector,
    refs,
)
from wavec.amdgpu.spilling import spill
from wavec.support.diagnostics import error_at

_FIRST_MARGIN: Final = 4  # registers that spilling leaves free, for reloads and for alignment


def allocate_registers(function: MachineFunction, limits: dict[str, int]) -> None:
    """`limits` has the scalar and the vector registers that a wave may use."""
    margins = dict.fromkeys(limits, _FIRST_MARGIN)
    while True:
        place_inputs(function)
        liveness = Liveness(function)
        groups = _coalesced(liveness)
        counts = {bank: _colour(function, groups, bank) for bank in liveness.banks}
        room = {SCALAR: limits[SCALAR], VECTOR: limits[VECTOR] - counts[WHOLE_WAVE]}
        full = next((bank for bank in room if counts[bank] > room[bank]), None)
        if full is None:
            break
        if margins[full] >= room[full]:
            raise error_at(None, f"'{function.name}' needs more registers than a wave can have")
        spill(function, liveness, full, room[full] - margins[full])
        margins[full] += _FIRST_MARGIN
    for temp in liveness.temps:
        if temp.bank == WHOLE_WAVE:
            temp.register += counts[VECTOR]
    function.register_counts[SCALAR] = counts[SCALAR]
    function.register_counts[VECTOR] = max(counts[VECTOR] + counts[WHOLE_WAVE], 1)


class _Group:
    """Virtual registers that share consecutive physical ones."""

    def __init__(self, temp: Temp, conflicts: list[int]) -> None:
        numbers = range(temp.first_word, temp.first_word + temp.size)
        self.temps = [(temp, 0)]  # with their offsets
        self.bank = temp.bank
        self.size = temp.size
        self.fixed = temp.fixed
        self.words = [1 << number for number in numbers]
        self.conflicts = [conflicts[number] for number in numbers]

    def alignment(self) -> int:
        return min(self.size, 4) if self.bank == SCALAR else 1

    def clashes(self, words: list[int], conflicts: list[int], start: int) -> bool:
        for index in range(self.size):
            if self.words[index] & conflicts[start + index]:
                return True
            if self.conflicts[index] & words[start + index]:
                return True
        return False

    def occupy(self, words: list[int], conflicts: list[int], start: int) -> None:
        for index in range(self.size):
            words[start + index] |= self.words[index]
            conflicts[start + index] |= self.conflicts[index]

    def can_take(self, other: _Group, offset: int) -> bool:
        if not 0 <= offset <= self.size - other.size or offset % other.alignment():
            return False
        if other.fixed >= 0 and (self.fixed >= 0 or other.size != self.size):
            return False
        return not other.clashes(self.words, self.conflicts, offset)


def _read_after_writing(instr: Instr, target: Target) -> int:
    """The words of its sources that the instruction may need once it has begun on its result."""
    if instr.name.startswith(("s_load", "s_buffer_load")):
        return words_of(instr.uses) if target.may_replay else 0
    if target.wave_size == 64 and not target.is_gfx9 and instr.name.startswith("v_"):
        # It runs twice, for 32 lanes each time. Each pass has its own half of a mask.
        return words_of([r for r in refs(instr.uses) if not (is_vector(r) or r.temp.is_mask)])
    return 0


def _coalesced(liveness: Liveness) -> list[_Group]:
    conflicts = [0] * len(liveness.owners)  # what is live where each word is written
    copies: list[tuple[Ref, Ref]] = []
    for instr, defs, live in liveness.backwards():
        live |= defs | _read_after_writing(instr, liveness.function.target)
        if instr.name == COPY:
            result, source = instr.defs[0], instr.uses[0]
            if isinstance(result, Ref) and isinstance(source, Ref):
                live &= ~words_of([source])
                copies.append((result, source))
        for word in members(defs):
            conflicts[word] |= live ^ 1 << word
    places = {temp: (_Group(temp, conflicts), 0) for temp in liveness.temps}
    copies.sort(key=lambda pair: -pair[1].temp.scope.loop_depth)
    for pair in copies:
        first, second = sorted(pair, key=lambda ref: -places[ref.temp][0].size)
        (large, start), (small, inner) = places[first.temp], places[second.temp]
        offset = start + first.offset - inner - second.offset
        if large is not small and large.bank == small.bank and large.can_take(small, offset):
            small.occupy(large.words, large.conflicts, offset)
            large.fixed = max(large.fixed, small.fixed)
            for temp, at in small.temps:
                large.temps.append((temp, offset + at))
                places[temp] = large, offset + at
    return list(dict.fromkeys(group for group, _ in places.values()))


def _colour(function: MachineFunction, groups: list[_Group], bank: str) -> int:
    """Give registers to the groups of one bank. Returns how many it took, without any limit."""
    groups = [group for group in groups if group.bank == bank]
    first = 0 if bank == SCALAR else V0
    room = VCC + 6 + sum(group.size + 3 for group in groups)
    words, conflicts = [0] * room, [0] * room
    count = 0
    for group in sorted(groups, key=lambda group: group.fixed < 0):
        start = group.fixed - first
        is_vcc = group.fixed == VCC
        if group.fixed < 0:
            is_mask = group.size == function.mask_size and group.temps[0][0].is_mask
            is_vcc = is_mask and not group.clashes(words, conflicts, VCC)
            start = VCC if is_vcc else 0
            while group.clashes(words, conflicts, start):
                start += group.alignment()
        group.occupy(words, conflicts, start)
        for temp, offset in group.temps:
            temp.register = first + start + offset
        if not is_vcc:
            count = max(count, start + group.size)
    return count
