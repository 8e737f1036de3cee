"""Raw and structured buffers, and atomics on any resource."""

from __future__ import annotations

from wavec.ir import module, ops
from wavec.ir.access import (
    Address,
    accessed_type,
    byte_address,
    path_indices,
    path_operands,
    variable_of,
)
from wavec.ir.layout import ArrayType, MatrixType, element_type
from wavec.ir.nodes import Const, Op
from wavec.llvm import model
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.emitter import Emitter
from wavec.llvm.dxil.writing.resources import Resource
from wavec.llvm.model import I32, VOID, Type, Value
from wavec.llvm.writing.instructions import TYPES


class _Place:
    """A structured buffer takes an element and an offset in it; a raw one, only an offset."""

    def __init__(self, out: Emitter, op: Op, resource: Resource) -> None:
        self.out = out
        self.handle = out.handle(op.args[0], resource)
        self.address: Address = byte_address(op)
        self.element: Value | None = None
        terms = self.address.terms
        self.offset = self.address.offset
        if resource.kind == enums.STRUCTURED_BUFFER:
            index = op.args[1]
            self.element = out.value(index)
            if isinstance(index, Const):
                self.offset -= index.bits * resource.size
            else:
                terms = terms[1:]
        self.varying = out.scaled_sum(terms, 0) if terms else None

    def coordinates(self, extra: int) -> list[Value]:
        out, offset, varying = self.out, self.offset + extra, self.varying
        bytes: Value = out.target.i32(offset)
        if varying is not None:
            bytes = out.binary_bits("add", varying, offset) if offset else varying
        return [bytes, out.undefined] if self.element is None else [self.element, bytes]

    def alignment(self, type: Type) -> Value:
        size = type.size // 8
        return self.out.target.i32(min(size, 4) if self.element is None else size)

    def splits(self, type: Type) -> bool:
        """Whether this shader model moves the type as pairs of words."""
        return type.size == 64 and self.out.profile.minor < 3

    def run_length(self, type: Type) -> int:
        """How many scalars one call can move."""
        if self.address.step * 8 != type.size:
            return 1
        return 2 if self.splits(type) else 4

    def load(self, extra: int, type: Type, count: int) -> model.Instruction:
        out = self.out
        operands = [self.handle, *self.coordinates(extra)]
        if out.profile.minor < 2:
            return out.dx("BufferLoad", type, operands)
        operands += [out.byte((1 << count) - 1), self.alignment(type)]
        return out.dx("RawBufferLoad", type, operands)

    def store(self, extra: int, values: list[Value]) -> None:
        out, type = self.out, values[0].type
        operands = [self.handle, *self.coordinates(extra), *out.padded(values, 4, type)]
        operands.append(out.byte((1 << len(values)) - 1))
        if out.profile.minor < 2:
            out.dx("BufferStore", type, operands)
        else:
            out.dx("RawBufferStore", type, [*operands, self.alignment(type)])


def write_buffer_access(out: Emitter, op: Op, resource: Resource) -> None:
    info = op.info
    if info is ops.LOAD:
        _load(out, op, resource)
    elif info is ops.STORE:
        _store(out, op, resource)
    elif info is ops.ARRAY_LENGTH:
        out.define(op, _length(out, op, resource))
    elif info is ops.LOAD_STATUS:
        out.define(op, out.status(_Place(out, op, resource).load(0, I32, 1)))
    elif info is ops.COUNTER_ADD:
        out.define(op, _count(out, op, resource))
    else:
        write_atomic(out, op, resource, _Place(out, op, resource).coordinates(0))


def _load(out: Emitter, op: Op, resource: Resource) -> None:
    wanted = [index for index, result in enumerate(op.results) if result in out.survey.used]
    if not wanted:
        return
    place, type = _Place(out, op, resource), TYPES[op.results[0].type]
    length, splits = place.run_length(type), place.splits(type)
    if length == 1 and not splits and resource.group == enums.SRV and _load_row(place, op, wanted):
        return
    for start in range(0, len(op.results), length):
        run = [index - start for index in wanted if start <= index < start + length]
        if not run:
            continue
        count = (run[-1] + 1) * (2 if splits else 1)
        loaded = place.load(start * place.address.step, I32 if splits else type, count)
        for index in run:
            value: Value
            if splits:
                low, high = out.extract(loaded, 2 * index), out.extract(loaded, 2 * index + 1)
                value = out.join_words(low, high, type)
            else:
                value = out.extract(loaded, index)
            out.define(op.results[start + index], value)


