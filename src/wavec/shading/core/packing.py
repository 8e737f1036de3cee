"""Where each scalar of a type lies in a buffer, under each API's rules."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    Member,
    MemoryType,
    StructType,
    VectorType,
    round_up,
)
from wavec.shading.core.types import (
    INHERITED_ORDER,
    MAX_SHORT,
    STRAIGHT,
    TRANSPOSED,
    UINT,
    Array,
    Numeric,
    Resource,
    Struct,
    Type,
    innermost,
    stored_scalar,
)

REGISTER: Final = 16  # bytes


class Rule:
    def __init__(
        self,
        aligns_vectors: bool = False,
        aligns_to_registers: bool = False,
        relaxes_members: bool = False,
        pads_tails: bool = True,
    ) -> None:
        self.aligns_vectors = aligns_vectors  # to their size, three components counting as four
        self.aligns_to_registers = aligns_to_registers  # arrays, matrices and structs
        self.relaxes_members = relaxes_members  # a vector goes wherever it fits in one register
        self.pads_tails = pads_tails  # or else the next member may start in the padding


NO_LAYOUT: Final = Rule()  # for memory that the application never sees
SCALAR: Final = Rule()  # also Direct3D's structured buffers
STD430: Final = Rule(aligns_vectors=True)
STD140: Final = Rule(aligns_vectors=True, aligns_to_registers=True)
RELAXED_STD430: Final = Rule(aligns_vectors=True, relaxes_members=True)
RELAXED_STD140: Final = Rule(aligns_vectors=True, aligns_to_registers=True, relaxes_members=True)
CONSTANT_BUFFER: Final = Rule(aligns_to_registers=True, relaxes_members=True, pads_tails=False)


class Packed:
    def __init__(self, memory: MemoryType, size: int, alignment: int) -> None:
        self.memory = memory
        self.size = size
        self.alignment = alignment


def pack(type: Type, rule: Rule, order: int = STRAIGHT) -> Packed:
    """Lay out a type. In a buffer, a struct's resources take no room and are no members."""
    if isinstance(type, Numeric):
        return _pack_numeric(type, rule, order)
    if isinstance(type, Array):
        packed = repeat(pack(type.element, rule, order), type.length, rule)
        assert isinstance(packed.memory, ArrayType)
        packed.memory.spec_length = type.spec_length
        return packed
    if isinstance(type, Struct):
        return _pack_struct(type, rule, order)
    return _pack_numeric(UINT.vector(2), rule, order)


def is_resource(type: Type) -> bool:
    """Whether it is a resource or an array of them."""
    return type.has_resources and isinstance(innermost(type), Resource)


def _pack_numeric(type: Numeric, rule: Rule, order: int) -> Packed:
    element = stored_scalar(type.scalar, rule is not NO_LAYOUT)
    size = element.size()
    if type.count == 1:
        return Packed(element, size, size)
    transposed = order == TRANSPOSED and rule is not NO_LAYOUT
    if type.rows > 1 and type.columns > 1:
        stored, count = (type.rows, type.columns) if transposed else (type.columns, type.rows)
        packed = repeat(_pack_numeric(type.scalar.vector(stored), rule, order), count, rule)
        assert isinstance(packed.memory, ArrayType)
        vector = VectorType(element, type.columns)
        packed.memory = MatrixType(vector, type.rows, packed.memory.stride, transposed)
        return packed
    is_across_registers = type.rows > 0 and (type.rows == 1) == transposed
    if (rule is CONSTANT_BUFFER and is_across_registers) or type.count > MAX_SHORT:
        return repeat(Packed(element, size, size), type.count, rule)
    alignment = size * (2 if type.count == 2 else 4) if rule.aligns_vectors else size
    return Packed(VectorType(element, type.count), size * type.count, alignment)


def repeat(element: Packed, length: int, rule: Rule) -> Packed:
    alignment = max(element.alignment, REGISTER if rule.aligns_to_registers else 1)
    stride = 0 if rule is NO_LAYOUT else round_up(element.size, alignment)
    size = stride * length
    if length and not rule.pads_tails:
        size += element.size - stride
    return Packed(ArrayType(element.memory, length, stride), size, alignment)


def _pack_struct(type: Struct, rule: Rule, order: int) -> Packed:
    members: list[Member] = []
    end = size = 0
    alignment = 1
    for field in type.fields:
        if rule is not NO_LAYOUT and is_resource(field.type):
            continue
        packed = pack(field.type, rule, order if field.order == INHERITED_ORDER else field.order)
        offset = field.offset if field.offset >= 0 else next_offset(end, packed, rule)
        if field.alignment:
            offset = round_up(offset, field.alignment)
        members.append(Member(field.name, packed.memory, 0 if rule is NO_LAYOUT else offset))
        end = offset + packed.size
        size = max(size, end)
        alignment = max(alignment, packed.alignment)
    if rule.aligns_to_registers and size:
        alignment = max(alignment, REGISTER)
    if rule.pads_tails:
        size = round_up(size, alignment)
    return Packed(StructType(type.name, members), size, alignment)


def next_offset(end: int, packed: Packed, rule: Rule) -> int:
    memory = packed.memory
    if not (rule.relaxes_members and isinstance(memory, VectorType)):
        return round_up(end, packed.alignment)
    scalar_size = memory.element.size()
    offset = round_up(end, scalar_size if scalar_size <= 4 else packed.alignment)
    straddles = offset % REGISTER + packed.size > REGISTER
    return round_up(offset, REGISTER) if straddles else offset
