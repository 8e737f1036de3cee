"""The types of a source language. Each exists once in a compile, so they compare by identity.

A value of any type lowers to a flat list of `count` scalars.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import layout
from wavec.ir import types as ir
from wavec.ir.layout import BOOLEAN, FLOAT, SIGNED, UNSIGNED, ImageType, MemoryType
from wavec.ir.nodes import Value

# `Field.order`: whether a matrix is stored with its components, or its vectors, far apart.
INHERITED_ORDER: Final = -1
STRAIGHT: Final = 0
TRANSPOSED: Final = 1

MAX_SHORT: Final = 4  # components. The IR has no longer vector, so one lies in memory as an array.


class Type:
    def __init__(self, name: str, count: int) -> None:
        self.name = name
        self.count = count
        self.depth = 0
        self.weight = max(count, 1)  # as `count`, but a resource or an empty struct is 1
        self.has_resources = False
        self.has_bit_fields = False
        self.is_specialized = False  # some length in it is, so `count` is only the default
        self._arrays: dict[int, Array] | None = None

    def scalars(self) -> list[Scalar]:
        """The type of each scalar that is stored."""
        return []

    def array(self, length: int) -> Array:
        if self._arrays is None:
            self._arrays = {}
        array = self._arrays.get(length)
        if array is None:
            array = self._arrays[length] = Array(self, length)
        return array

    def __str__(self) -> str:
        return self.name


class Scalar:
    """An element type. Of two in one expression, the higher `rank` wins."""

    def __init__(self, name: str, kind: str, type: ir.Type, rank: int) -> None:
        self.name = name
        self.kind = kind
        self.ir = type
        self.rank = rank
        self.is_float = kind == FLOAT
        self.is_signed = kind == SIGNED
        self.is_integer = kind in (SIGNED, UNSIGNED)
        self.is_literal = False  # it takes on the type of whatever it meets
        self.min_precision = False
        self.underlying: Scalar | None = None  # of an enum
        self.is_scoped = False  # an enum that converts only by a cast
        self.enumerators: list[int] = []
        self._shapes: dict[int, Numeric] = {}
        self.type = self.shaped(0, 0)

    def shaped(self, rows: int, columns: int) -> Numeric:
        key = columns * 8 + rows
        shape = self._shapes.get(key)
        if shape is None:
            shape = self._shapes[key] = Numeric(self, rows, columns)
        return shape

    def vector(self, count: int) -> Numeric:
        """A vector, or the scalar itself for a count of 1."""
        return self.shaped(0, count) if count > 1 else self.type


class Numeric(Type):
    """A scalar (no rows or columns), a vector (no rows) or a matrix.

    `m[i]` is a row, so GLSL's columns are rows here.
    """

    def __init__(self, scalar: Scalar, rows: int, columns: int) -> None:
        suffix = f"{rows}x{columns}" if rows else str(columns) if columns else ""
        name = f"vector<{scalar.name}, {columns}>" if columns > MAX_SHORT else scalar.name + suffix
        super().__init__(name, max(rows, 1) * max(columns, 1))
        self.scalar = scalar
        self.rows = rows
        self.columns = columns

    def scalars(self) -> list[Scalar]:
        return [self.scalar] * self.count

    def of(self, scalar: Scalar) -> Numeric:
        """The same shape with other elements."""
        return self if scalar is self.scalar else scalar.shaped(self.rows, self.columns)

    def element(self) -> Numeric:
        """What a subscript gives."""
        return self.scalar.shaped(0, self.columns) if self.rows else self.scalar.type


class Array(Type):
    """A `length` of 0 is unbounded."""

    def __init__(self, element: Type, length: int) -> None:
        base, bracket, inner = element.name.partition("[")
        super().__init__(f"{base}[{length or ''}]{bracket}{inner}", element.count * length)
        self.element = element
        self.length = length
        self.spec_length: Value | None = None
        self.depth = element.depth + 1
        self.weight = element.weight * max(length, 1)
        self.has_resources = element.has_resources
        self.has_bit_fields = element.has_bit_fields
        self.is_specialized = element.is_specialized

    def scalars(self) -> list[Scalar]:
        return self.element.scalars() * self.length


class Field:
    """What a struct stores: a member, a base class, or a word shared by bit fields."""

    def __init__(self, name: str, type: Type) -> None:
        self.name = name
        self.type = type
        self.start = 0  # among the struct's scalars
        self.order = INHERITED_ORDER
        self.offset = -1  # in bytes, where the source gives one
        self.alignment = 0  # likewise
        self.is_precise = False
        self.bit_fields: list[BitRange] | None = None  # those with a name, in such a word


class BitRange:
    def __init__(self, scalar: Scalar, offset: int, width: int) -> None:
        self.scalar = scalar
        self.offset = offset
        self.width = width
        self.is_signed = scalar.is_signed


class Struct(Type):
    def __init__(self, name: str) -> None:
        super().__init__(name, 0)
        self.fields: list[Field] = []

    def add(self, field: Field) -> None:
        field.start = self.count
        self.weight = field.type.weight + (self.weight if self.fields else 0)
        self.fields.append(field)
        self.count += field.type.count
        self.depth = max(self.depth, field.type.depth + 1)
        self.has_resources |= field.type.has_resources
        self.has_bit_fields |= field.type.has_bit_fields
        self.is_specialized |= field.type.is_specialized

    def scalars(self) -> list[Scalar]:
        return [scalar for field in self.fields for scalar in field.type.scalars()]


class Resource(Type):
    """A buffer, an image or a sampler.

    As a value it is two words, the number of its variable and its index in that variable's
    array, so that it can be copied, selected and stored like any other.
    """

    def __init__(self, name: str, space: str, traits: int, memory: MemoryType) -> None:
        super().__init__(name, 2)
        self.weight = 1
        self.space = space
        self.traits = traits
        self.memory = memory
        self.element: Type = VOID  # a texel, a buffer's element or a block's struct
        self.has_resources = True

    def scalars(self) -> list[Scalar]:
        return [UINT, UINT]

    def image(self) -> ImageType:
        memory = self.memory
        assert isinstance(memory, ImageType)
        return memory


VOID: Final = Type("void", 0)
STRING: Final = Type("string", 0)

BOOL: Final = Scalar("bool", BOOLEAN, ir.BOOL, 0)
INT8: Final = Scalar("int8_t", SIGNED, ir.I8, 10)
UINT8: Final = Scalar("uint8_t", UNSIGNED, ir.I8, 11)
INT16: Final = Scalar("int16_t", SIGNED, ir.I16, 20)
UINT16: Final = Scalar("uint16_t", UNSIGNED, ir.I16, 21)
INT: Final = Scalar("int", SIGNED, ir.I32, 30)
UINT: Final = Scalar("uint", UNSIGNED, ir.I32, 31)
INT64: Final = Scalar("int64_t", SIGNED, ir.I64, 40)
UINT64: Final = Scalar("uint64_t", UNSIGNED, ir.I64, 41)
FLOAT16: Final = Scalar("half", FLOAT, ir.F16, 60)
FLOAT32: Final = Scalar("float", FLOAT, ir.F32, 70)
FLOAT64: Final = Scalar("double", FLOAT, ir.F64, 80)


def stored_scalar(scalar: Scalar, external: bool) -> layout.ScalarType:
    """How a scalar lies in memory. Outside the shader, a boolean is a word."""
    type = ir.I32 if external and scalar is BOOL else scalar.ir
    return layout.ScalarType(type, scalar.kind, scalar.min_precision)


def innermost(type: Type) -> Type:
    """The element type of an array, however many dimensions it has."""
    while isinstance(type, Array):
        type = type.element
    return type
