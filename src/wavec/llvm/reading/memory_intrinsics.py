"""The `llvm.*` intrinsics that copy, fill or forget memory."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import PRIVATE
from wavec.ir.nodes import Const, Undef, Value, const_bits
from wavec.ir.types import I8, I32, Type
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.reading import arithmetic, memory
from wavec.llvm.reading.instructions import InstructionReader
from wavec.llvm.reading.storage import block_grain
from wavec.support.limits import MAX_UNROLL

_MOST_CELLS_FORGOTTEN: Final = 64
_EVERY_BYTE: Final = 0x0101010101010101


def start_lifetime(reader: InstructionReader, address: model.Value) -> None:
    """A lifetime starts undefined, so no value is carried into it from an earlier one."""
    if isinstance(address, model.KeywordConstant):
        return
    pointer = reader.pointer(address)
    variable = pointer.variable
    cell = memory.cell_of(variable)
    count = variable.content.scalar_count()
    whole = not pointer.terms and not pointer.offset and variable.space == PRIVATE
    if cell is not None and whole and count <= _MOST_CELLS_FORGOTTEN:
        memory.store(reader.b, pointer, [Undef(cell) for _ in range(count)])


def read_block_move(reader: InstructionReader, call: Instruction, stem: str) -> None:
    """A `memcpy`, `memmove` or `memset`, unrolled. All loads come before the first store."""
    b, operands = reader.b, call.operands
    target = reader.pointer(operands[0])
    source = None if stem == "memset" else reader.pointer(operands[1])
    length = reader.scalar(operands[2])
    if not isinstance(length, Const):
        raise reader.error(f"'llvm.{stem}' of a variable length is not supported")
    unit: Type | None = None
    for pointer in (target, source):
        cell = None if pointer is None else memory.cell_of(pointer.variable)
        if cell is not None and (unit is None or cell.bits > unit.bits):
            unit = cell
    if unit is None:
        unit = I8 if length.bits % 4 else I32
    size = memory.size_of(unit)
    count = length.bits // size
    if length.bits % size or count > MAX_UNROLL:
        raise reader.error(f"'llvm.{stem}' of {length.bits} bytes is not supported here")
    if not count:
        return
    if source is not None:
        values = memory.load(b, source, unit, block_grain(call, 1), count)
        memory.store(b, target, values, block_grain(call, 0))
        return
    byte = reader.scalar(operands[1])
    if isinstance(byte, Const):
        value: Value = const_bits(unit, (byte.bits & 0xFF) * (_EVERY_BYTE & unit.mask))
    else:
        value = arithmetic.join(b, [byte] * size, unit)
    memory.store(b, target, [value] * count, block_grain(call, 0))
