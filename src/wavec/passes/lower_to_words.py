"""Turns memory that is addressed by the byte into an array of 32-bit words.

This is for raw memory, and for any layout that a target cannot declare. A constant buffer becomes
an array of rows of four words, since its elements must be 16 bytes apart.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import (
    Address,
    accessed_type,
    accessed_variable,
    byte_address,
    moved_values,
    path_operands,
    variable_of,
)
from wavec.ir.bit_formulas import reinterpret
from wavec.ir.builder import Builder
from wavec.ir.layout import FLOAT, UNSIGNED, ArrayType, MemoryType, ScalarType, VectorType
from wavec.ir.module import PRIVATE, STORAGE, UNIFORM, Module, Variable
from wavec.ir.nodes import Op, Value, word
from wavec.ir.types import I32, INTEGERS, REF, Type
from wavec.passes.lowering import Lowering
from wavec.support.diagnostics import error_at

_LARGEST_CONSTANT_BUFFER: Final = 65536


def lower_to_words(module: Module, variables: list[Variable]) -> list[Variable]:
    """Lower these variables, and return the views that were added to the module.

    A view shares the binding of a buffer, for atomics that are not on 32-bit integers.
    """
    if not variables:
        return []
    lowering = _WordLowering(variables)
    lowering.run(module)
    for variable in variables:
        variable.content = _words(variable)
    views = list(lowering.views.values())
    module.variables += views
    return views


def offset_of(builder: Builder, address: Address) -> Value:
    offset: Value = word(address.offset)
    for index, scale in address.terms:
        scaled = builder.binary_bits(ops.MUL, builder.resize(index, I32), scale)
        offset = builder.binary(ops.ADD, offset, scaled)
    return offset


def _words(variable: Variable) -> MemoryType:
    element = ScalarType(I32, UNSIGNED)
    size = 0 if variable.space == STORAGE else variable.content.size()
    if variable.space == UNIFORM:
        rows = ((size or _LARGEST_CONSTANT_BUFFER) + 15) // 16
        return ArrayType(VectorType(element, 4), rows, 16)
    return ArrayType(element, (size + 3) // 4, 4)


class _WordLowering(Lowering):
    def __init__(self, variables: list[Variable]) -> None:
        super().__init__()
        self.variables = set(variables)
        self.views: dict[tuple[Variable, Type], Variable] = {}

    def applies_to(self, op: Op) -> bool:
        if op.info is ops.COUNTER_ADD or op.info is ops.LOAD_STATUS:
            return False
        return accessed_variable(op) in self.variables

    def lower(self, op: Op) -> list[Value]:
        builder = self.builder
        ref = op.args[0]
        address = byte_address(op)
        start = offset_of(builder, address)
        if op.info is ops.ARRAY_LENGTH:
            return [self._length(op, start)]
        if op.info is not ops.LOAD and op.info is not ops.STORE:
            return [self._atomic(op, start)]

        stored = path_operands(op)
        moved = moved_values(op)
        type = moved[0].type
        first_word = builder.binary_bits(ops.LSHR, start, 2) if type.bits >= 32 else start
        loaded: list[Value] = []
        for position in range(len(moved)):
            offset = position * address.step
            if type.bits < 32:
                byte = builder.binary_bits(ops.ADD, start, offset)
                if stored:
                    self._store_part(ref, byte, stored[position])
                else:
                    loaded.append(self._load_part(ref, byte, type))
                continue
            at = builder.binary_bits(ops.ADD, first_word, offset // 4)
            if stored:
                self._store_words(ref, at, stored[position])
            else:
                loaded.append(self._load_words(ref, at, type))
        return loaded

    def _path(self, ref: Value, index: Value) -> list[Value]:
        if variable_of(ref).space != UNIFORM:
            return [index]
        builder = self.builder
        return [builder.binary_bits(ops.LSHR, index, 2), builder.binary_bits(ops.AND, index, 3)]

    def _load_word(self, ref: Value, index: Value) -> Value:
        return self.builder.load(ref, self._path(ref, index), I32)[0]

    def _load_words(self, ref: Value, index: Value, type: Type) -> Value:
        builder = self.builder
        words = [
            self._load_word(ref, builder.binary_bits(ops.ADD, index, position))
            for position in range(type.bits // 32)
        ]
        return reinterpret(builder, words, type)[0]

    def _store_words(self, ref: Value, index: Value, value: Value) -> None:
        builder = self.builder
        for position, part in enumerate(reinterpret(builder, [value], I32)):
            builder.store(ref, [builder.binary_bits(ops.ADD, index, position)], [part])

    def _bit_position(self, byte: Value) -> Value:
        return self.builder.binary_bits(ops.SHL, self.builder.binary_bits(ops.AND, byte, 3), 3)

    def _load_part(self, ref: Value, byte: Value, type: Type) -> Value:
        builder = self.builder
        whole = self._load_word(ref, builder.binary_bits(ops.LSHR, byte, 2))
        shifted = builder.binary(ops.LSHR, whole, self._bit_position(byte))
        return builder.convert(ops.BITCAST, type, builder.resize(shifted, INTEGERS[type.bits]))

    def _store_part(self, ref: Value, byte: Value, value: Value) -> None:
        builder = self.builder
        index = builder.binary_bits(ops.LSHR, byte, 2)
        position = self._bit_position(byte)
        bits = builder.convert(ops.BITCAST, INTEGERS[value.type.bits], value)
        placed = builder.binary(ops.SHL, builder.resize(bits, I32), position)
        others = builder.invert(builder.binary(ops.SHL, word(value.type.mask), position))
        if variable_of(ref).space == PRIVATE:
            cleared = builder.binary(ops.AND, self._load_word(ref, index), others)
            builder.store(ref, [index], [builder.binary(ops.OR, cleared, placed)])
        else:  # another thread may be writing the rest of the word
            builder.atomic(ops.ATOMIC.variants[ops.AND], ref, [index], [others])
            builder.atomic(ops.ATOMIC.variants[ops.OR], ref, [index], [placed])

    def _length(self, op: Op, start: Value) -> Value:
        builder = self.builder
        array = accessed_type(op)
        if array.size():
            return word(array.length if isinstance(array, ArrayType) else array.size())
        size = builder.binary_bits(ops.SHL, builder.emit(ops.ARRAY_LENGTH, I32, [op.args[0]]), 2)
        stride = array.stride if isinstance(array, ArrayType) else 1
        return builder.binary_bits(ops.UDIV, builder.binary(ops.SUB, size, start), stride)

    def _atomic(self, op: Op, byte: Value) -> Value:
        builder = self.builder
        operands = path_operands(op)
        index = builder.binary_bits(ops.LSHR, byte, (op.type.bits // 8).bit_length() - 1)
        if op.type.is_float and op.info.combiner is None:
            integer = INTEGERS[op.type.bits]
            bits = [builder.convert(ops.BITCAST, integer, value) for value in operands]
            old = builder.atomic(op.info, self._view(op, integer), [index], bits)
            return builder.convert(ops.BITCAST, op.type, old)
        return builder.atomic(op.info, self._view(op, op.type), [index], operands)

    def _view(self, op: Op, type: Type) -> Value:
        ref = op.args[0]
        if type is I32:
            return ref
        variable = variable_of(ref)
        if variable.space != STORAGE:
            message = f"{type.name} atomics on untyped {variable.space} memory are not supported"
            raise error_at(op.location, message)
        view = self.views.get((variable, type))
        if view is None:
            element = ScalarType(type, FLOAT if type.is_float else UNSIGNED)
            content = ArrayType(element, 0, element.size())
            view = Variable(f"{variable.name}_{type.name}", STORAGE, content, variable.location)
            view.traits = variable.traits
            view.shape = variable.shape
            view.binding = variable.binding
            view.register = variable.register
            self.views[variable, type] = view
        if not isinstance(ref, Op):
            return view
        handle = self.builder.emit(ops.HANDLE, REF, [view, ref.args[1]])
        handle.flags = ref.flags
        return handle
