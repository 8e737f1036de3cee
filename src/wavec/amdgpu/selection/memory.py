"""Loads, stores and atomics.

A robust module reaches its buffers through resources, so that the hardware checks the bounds.
Any other uses global instructions, with the buffer's address as the base.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from wavec.amdgpu import abi
from wavec.amdgpu.atomics import WHOLE_WORD
from wavec.amdgpu.isa.model import Symbol
from wavec.amdgpu.local_memory import first_bytes
from wavec.amdgpu.machine import (
    COPY,
    ONES,
    SCALAR,
    VECTOR,
    Instr,
    Operand,
    Ref,
    Word,
    bundle,
    is_vector,
)
from wavec.amdgpu.selection.builder import split
from wavec.amdgpu.selection.context import Context, unsupported
from wavec.amdgpu.selection.inputs import SCALAR_LOADS, Inputs
from wavec.amdgpu.selection.integers import wide_sum
from wavec.ir import arguments, ops
from wavec.ir.access import Address, byte_address, path_operands, variable_of
from wavec.ir.module import COHERENT, CONSTANT, GROUP, INPUT, INTERIOR, PRIVATE, STORAGE, Variable
from wavec.ir.nodes import Const, Op, Value
from wavec.ir.types import BOOL, REF, Type

_LARGEST_BUFFER: Final = 1 << 31
# The last word of a resource: 32-bit elements in their own order, checked by the byte.
_GFX9_RESOURCE: Final = 0x00027FAC
_GFX10_RESOURCE: Final = 0x31016FAC
_OFFSET_LIMITS: Final = {"ds": 1 << 16, "buffer": 1 << 12, "global": 1 << 11}
_NARROW_NAMES: Final = {1: "byte", 2: "short"}
# The name of each atomic on LDS, without its width, and on other memory.
_ATOMICS: Final = {
    ops.ADD: ("add_u", "add"), ops.AND: ("and_b", "and"), ops.OR: ("or_b", "or"),
    ops.XOR: ("xor_b", "xor"), ops.UMIN: ("min_u", "umin"), ops.UMAX: ("max_u", "umax"),
    ops.SMIN: ("min_i", "smin"), ops.SMAX: ("max_i", "smax"),
    ops.ATOMIC_EXCHANGE: ("wrxchg_b", "swap"), ops.ATOMIC_COMPARE_EXCHANGE: ("cmpst_b", "cmpswap"),
}  # fmt: skip


@dataclass
class _Place:
    """`base` plus `index` plus `offset` bytes. `kind` is how its instructions' names start."""

    kind: str
    base: Word | None
    index: Word
    offset: int


