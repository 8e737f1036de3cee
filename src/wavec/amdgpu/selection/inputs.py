"""The kernel's arguments and the ids of its threads."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu import abi
from wavec.amdgpu.abi import Signature, Slot
from wavec.amdgpu.isa.model import V0
from wavec.amdgpu.machine import SCALAR, START, VECTOR, Instr, Word
from wavec.amdgpu.selection.context import Context
from wavec.amdgpu.selection.integers import mask_of_scc
from wavec.ir import arguments, ops
from wavec.ir.access import variable_of
from wavec.ir.module import Variable
from wavec.ir.nodes import Const, Op, Parameter
from wavec.ir.types import BOOL, REF
from wavec.support.diagnostics import error_at

SCALAR_LOADS: Final = {1: "dword", 2: "dwordx2", 4: "dwordx4", 8: "dwordx8"}


class Inputs:
    def __init__(self, c: Context, signature: Signature, parameters: list[Parameter]) -> None:
        self.c = c
        self.signature = signature
        self._words: dict[int, list[Word]] = {}  # by the slot's offset
        c.add(Instr(START, [], [], is_pinned=True))
        if signature.is_shader:
            self._take_from_registers()
        else:
            self._load(parameters)
        for slot in signature.slots:
            if slot.argument.role == arguments.PARAMETER and slot.offset in self._words:
                self._define(parameters[slot.argument.number], self._words[slot.offset])

    def words(self, role: str, buffer: Variable) -> list[Word]:
        return self._words[self.signature.find(role, buffer).offset]

    def _take_from_registers(self) -> None:
        following = {SCALAR: 0, VECTOR: V0}
        for slot in self.signature.slots:
            bank = VECTOR if slot.per_lane else SCALAR
            words = self._words[slot.offset] = []
            for _ in range(0, slot.size, 4):
                ref = abi.input_register(self.c.function, str(following[bank]), bank)
                ref.temp.fixed = following[bank]
                following[bank] += 1
                words.append(ref)

    def _load(self, parameters: list[Parameter]) -> None:
        """Neighbours share a load, unless they are about to be spread over buffer resources."""
        c, slots = self.c, self.signature.slots
        used = {variable_of(arg) for arg in c.use_counts if arg.type is REF}
        wanted = [slot for slot in slots if self._is_used(slot, used, parameters)]
        indices = sorted({index for slot in wanted for index in _word_indices(slot)})
        loaded: dict[int, Word] = {}
        if c.module.robust:
            for slot in wanted:
                self._load_words(loaded, slot.offset // 4, len(_word_indices(slot)))
        for first in indices:
            if first not in loaded:
                room = [n for n in SCALAR_LOADS if first + n - 1 <= indices[-1]]
                fits = [n for n in room if first + n - 1 in indices and (n == 1 or first % 2 == 0)]
                self._load_words(loaded, first, fits[-1])
        for slot in wanted:
            words = [loaded[index] for index in _word_indices(slot)]
            self._words[slot.offset] = [c.word_op(ops.LSHR, w, slot.offset % 4 * 8) for w in words]

    def _is_used(self, slot: Slot, used: set[Variable], parameters: list[Parameter]) -> bool:
        role, number = slot.argument.role, slot.argument.number
        if role == arguments.PARAMETER:
            return parameters[number] in self.c.use_counts
        if role == arguments.GROUP_COUNT:
            return True
        owner = slot if role == arguments.BUFFER else self.signature.slots[number]
        return owner.argument.variable in used

    def _load_words(self, loaded: dict[int, Word], first: int, count: int) -> None:
        c = self.c
        pointer = abi.input_register(c.function, abi.ARGUMENT_POINTER, SCALAR, 2)
        load = Instr(f"s_load_{SCALAR_LOADS[count]}", [c.new(SCALAR, count)], [pointer, 4 * first])
        loaded.update(enumerate(c.result_of(load).words(), first))

    def _define(self, parameter: Parameter, words: list[Word]) -> None:
        c = self.c
        if parameter.type is BOOL and c.uniformity.is_divergent(parameter):
            words = c.valu("v_cmp_ne_u32", 0, c.word_op(ops.AND, words[0], 1)).words()
        elif parameter.type is BOOL:
            words = mask_of_scc(c, c.salu_instr("s_bitcmp1_b32", words[0], 0))
        c.values[parameter] = words

    def builtin(self, load: Op) -> list[Word]:
        """One component of those three builtins that `prepare.py` leaves."""
        c, varying, index = self.c, variable_of(load.args[0]).varying, load.args[1]
        assert varying is not None and isinstance(index, Const)
        if self.signature.is_shader:
            message = f"an amdgpu_cs function has no '{varying.builtin}'; pass it as an argument"
            raise error_at(load.location, message)
        if varying.builtin == "group_id":
            return [abi.input_register(c.function, abi.GROUP_IDS[index.bits], SCALAR)]
        if varying.builtin == "local_id":
            c.bounds[load.results[0]] = c.bound(c.module.group_size[index.bits]) - 1
            return [abi.input_register(c.function, abi.LOCAL_IDS[index.bits], VECTOR)]
        counts = [s for s in self.signature.slots if s.argument.role == arguments.GROUP_COUNT]
        return self._words[counts[index.bits].offset]


def _word_indices(slot: Slot) -> range:
    return range(slot.offset // 4, (slot.offset + slot.size + 3) // 4)