def _load_row(place: _Place, op: Op, wanted: list[int]) -> bool:
    """Read a row of a read-only matrix that is stored by columns. Its rows share the loads."""
    out, row = place.out, op.args[op.imm]
    matrix = variable_of(op.args[0]).content
    for index in path_indices(op)[:-1]:
        matrix = element_type(matrix, index)
    if not isinstance(matrix, MatrixType) or not isinstance(row, Const) or row.bits >= matrix.count:
        return False
    type = TYPES[op.results[0].type]
    for column in wanted:
        extra = column * place.address.step - row.bits * type.size // 8
        key = (place.handle, place.element, place.varying, place.offset + extra, type)
        loaded = out.reuse(key) or out.keep(key, place.load(extra, type, matrix.count))
        out.define(op.results[column], out.extract(loaded, row.bits))
    return True


def _store(out: Emitter, op: Op, resource: Resource) -> None:
    place, values = _Place(out, op, resource), out.values_of(path_operands(op))
    type = values[0].type
    length = place.run_length(type)
    for start in range(0, len(values), length):
        run = values[start : start + length]
        place.store(start * place.address.step, out.split_words(run) if place.splits(type) else run)


def _length(out: Emitter, op: Op, resource: Resource) -> Value:
    handle = out.handle(op.args[0], resource)
    length: Value = out.extract(out.dx("GetDimensions", VOID, [handle, out.undefined]), 0)
    array = accessed_type(op)
    if resource.kind == enums.RAW_BUFFER and isinstance(array, ArrayType):
        start = byte_address(op).offset
        if start:
            length = out.binary_bits("sub", length, start)
        length = out.binary_bits("udiv", length, array.stride)
    return length


def _count(out: Emitter, op: Op, resource: Resource) -> Value:
    step = op.args[1]
    if resource.kind != enums.STRUCTURED_BUFFER or not isinstance(step, Const):
        raise out.refuse("a counter on this kind of buffer")
    if resource.counter_step == -step.signed():
        raise out.refuse(f"counting '{resource.name}' both up and down")
    resource.counter_step = step.signed()
    handle = out.handle(op.args[0], resource)
    count = out.dx("BufferUpdateCounter", VOID, [handle, out.byte(step.signed())])
    # A decrement gives the new value.
    return count if step.signed() > 0 else out.binary_bits("add", count, 1)


def write_atomic(out: Emitter, op: Op, resource: Resource, coordinates: list[Value]) -> None:
    combiner = op.info.combiner
    if (combiner is not None and combiner not in enums.ATOMIC_OPERATIONS) or op.type.bits < 32:
        raise out.refuse(f"'{op.info.name}' of type {op.type.name}")
    type = out.target.integer_type(op.type.bits)
    if type is model.I64:
        out.require(6, "a 64-bit atomic")
        resource.has_atomic_64 = True
        if resource.is_typed():
            out.profile.flags |= features.TYPED_ATOMIC_64
        if resource.has(module.HEAP):
            out.profile.flags |= features.HEAP_ATOMIC_64
    handle = out.handle(op.args[0], resource)
    operands = out.padded(coordinates, 3, I32)
    operands += [out.cast("bitcast", value, type) for value in out.values_of(path_operands(op))]
    if op.info is ops.ATOMIC_COMPARE_EXCHANGE:
        old = out.dx("AtomicCompareExchange", type, [handle, *operands])
    else:
        code = enums.ATOMIC_EXCHANGE if combiner is None else enums.ATOMIC_OPERATIONS[combiner]
        old = out.dx("AtomicBinOp", type, [handle, out.target.i32(code), *operands])
    out.define(op, out.cast("bitcast", old, TYPES[op.type]))
