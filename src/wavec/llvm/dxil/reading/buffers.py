"""Operations on constant, byte address and structured buffers, and atomics on any resource."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.layout import ArrayType, ImageType
from wavec.ir.nodes import Const, Value, word
from wavec.ir.types import F32, I32, Type
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.reading.calls import DxCall, converted
from wavec.llvm.dxil.reading.resources import Resource
from wavec.llvm.reading import memory
from wavec.llvm.reading.memory import Pointer, size_of

_COMBINERS: Final = {code: combiner for combiner, code in enums.ATOMIC_OPERATIONS.items()}


def stored_type(type: Type, native_16bit: bool) -> Type:
    """A minimum-precision value takes a word in memory."""
    if type.bits != 16 or native_16bit:
        return type
    return F32 if type.is_float else I32


def read_buffer_call(call: DxCall, resource: Resource, start: Pointer) -> list[Value]:
    b, name = call.b, call.name
    if name == "GetDimensions":
        length: Value = b.emit(ops.ARRAY_LENGTH, I32, [memory.ref_of(b, start)])
        if resource.kind == enums.STRUCTURED_BUFFER and memory.cell_of(start.variable) is None:
            length = b.binary_bits(ops.UDIV, length, resource.size)
        return [length, *call.unused()[1:]]
    if name == "BufferUpdateCounter":
        down = call.number(1) != 1  # and then it gives the new value
        old = b.emit(ops.COUNTER_ADD, I32, [memory.ref_of(b, start), word(-1 if down else 1)])
        return [b.binary_bits(ops.ADD, old, -1) if down else old]
    if name == "CBufferLoadLegacy" or name == "CBufferLoad":
        _advance(start, call.arg(1), enums.ROW_BYTES if name == "CBufferLoadLegacy" else 1)
        return _load(call, start, len(call.types))
    if name == "BufferLoad" or name == "RawBufferLoad":
        pointer = _place(call, resource, start, 1)
        results = _load(call, pointer, 4)
        if call.wants(enums.STATUS):
            path = memory.path_of(b, pointer)
            results[enums.STATUS] = b.emit(
                ops.LOAD_STATUS, I32, [memory.ref_of(b, start), *path], len(path)
            )
        return results
    if name == "BufferStore" or name == "RawBufferStore":
        _store(call, _place(call, resource, start, 1))
        return []
    if name.startswith("Atomic"):
        return [read_atomic(call, resource, start)]
    raise call.malformed()


def _advance(pointer: Pointer, index: Value, scale: int) -> None:
    if isinstance(index, Const):
        pointer.offset += index.bits * scale
    else:
        pointer.terms.append((index, scale))


def _place(call: DxCall, resource: Resource, pointer: Pointer, first: int) -> Pointer:
    """Move by the two coordinates that start at operand `first`."""
    index = call.arg(first)
    if resource.kind != enums.STRUCTURED_BUFFER:
        _advance(pointer, index, enums.ROW_BYTES if resource.kind == enums.TEXTURE_BUFFER else 1)
        return pointer
    if isinstance(pointer.variable.content, ArrayType):
        pointer.record = index
    else:
        _advance(pointer, index, resource.size)
    for offset in call.optional(first + 1):
        _advance(pointer, offset, 1)
    return pointer


def _runs(mask: int, count: int) -> list[tuple[int, int]]:
    """The start and length of each run of set bits among the lowest `count`."""
    runs: list[tuple[int, int]] = []
    for index in range(count):
        if mask >> index & 1:
            if index and mask >> index - 1 & 1:
                runs[-1] = (runs[-1][0], runs[-1][1] + 1)
            else:
                runs.append((index, 1))
    return runs


def _load(call: DxCall, pointer: Pointer, count: int) -> list[Value]:
    """Only the members that are used, since the others may lie out of bounds."""
    results = call.unused()
    type = stored_type(call.types[0], call.reader.program.module.native_16bit)
    for start, length in _runs(call.wanted, min(count, len(results))):
        loaded = memory.load(call.b, pointer.moved(start * size_of(type)), type, 0, length)
        results[start : start + length] = [converted(call.b, x, call.types[0]) for x in loaded]
    return results


def _store(call: DxCall, pointer: Pointer) -> None:
    values = call.args(3, 4)
    type = stored_type(values[0].type, call.reader.program.module.native_16bit)
    for start, length in _runs(call.number(7), 4):
        run = [converted(call.b, value, type) for value in values[start : start + length]]
        memory.store(call.b, pointer.moved(start * size_of(type)), run)


def read_atomic(call: DxCall, resource: Resource, start: Pointer) -> Value:
    b = call.b
    info, first = ops.ATOMIC_COMPARE_EXCHANGE, 1
    if call.name == "AtomicBinOp":
        code, first = call.number(1, enums.ATOMIC_EXCHANGE + 1), 2
        info = ops.ATOMIC.variants[_COMBINERS[code]] if code in _COMBINERS else ops.ATOMIC_EXCHANGE
    values = call.args(first + 3)
    image = start.variable.content
    if not isinstance(image, ImageType):
        return memory.atomic(b, info, _place(call, resource, start, first), values)
    if info is ops.ATOMIC_EXCHANGE:
        values = [converted(b, values[0], image.element.type)]
    coordinates = call.args(first, min(3, image.size_rank()))
    return converted(b, b.atomic(info, memory.ref_of(b, start), coordinates, values), call.types[0])
