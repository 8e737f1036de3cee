"""Loads from constant and texture buffers, which DXIL reads a row of 16 bytes at a time."""

from __future__ import annotations

from typing import Final

from wavec.ir.access import Address, byte_address
from wavec.ir.layout import StructType
from wavec.ir.nodes import Const, Op
from wavec.ir.nodes import Value as IrValue
from wavec.llvm import model
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.writing.emitter import Emitter
from wavec.llvm.dxil.writing.resources import Resource
from wavec.llvm.model import I32, Type, Value
from wavec.llvm.writing.instructions import TYPES

_MAX_CHOICES: Final = 4


def write_constant_load(out: Emitter, op: Op, resource: Resource) -> None:
    if isinstance(resource.variable.content, StructType):
        member = op.args[1]
        assert isinstance(member, Const)
        resource.used_members.add(member.bits)
    address = byte_address(op)
    rows = _Rows(out, op, resource, address)
    for position, result in enumerate(op.results):
        if result in out.survey.used:
            offset = address.offset + position * address.step
            out.define(result, rows.load(offset, TYPES[result.type]))


class _Rows:
    """One access. Its `fine` terms are those that do not move it by whole rows."""

    def __init__(self, out: Emitter, op: Op, resource: Resource, address: Address) -> None:
        self.out = out
        self.op = op
        self.resource = resource
        self.address = address
        self.base: Value | None = None
        self.fine: list[int] = []
        whole: list[tuple[IrValue, int]] = []
        for position, (index, scale) in enumerate(address.terms):
            if scale % enums.ROW_BYTES:
                self.fine.append(position)
            else:
                whole.append((index, scale // enums.ROW_BYTES))
        if whole:
            self.base = out.scaled_sum(whole, 0)

    def load(self, offset: int, type: Type) -> Value:
        out, address = self.out, self.address
        if not self.fine:
            return self._at(offset, type)
        index, scale = address.terms[self.fine[0]]
        bound = address.bounds[self.fine[0]]
        if len(self.fine) == 1 and 0 < bound <= _MAX_CHOICES:
            choices = [self._at(offset + scale * choice, type) for choice in range(bound)]
            return out.choose(out.value(index), choices)
        bytes = out.scaled_sum([address.terms[position] for position in self.fine], offset)
        row: Value = out.binary_bits("lshr", bytes, 4)
        if self.base is not None:
            row = out.binary("add", row, self.base)
        size = type.size // 8
        within = out.binary_bits("and", bytes, enums.ROW_BYTES - 1)
        column = out.binary_bits("lshr", within, size.bit_length() - 1)
        starts = range(0, enums.ROW_BYTES, size)
        return out.choose(column, [self._column(row, start, type) for start in starts])

    def _at(self, offset: int, type: Type) -> Value:
        out, base, resource = self.out, self.base, self.resource
        row = offset // enums.ROW_BYTES
        if base is not None:
            return self._column(
                out.binary_bits("add", base, row) if row else base, offset % enums.ROW_BYTES, type
            )
        if resource.kind == enums.CONSTANT_BUFFER and offset >= resource.size:
            return out.target.zero(type)  # the validator refuses the load, even in dead code
        return self._column(out.target.i32(row), offset % enums.ROW_BYTES, type)

    def _column(self, row: Value, offset: int, type: Type) -> Value:
        out = self.out
        if self.resource.kind == enums.CONSTANT_BUFFER:
            return self._member(row, offset * 8 // type.size, type)
        word = self._member(row, offset // 4, I32)
        if type.size == 64:
            return out.join_words(word, self._member(row, offset // 4 + 1, I32), type)
        if type.size == 16:
            word = out.resize(out.binary_bits("lshr", word, 16) if offset % 4 else word, model.I16)
        return out.cast("bitcast", word, type)

    def _member(self, row: Value, index: int, type: Type) -> Value:
        out = self.out
        handle = out.handle(self.op.args[0], self.resource)
        key = (handle, row, type)
        loaded = out.reuse(key)
        if loaded is None:
            if self.resource.kind == enums.CONSTANT_BUFFER:
                loaded = out.dx("CBufferLoadLegacy", type, [handle, row])
            else:
                loaded = out.dx("BufferLoad", type, [handle, row, out.undefined])
            out.keep(key, loaded)
        member = (loaded, index)
        return out.reuse(member) or out.keep(member, out.extract(loaded, index))