class Memory:
    def __init__(self, c: Context, inputs: Inputs) -> None:
        self.c = c
        self.inputs = inputs
        self.offsets = c.function.memory.offsets
        self.may_have_written = False  # to a buffer; the scalar cache would not have seen it
        self.bases: dict[Variable, Word] = {}
        accessed = {op.args[0] for op in c.ops if is_access(op) and op.info is not ops.COUNTER_ADD}
        for variable in c.module.variables:
            if variable not in accessed or variable.shape or variable.space in (INPUT, GROUP):
                continue
            self.bases[variable] = self._base(variable)
            if variable.space == PRIVATE and variable.initializer:
                for index, (bits,) in enumerate(struct.iter_unpack("<I", first_bytes(variable))):
                    place = _Place("buffer", self._base(variable), 0, self.offsets[variable])
                    self._store_piece(place, 4 * index, [bits], 4)

    def select(self, op: Op) -> list[Word]:
        """The words of all its results, one after another."""
        info, space = op.info, variable_of(op.args[0]).space
        if info is ops.HANDLE:
            return []
        if info is ops.ARRAY_LENGTH:
            return self._argument(arguments.SIZE, op.args[0], 1)
        if info is ops.LOAD:
            return self.inputs.builtin(op) if space == INPUT else self._load(op)
        self.may_have_written = self.may_have_written or space == STORAGE
        if info is ops.STORE:
            return self._store(op)
        if info is ops.COUNTER_ADD:
            ref = op.args[0]
            index = self.c.word_op(ops.SHL, self._element(ref), 2)
            counters = self.c.joined(self.inputs.words(arguments.COUNTER, variable_of(ref)))
            place = _Place("global", counters, index, 0)
            return self._atomic(op, place, _ATOMICS[ops.ADD], op.args[1:])
        names = _ATOMICS.get(info.combiner or info)
        if names is None:
            raise unsupported(op)
        return self._atomic(op, self._place(op, byte_address(op)), names, path_operands(op))

    def _element(self, ref: Value) -> Word:
        return self.c.scalar(self.c.word(ref.args[1])) if isinstance(ref, Op) else 0

    def _argument(self, role: str, ref: Value, size: int) -> list[Word]:
        """The address or the size of a buffer. Those of an array are in a table."""
        c, variable = self.c, variable_of(ref)
        words = self.inputs.words(role, variable)
        if not variable.shape:
            return words
        offset = c.word_op(ops.MUL, self._element(ref), 4 * size)
        return self._scalar_load("s_load", c.joined(words), offset, size, False)

    def _base(self, ref: Value) -> Word:
        c, variable = self.c, variable_of(ref)
        if variable in self.bases:
            return self.bases[variable]
        if variable.space == PRIVATE:
            return abi.scratch_resource(c.function, False)
        if variable.space == CONSTANT:
            return self._constants
        address = self._argument(arguments.BUFFER, ref, 2)
        if not c.module.robust:  # the argument may already be a resource
            return c.joined(address)
        size = self._argument(arguments.SIZE, ref, 1)
        format = _GFX9_RESOURCE if c.target.is_gfx9 else _GFX10_RESOURCE
        return c.copy(SCALAR, [*address, *size, format])

    @cached_property
    def _constants(self) -> Word:
        c = self.c
        here, label = c.merged(SCALAR, 2), c.function.constants_label
        low, high = here.words()
        # The addends count on these being adjacent. So they are never spilled, and they work in
        # place, which puts any wait for their registers before the first.
        here.temp.can_spill = False
        parts = [
            Instr("s_getpc_b64", [here], []),
            Instr("s_add_u32", [low], [low, Symbol(label, "lo", 4)]),
            Instr("s_addc_u32", [high], [high, Symbol(label, "hi", 12)]),
        ]
        c.add(bundle(parts))
        return c.copy(SCALAR, here.words())

    def _place(self, op: Op, address: Address) -> _Place:
        c, ref = self.c, op.args[0]
        variable = variable_of(ref)
        base = None if variable.space == GROUP else self._base(ref)
        is_resource = isinstance(base, Ref) and 4 * base.size == abi.RESOURCE_SIZE
        is_checked = is_resource and variable.space != PRIVATE
        offset = address.offset + self.offsets.get(variable, 0)
        index: Word = 0
        for value, scale in address.terms:
            value, addend = self._without_addend(value)
            offset += addend * scale
            word = c.word(value)
            if is_checked and scale > 1 and c.bound(value) * scale >= _LARGEST_BUFFER:
                word = c.word_op(ops.UMIN, word, _LARGEST_BUFFER // scale + 1)  # so it cannot wrap
            is_small = scale < 1 << 24 and (c.are_24_bits(value) or variable in self.offsets)
            index = c.multiply_add(word, scale, index, is_small)
        if is_checked:
            offset = min(offset, _LARGEST_BUFFER)
        elif variable.traits & INTERIOR and self._may_be_negative(address):
            # The hardware's offsets are unsigned, so they count from the lowest that there can be.
            assert isinstance(base, Ref)
            base = c.joined(wide_sum(c, "sub", base.words(), [_LARGEST_BUFFER, 0]))
            offset += _LARGEST_BUFFER
        offset &= ONES
        if op.flags & WHOLE_WORD:
            index, offset = c.word_op(ops.AND, c.word_op(ops.ADD, index, offset), ONES - 3), 0
        kind = "ds" if base is None else "buffer" if is_resource else "global"
        return _Place(kind, base, index, offset)

    def _may_be_negative(self, address: Address) -> bool:
        most = address.offset + sum(self.c.bound(value) * scale for value, scale in address.terms)
        return most >= _LARGEST_BUFFER

    def _without_addend(self, value: Value) -> tuple[Value, int]:
        """The hardware's sum does not wrap, so a constant is split off only if this one cannot."""
        if isinstance(value, Op) and value.info is ops.ADD and isinstance(value.args[1], Const):
            rest, addend = value.args[0], value.args[1].bits
            if self.c.bound(value) < _LARGEST_BUFFER or addend < _known_factor(rest):
                return rest, addend
        return value, 0

    def _access(
        self,
        place: _Place,
        at: int,
        name: str,
        results: list[Operand],
        data: list[Ref],
        **more: int,
    ) -> None:
        c, kind, base, index = self.c, place.kind, place.base, place.index
        offset = place.offset + at + (index if isinstance(index, int) else 0)
        near = offset % _OFFSET_LIMITS[kind]
        index = c.word_op(ops.ADD, 0 if isinstance(index, int) else index, offset - near & ONES)
        modifiers = {"offset": near, **more} if near else more
        uses: list[Operand]
        if kind == "ds":
            uses = [c.vector([index]), *data]
        elif kind == "buffer":
            uses = [*data, None if index == 0 else c.vector([index]), base, 0]
            modifiers |= {} if index == 0 else {"offen": 1}
        elif isinstance(base, Ref) and is_vector(base):
            uses = [c.vector(wide_sum(c, "add", base.words(), [index, 0])), *data, None]
        else:
            uses = [c.vector([index]), *data, base]
        c.add(Instr(f"{kind}_{name}", results, uses, modifiers, is_pinned=True))

    def _pieces(self, op: Op, type: Type, count: int, step: int) -> list[tuple[int, int]]:
        """The offset and the size in bytes of each instruction's part."""
        size, space = (type.bits + 7) // 8, variable_of(op.args[0]).space
        starts = [index * step for index in range(count)]
        if space == PRIVATE:  # where a lane's words are not neighbours
            return [(start + i, min(size, 4)) for start in starts for i in range(0, size, 4)]
        if size < 4 or space == GROUP or step != size:
            return [(start, size) for start in starts]
        return [(start, min(16, size * count - start)) for start in range(0, size * count, 16)]

    def _load(self, op: Op) -> list[Word]:
        c, variable, type = self.c, variable_of(op.args[0]), op.results[0].type
        address = byte_address(op)
        place = self._place(op, address)
        pieces = self._pieces(op, type, len(op.results), address.step)
        words: list[Word] = []
        if self._can_use_scalar_cache(op, variable, place):
            name = "s_buffer_load" if place.kind == "buffer" else "s_load"
            for start, size in pieces:
                for at, count in [(0, 2), (8, 1)] if size == 12 else [(0, size // 4)]:
                    constant = place.offset + start + at & ONES
                    offset = c.word_op(ops.ADD, c.scalar(place.index), constant)
                    words += self._scalar_load(
                        name, place.base, offset, count, variable.space == STORAGE
                    )
            return words
        cache = {"glc": 1} if variable.traits & COHERENT and place.kind != "ds" else {}
        cache |= {"dlc": 1} if cache and not c.target.is_gfx9 else {}
        for start, size in pieces:
            if place.kind == "ds":
                name = f"read_{'u' if size < 4 else 'b'}{8 * size}"
            else:
                name = "load_" + "u" * (size < 4) + _width_name(size)
            loaded = c.new(VECTOR, (size + 3) // 4)
            self._access(place, start, name, [loaded], [], **cache)
            words += (c.valu("v_cmp_ne_u32", 0, loaded) if type is BOOL else loaded).words()
        return words

    def _can_use_scalar_cache(self, op: Op, variable: Variable, place: _Place) -> bool:
        if variable.space in (GROUP, PRIVATE) or op.results[0].type.bits < 32:
            return False
        if self.c.uniformity.is_divergent(op.results[0]) or is_vector(place.base):
            return False
        may_be_stale = (
            self.may_have_written or self.c.scope.loop_depth or variable.traits & COHERENT
        )
        return not (variable.space == STORAGE and may_be_stale)

    def _scalar_load(
        self, name: str, base: Word | None, offset: Word, count: int, can_change: bool
    ) -> list[Word]:
        c = self.c
        if isinstance(offset, int) and offset >> 20:
            offset = c.copy(SCALAR, split(offset, 1))
        load = Instr(f"{name}_{SCALAR_LOADS[count]}", [c.new(SCALAR, count)], [base, offset])
        load.is_pinned = can_change
        return c.result_of(load).words()

    def _store(self, op: Op) -> list[Word]:
        c, values = self.c, path_operands(op)
        type, address = values[0].type, byte_address(op)
        place = self._place(op, address)
        words: list[Word] = []
        for value in values:
            if type is BOOL and not isinstance(value, Const):
                words.append(c.valu("v_cndmask_b32", 0, 1, c.operand(value)))
            else:
                words += c.words(value)[: (type.bits + 31) // 32]
        for start, size in self._pieces(op, type, len(values), address.step):
            count = (size + 3) // 4
            self._store_piece(place, start, words[:count], size)
            del words[:count]
        return []

    def _store_piece(self, place: _Place, start: int, words: list[Word], size: int) -> None:
        name = f"write_b{8 * size}" if place.kind == "ds" else f"store_{_width_name(size)}"
        self._access(place, start, name, [], [self.c.vector(words)])

    def _atomic(
        self, op: Op, place: _Place, names: tuple[str, str], values: list[Value]
    ) -> list[Word]:
        c, size = self.c, self.c.size_of(op.type)
        returns = op in c.use_counts or op.info is ops.ATOMIC_EXCHANGE
        if place.kind == "ds":
            old, name = c.new(VECTOR, size), names[0].replace("_", "_rtn_" if returns else "_")
            data = [c.vector(c.words(value)) for value in values]
            self._access(place, 0, f"{name}{op.type.bits}", [old] * returns, data)
            return old.words()
        name = f"atomic_{names[1]}{'_x2' * (size - 1)}"
        words = [word for value in reversed(values) for word in c.words(value)]
        if returns and place.kind == "buffer":  # the old value replaces the data
            operand = c.merged(VECTOR, len(words))
            c.add(Instr(COPY, [operand], [*words]))
            old = operand.part(0, size)
        else:
            operand, old = c.vector(words), c.new(VECTOR, size)
        self._access(place, 0, name, [old] * returns, [operand], **({"glc": 1} if returns else {}))
        return old.words()


def is_access(op: Op) -> bool:
    return bool(op.args) and op.args[0].type is REF


def _width_name(size: int) -> str:
    return _NARROW_NAMES.get(size) or ("dword" if size == 4 else f"dwordx{size // 4}")


def _known_factor(value: Value) -> int:
    """A power of two that divides it."""
    if isinstance(value, Op) and value.args and isinstance(value.args[-1], Const):
        bits = value.args[-1].bits
        if value.info is ops.MUL:
            return bits & -bits
        if value.info is ops.SHL:
            return 1 << bits % 32
    return 1
