"""Reads the declarations of types."""

from __future__ import annotations

from typing import Final

from wavec.ir.folding import specialized, usable_length
from wavec.ir.layout import (
    BOOLEAN,
    BUFFER,
    FLOAT,
    SIGNED,
    SUBPASS,
    UNSIGNED,
    ArrayType,
    ImageType,
    MatrixType,
    Member,
    MemoryType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.nodes import Const
from wavec.ir.types import BOOL, FLOATS, INTEGERS
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.grammar import name_of
from wavec.spirv.reading.context import Context
from wavec.spirv.reading.entities import SpirvType
from wavec.spirv.vocabulary import DIMENSIONS, IMAGE_FORMATS
from wavec.support.limits import MAX_NESTING, MAX_SPIRV_MEMBERS, MAX_VALUE_SCALARS

TYPE_OPCODES: Final = {
    o.TypeVoid, o.TypeBool, o.TypeInt, o.TypeFloat, o.TypeVector, o.TypeMatrix, o.TypeImage,
    o.TypeSampler, o.TypeSampledImage, o.TypeArray, o.TypeRuntimeArray, o.TypeStruct,
    o.TypePointer, o.TypeFunction,
}  # fmt: skip
_DIMENSION_NAMES: Final = {number: name for name, number in DIMENSIONS.items()}


def read_type(c: Context) -> None:
    opcode = c.instruction.opcode
    type = SpirvType(c.literal(0), opcode, MemoryType())
    if opcode in (o.TypeBool, o.TypeInt, o.TypeFloat):
        scalar = _scalar(c)
        type.memory, type.scalar, type.count, type.is_value = scalar, scalar.type, 1, True
    elif opcode in (o.TypeVector, o.TypeMatrix):
        _vector_or_matrix(c, type)
    elif opcode in (o.TypeArray, o.TypeRuntimeArray):
        _array(c, type)
    elif opcode == o.TypeStruct:
        _struct(c, type)
    elif opcode in (o.TypeImage, o.TypeSampledImage):
        _image(c, type)
    elif opcode == o.TypeSampler:
        type.memory = SamplerType()
    elif opcode == o.TypePointer:
        type.parts = [c.type(2)]
    c.entities[type.id] = type


def _scalar(c: Context) -> ScalarType:
    if c.instruction.opcode == o.TypeBool:
        return ScalarType(BOOL, BOOLEAN)
    bits = c.literal(1)
    if c.instruction.opcode == o.TypeFloat:
        c.require(bits in FLOATS and c.operand_count() == 2, "this kind of float is not supported")
        return ScalarType(FLOATS[bits], FLOAT)
    c.require(bits in INTEGERS and bits > 1, f"{bits}-bit integers are not supported")
    return ScalarType(INTEGERS[bits], SIGNED if c.literal(2) else UNSIGNED)


def _compose(c: Context, type: SpirvType, parts: list[SpirvType], repeats: int) -> None:
    type.parts = parts
    type.length = repeats * len(parts)
    type.count = repeats * sum([part.count for part in parts])
    type.weight = 1 + repeats * sum([part.weight for part in parts])
    type.nodes = 1 + sum([part.nodes for part in parts])
    type.depth = 1 + max([part.depth for part in parts], default=0)
    small = type.weight <= 2 * MAX_VALUE_SCALARS and type.count <= MAX_VALUE_SCALARS
    is_data = repeats > 0 and small and all(part.is_value or part.is_specialized for part in parts)
    is_fixed = not isinstance(type.memory, ArrayType) or type.memory.spec_length is None
    type.is_value = is_data and is_fixed and all(part.is_value for part in parts)
    type.is_specialized = is_data and not type.is_value
    c.require(type.depth <= MAX_NESTING, f"types nest deeper than the limit of {MAX_NESTING}")
    c.require(
        type.nodes <= MAX_SPIRV_MEMBERS,
        f"a type has more than the limit of {MAX_SPIRV_MEMBERS} members",
    )


def _vector_or_matrix(c: Context, type: SpirvType) -> None:
    element, count = c.type(1), c.literal(2)
    c.require(2 <= count <= 4, f"{count} components are not supported")
    if type.opcode == o.TypeVector and isinstance(element.memory, ScalarType):
        type.memory = VectorType(element.memory, count)
    elif type.opcode == o.TypeMatrix and isinstance(element.memory, VectorType):
        type.memory = MatrixType(element.memory, count)
    else:
        raise c.error("its element has the wrong type")
    type.scalar = element.scalar
    _compose(c, type, [element], count)


def _array(c: Context, type: SpirvType) -> None:
    element = c.type(1)
    array = ArrayType(element.memory, 0, c.decoration(e.DecorationArrayStride, type.id, absent=0))
    if type.opcode == o.TypeArray:
        length = c.as_word(c.scalar(2))
        if not isinstance(length, Const):
            length = usable_length(length)
        array.length = specialized(length, {}).bits
        array.spec_length = None if isinstance(length, Const) else length
        c.require(array.length > 0, "an array needs a length")
    type.memory = array
    _compose(c, type, [element], array.length)


def _struct(c: Context, type: SpirvType) -> None:
    parts = [c.type(index) for index in range(1, c.operand_count())]
    members: list[Member] = []
    for index, part in enumerate(parts):
        memory = part.memory
        stride = c.decoration(e.DecorationMatrixStride, type.id, index, 0)
        if stride:
            memory = _with_matrix_layout(
                memory, stride, c.has(e.DecorationRowMajor, type.id, index)
            )
        offset = c.decoration(e.DecorationOffset, type.id, index, 0)
        members.append(Member(c.name(type.id, index) or f"_m{index}", memory, offset))
    type.memory = StructType(c.name(type.id) or f"_{type.id}", members)
    _compose(c, type, parts, 1)


def _with_matrix_layout(type: MemoryType, stride: int, row_major: bool) -> MemoryType:
    if isinstance(type, MatrixType):
        return MatrixType(type.vector, type.count, stride, row_major)
    if not isinstance(type, ArrayType):
        return type
    element = _with_matrix_layout(type.element, stride, row_major)
    array = ArrayType(element, type.length, type.stride)
    array.spec_length = type.spec_length
    return array


def _image(c: Context, type: SpirvType) -> None:
    inner = c.type(1).memory
    if type.opcode == o.TypeSampledImage:
        if not isinstance(inner, ImageType):
            raise c.error("its operand is not an image")
        type.memory = combined = inner.copy()
        combined.combined = inner.dimension != BUFFER
        return
    if not isinstance(inner, ScalarType) or inner.type is BOOL:
        raise c.error("its texels are not numbers")
    dimension = _DIMENSION_NAMES.get(c.literal(2), "")
    c.require(bool(dimension), f"the dimension {name_of('Dim', c.literal(2))} is not supported")
    c.require(c.literal(7) < len(IMAGE_FORMATS), "its format is unknown")
    image = type.memory = ImageType(dimension, inner)
    image.depth = c.literal(3) == 1
    image.arrayed = bool(c.literal(4))
    image.multisampled = bool(c.literal(5))
    type.is_storage_image = c.literal(6) == 2 and dimension != SUBPASS
    if c.literal(7) or type.is_storage_image or dimension == BUFFER:
        image.format = IMAGE_FORMATS[c.literal(7)]
    if c.literal(7):
        image.components = _channel_count(image.format)


def _channel_count(format: str) -> int:
    if format.startswith("rgb"):
        return 4
    return 3 if format.startswith("r11f") else 2 if format.startswith("rg") else 1
