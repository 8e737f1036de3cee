"""Places in the IR's memory: variables, buffers and texels."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir import types as ir
from wavec.ir.images import ImageOperands
from wavec.ir.layout import (
    BOOLEAN,
    ArrayType,
    MatrixType,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
    element_type,
)
from wavec.ir.module import CONSTANT, OUTPUT, PRIVATE, Variable
from wavec.ir.nodes import Const, Undef, Value, word
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.places import GatheredPlace, Place, ValuePlace, element_of
from wavec.shading.core.types import Array, Numeric, Resource, Struct, Type
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_VALUE_SCALARS


def from_stored(b: ShaderBuilder, values: list[Value], stored: ScalarType) -> list[Value]:
    if stored.kind == BOOLEAN and stored.type is ir.I32:
        return [b.compare(ops.NE, value, word(0)) for value in values]
    return values


def to_stored(b: ShaderBuilder, values: list[Value], stored: ScalarType) -> list[Value]:
    if stored.kind == BOOLEAN and stored.type is ir.I32:
        return [b.convert(ops.ZEXT, ir.I32, value) for value in values]
    return values


def _part_count(memory: MemoryType) -> int:
    if isinstance(memory, StructType):
        return len(memory.members)
    if isinstance(memory, MatrixType):
        return memory.count
    assert isinstance(memory, ArrayType)
    return memory.length


class MemoryPlace(Place):
    """A path into a variable or a buffer. `memory` is the layout of `type` there."""

    def __init__(
        self,
        ref: Value,
        indices: list[Value],
        memory: MemoryType,
        type: Type,
        space: str,
        writable: bool,
    ) -> None:
        self.type = type
        self.ref = ref
        self.indices = indices
        self.memory = memory
        self.space = space
        self.writable = writable

    def step(self, index: Value, type: Type) -> MemoryPlace:
        memory = element_type(self.memory, index)
        indices = [*self.indices, index]
        return MemoryPlace(self.ref, indices, memory, type, self.space, self.writable)

    def _as(self, type: Type) -> MemoryPlace:
        return MemoryPlace(self.ref, self.indices, self.memory, type, self.space, self.writable)

    def member(self, index: int) -> Place:
        struct = self.type
        assert isinstance(struct, Struct)
        return self.step(word(index), struct.fields[index].type)

    def element(self, b: ShaderBuilder, index: Value) -> Place:
        outer = self.type
        if isinstance(outer, Numeric) and (outer.rows == 1 or outer.count == 1):
            return self._as(outer.element())  # a dimension of 1 is not stored
        return self.step(index, element_of(outer))

    def pick(self, positions: list[int], type: Type) -> Place:
        if len(positions) == 1:
            return self._component(positions[0], type)
        whole = self.type
        assert isinstance(whole, Numeric)
        # Touch no other component that another thread could be writing.
        may_touch_all = not self.writable or len(set(positions)) == whole.count
        if may_touch_all and isinstance(self.memory, VectorType):
            return super().pick(positions, type)
        parts: list[Place] = [self._component(at, whole.scalar.type) for at in positions]
        return GatheredPlace(parts, type)

    def _component(self, position: int, type: Type) -> MemoryPlace:
        memory = self.memory
        if isinstance(memory, MatrixType):
            width = memory.vector.count
            return self.step(word(position // width), type).step(word(position % width), type)
        return self._as(type) if isinstance(memory, ScalarType) else self.step(word(position), type)

    def load(self, b: ShaderBuilder) -> list[Value]:
        self._check_size(b)
        return self._load(b, self.indices, self.memory)

    def _load(self, b: ShaderBuilder, indices: list[Value], memory: MemoryType) -> list[Value]:
        if isinstance(memory, ScalarType):
            return from_stored(b, b.load(self.ref, indices, memory.type), memory)
        if isinstance(memory, VectorType):
            element = memory.element
            return from_stored(b, b.load(self.ref, indices, element.type, memory.count), element)
        values: list[Value] = []
        for number in range(_part_count(memory)):
            index = word(number)
            values += self._load(b, [*indices, index], element_type(memory, index))
        return values

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        self._check_size(b)
        self._store(b, self.indices, self.memory, values, 0)

    def _store(
        self,
        b: ShaderBuilder,
        indices: list[Value],
        memory: MemoryType,
        values: list[Value],
        start: int,
    ) -> int:
        """Store the values from `start` on, and return the position after the last one used."""
        if isinstance(memory, ScalarType):
            if self.space != OUTPUT or not isinstance(values[start], Undef):
                b.store(self.ref, indices, to_stored(b, [values[start]], memory))
            return start + 1
        if isinstance(memory, VectorType):
            part = values[start : start + memory.count]
            if self.space == OUTPUT and any(isinstance(value, Undef) for value in part):
                for number in range(memory.count):  # components that were never set stay so
                    self._store(b, [*indices, word(number)], memory.element, part, number)
            else:
                b.store(self.ref, indices, to_stored(b, part, memory.element))
            return start + memory.count
        for number in range(_part_count(memory)):
            index = word(number)
            start = self._store(b, [*indices, index], element_type(memory, index), values, start)
        return start

    def _check_size(self, b: ShaderBuilder) -> None:
        if self.type.is_specialized:
            raise error_at(b.location, "an array of specialized size cannot be used whole here")
        if self.type.count > MAX_VALUE_SCALARS:
            message = f"copying '{self.type}' exceeds the limit of {MAX_VALUE_SCALARS} scalars"
            raise fatal_at(b.location, message)

    def is_immutable(self) -> bool:
        return not self.writable and self.space != PRIVATE


def place_of(variable: Variable, type: Type) -> MemoryPlace:
    return MemoryPlace(variable, [], variable.content, type, variable.space, variable.is_writable())


class TablePlace(ValuePlace):
    """Constants that become a table in memory only if an index turns out not to be constant."""

    def __init__(self, values: list[Value], table: MemoryPlace) -> None:
        super().__init__(values, table.type)
        self.table = table

    def member(self, index: int) -> Place:
        struct = self.type
        assert isinstance(struct, Struct)
        return self._narrowed(struct.fields[index].start, self.table.member(index))

    def element(self, b: ShaderBuilder, index: Value) -> Place:
        if not isinstance(self.type, Array):
            return super().element(b, index)
        if isinstance(index, Const) and index.bits < self.type.length:
            return self._narrowed(
                index.bits * self.type.element.count, self.table.element(b, index)
            )
        variable = self.table.ref
        assert isinstance(variable, Variable) and variable.space == CONSTANT
        if variable not in b.module.variables:
            b.module.variables.append(variable)
        return self.table.element(b, index)

    def _narrowed(self, start: int, table: Place) -> Place:
        assert isinstance(table, MemoryPlace)
        return TablePlace(self.values[start : start + table.type.count], table)


class TexelPlace(Place):
    def __init__(self, operands: ImageOperands, resource: Resource) -> None:
        self.type = resource.element
        self.operands = operands
        self.resource = resource

    def pick(self, positions: list[int], type: Type) -> Place:
        is_whole = positions == list(range(self.type.count))
        return self if is_whole else super().pick(positions, type)

    def load(self, b: ShaderBuilder) -> list[Value]:
        stored = self.resource.image().element
        values = b.image(ops.IMAGE_LOAD, self.operands, [stored.type] * 4)
        return from_stored(b, values[: self.type.count], stored)

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        self.operands.texel = to_stored(b, values, self.resource.image().element)
        b.image(ops.IMAGE_STORE, self.operands, [])
        self.operands.texel = []


class RawPlace(Place):
    """A value laid out as `memory`, at a byte offset into raw memory."""

    def __init__(self, ref: Value, offset: Value, memory: MemoryType, type: Type) -> None:
        self.type = type
        self.ref = ref
        self.offset = offset
        self.memory = memory

    def load(self, b: ShaderBuilder) -> list[Value]:
        found: dict[int, Value] = {}
        for run in _runs(self.memory):
            at = [b.binary_bits(ops.ADD, self.offset, run.offset)]
            loaded = b.load(self.ref, at, run.scalar.type, len(run.positions))
            for index, value in enumerate(from_stored(b, loaded, run.scalar)):
                found[run.positions[index]] = value
        return [found[position] for position in range(len(found))]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        for run in _runs(self.memory):
            at = [b.binary_bits(ops.ADD, self.offset, run.offset)]
            b.store(self.ref, at, to_stored(b, [values[n] for n in run.positions], run.scalar))


class _Run:
    """Up to four scalars that are adjacent in memory, and their positions in the value."""

    def __init__(self, offset: int, scalar: ScalarType, positions: list[int]) -> None:
        self.offset = offset
        self.scalar = scalar
        self.positions = positions


def _runs(memory: MemoryType, offset: int = 0, first: int = 0) -> list[_Run]:
    if isinstance(memory, ScalarType):
        return [_Run(offset, memory, [first])]
    if isinstance(memory, VectorType):
        return [_Run(offset, memory.element, list(range(first, first + memory.count)))]
    runs: list[_Run] = []
    if isinstance(memory, MatrixType):
        width, end = memory.vector.count, first + memory.scalar_count()
        for n in range(width if memory.transposed else memory.count):
            row = range(first + n * width, first + (n + 1) * width)
            positions = range(first + n, end, width) if memory.transposed else row
            runs.append(_Run(offset + n * memory.stride, memory.vector.element, list(positions)))
    elif isinstance(memory, ArrayType):
        count = memory.element.scalar_count()
        for n in range(memory.length):
            runs += _runs(memory.element, offset + n * memory.stride, first + n * count)
    elif isinstance(memory, StructType):
        for member in memory.members:
            runs += _runs(member.type, offset + member.offset, first)
            first += member.type.scalar_count()
    return runs
