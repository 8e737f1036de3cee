"""Where the scalars of a resource lie, and what they are called."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Final

from wavec.ir import ops
from wavec.ir.access import byte_address, variable_of
from wavec.ir.layout import (
    BUFFER,
    FLOAT,
    UNSIGNED,
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    RawType,
    ScalarType,
    StructType,
    VectorType,
    round_up,
)
from wavec.ir.module import Variable
from wavec.ir.nodes import Op, Value
from wavec.ir.types import I32, Type
from wavec.run.interface import plain_element
from wavec.support.diagnostics import error_at

WORD: Final = ScalarType(I32, UNSIGNED)

_COMPONENTS: Final = "xyzw"
_LONG_ARRAY: Final = 1 << 14  # scalars
_MOST_FIELDS: Final = 1 << 18


@dataclass(frozen=True, slots=True)
class Field:
    offset: int
    scalar: ScalarType
    name: str = ""  # what follows the variable's name

    @property
    def end(self) -> int:
        return self.offset + self.scalar.size()


@dataclass
class Layout:
    """Fixed fields, and then any number of elements, which start `stride` bytes apart."""

    head: list[Field] = field(default_factory=list)
    element: list[Field] = field(default_factory=list)
    start: int = 0
    stride: int = 0
    array_name: str = ""
    is_raw: bool = False

    def size_for(self, elements: int) -> int:
        """Blocks end at a multiple of 16 bytes, as APIs have them."""
        if self.stride:
            return self.start + elements * self.stride
        return round_up(max((each.end for each in self.head), default=1), 16)

    def elements_in(self, size: int) -> int:
        return max(-(-(size - self.start) // self.stride), 0) if self.stride else 0

    def fields(self, size: int) -> Iterator[Field]:
        yield from (each for each in self.head if each.end <= size)
        for index in range(self.elements_in(size)):
            for each in self.element:
                if (placed := self._placed(each, index)).end <= size:
                    yield placed

    def field_at(self, offset: int) -> Field | None:
        """The field that holds a byte, or None in padding."""
        if not self.stride or offset < self.start:
            return _holder(self._sorted_head, offset)
        index, within = divmod(offset - self.start, self.stride)
        found = _holder(self._sorted_element, within)
        return None if found is None else self._placed(found, index)

    def _placed(self, each: Field, index: int) -> Field:
        offset = self.start + index * self.stride + each.offset
        name = f" at byte {offset}" if self.is_raw else f"{self.array_name}[{index}]{each.name}"
        return Field(offset, each.scalar, name)

    @cached_property
    def _sorted_head(self) -> list[Field]:
        return sorted(self.head, key=lambda each: each.offset)

    @cached_property
    def _sorted_element(self) -> list[Field]:
        return sorted(self.element, key=lambda each: each.offset)


def _holder(fields: list[Field], offset: int) -> Field | None:
    position = bisect_right(fields, offset, key=lambda each: each.offset)
    return fields[position - 1] if position and offset < fields[position - 1].end else None


def layout_of(variable: Variable) -> Layout:
    type = variable.content
    if isinstance(type, RawType):
        return Layout(element=[Field(0, WORD)], stride=WORD.size(), is_raw=True)
    if isinstance(type, ImageType):
        return texel_layout(plain_element(type), type.channels())
    tail = _open_end(type)
    count = type.scalar_count()
    if tail is not None:
        count += tail.element.scalar_count() - tail.scalar_count()
    if count > _MOST_FIELDS:
        message = f"'{variable.name}' has more than the {_MOST_FIELDS} scalars that can be checked"
        raise error_at(variable.location, message)
    layout = Layout()
    layout.head = list(_fields(type, 0, "", layout, tail))
    return layout


def _open_end(type: MemoryType) -> ArrayType | None:
    """The array that ends a block, if it has no length or a great one."""
    while isinstance(type, StructType) and type.members:
        type = type.members[-1].type
    if isinstance(type, ArrayType) and (not type.length or type.scalar_count() > _LONG_ARRAY):
        return type
    return None


def is_texture(variable: Variable | None) -> bool:
    type = variable and variable.content
    return isinstance(type, ImageType) and type.dimension != BUFFER


def texel_layout(scalar: ScalarType, channels: int) -> Layout:
    names = [f".{letter}" for letter in _COMPONENTS[:channels]] if channels > 1 else [""]
    texel = [Field(i * scalar.size(), scalar, name) for i, name in enumerate(names)]
    return Layout(element=texel, stride=channels * scalar.size())


def _fields(
    type: MemoryType, offset: int, name: str, layout: Layout, tail: ArrayType | None
) -> Iterator[Field]:
    """The fixed fields. The array `tail` is recorded in `layout` instead."""
    if isinstance(type, ScalarType):
        yield Field(offset, type, name)
    elif isinstance(type, VectorType):
        for i in range(type.count):
            yield Field(offset + i * type.element.size(), type.element, f"{name}.{_COMPONENTS[i]}")
    elif isinstance(type, MatrixType):
        for i in range(type.count):
            for j in range(type.vector.count):
                at = offset + i * type.vector_stride() + j * type.component_stride()
                yield Field(at, type.vector.element, f"{name}[{i}][{j}]")
    elif isinstance(type, StructType):
        for position, member in enumerate(type.members):
            inner = f"{name}.{member.name or position}"
            inner_tail = tail if member is type.members[-1] else None
            yield from _fields(member.type, offset + member.offset, inner, layout, inner_tail)
    elif isinstance(type, ArrayType) and type is not tail:
        for i in range(type.length):
            yield from _fields(type.element, offset + i * type.stride, f"{name}[{i}]", layout, None)
    elif isinstance(type, ArrayType):
        layout.element = list(_fields(type.element, 0, "", layout, None))
        layout.start, layout.array_name = offset, name
        layout.stride = type.stride or type.element.size()


def scalar_of(type: Type) -> ScalarType:
    return ScalarType(type, FLOAT if type.is_float else UNSIGNED)


class Readings:
    """The types as which a shader reads its buffers, for memory that declares only words."""

    def __init__(self, all_ops: list[Op]) -> None:
        self.fixed: dict[Variable, dict[int, Field]] = {}  # at constant offsets, or in an element
        self.moving: dict[Variable, list[ScalarType]] = {}  # anywhere in raw memory
        as_float: dict[Value, Type] = {
            op.args[0]: op.type for op in all_ops if op.info is ops.BITCAST and op.type.is_float
        }
        for op in all_ops:
            if op.info is not ops.LOAD:
                continue
            variable, address = variable_of(op.args[0]), byte_address(op)
            for position, result in enumerate(op.results):
                scalar = scalar_of(as_float.get(result, result.type))
                if address.terms and isinstance(variable.content, RawType):
                    self.moving.setdefault(variable, []).append(scalar)
                else:
                    offset = address.offset + position * address.step
                    self.fixed.setdefault(variable, {})[offset] = Field(offset, scalar)

    def retyped(self, variable: Variable, layout: Layout) -> Layout:
        """`layout`, with floats for the words of an element that are read as floats."""
        if layout.is_raw or not layout.stride:
            return layout
        floats = {
            (offset - layout.start) % layout.stride: each.scalar
            for offset, each in self.fixed.get(variable, {}).items()
            if each.scalar.type.is_float and offset >= layout.start
        }
        element = [
            replace(each, scalar=floats[each.offset])
            if each.offset in floats and floats[each.offset].size() == each.scalar.size()
            else each
            for each in layout.element
        ]
        return replace(layout, element=element)
