"""The names that DXC gives to the types of resources, which engines' reflection looks for."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.layout import (
    BOOLEAN,
    BUFFER,
    SUBPASS,
    UNSIGNED,
    ArrayType,
    ImageType,
    MatrixType,
    Member,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.module import Variable
from wavec.ir.types import F16, F32, F64

_FLOAT_NAMES: Final = {F16: "half", F32: "float", F64: "double"}
_INTEGER_NAMES: Final = {8: "char", 16: "short", 32: "int", 64: "long"}


def resource_kind(variable: Variable, was_raw: bool) -> str:
    """HLSL's name for the type of a resource."""
    content = variable.content
    access = "RasterizerOrdered" if variable.traits & m.ORDERED else ""
    access = access or ("RW" if variable.is_writable() else "")
    if isinstance(content, ImageType):
        samples = "MS" if content.multisampled else ""
        if content.dimension in (BUFFER, SUBPASS):
            return access + "Buffer" if content.dimension == BUFFER else "SubpassInput" + samples
        layers = "Array" if content.arrayed else ""
        return f"{access}Texture{content.dimension}{samples}{layers}"
    if variable.space == m.PUSH:
        return "PushConstant"
    if variable.space == m.UNIFORM:
        return "cbuffer" if variable.traits & m.ANONYMOUS else "ConstantBuffer"
    if was_raw:
        return access + "ByteAddressBuffer"
    if isinstance(content, StructType):
        return "tbuffer" if variable.traits & m.ANONYMOUS else "TextureBuffer"
    if variable.traits & (m.APPEND | m.CONSUME):
        access = "Append" if variable.traits & m.APPEND else "Consume"
    return access + "StructuredBuffer"


def block_type(variable: Variable, was_raw: bool, renames: bool) -> StructType:
    """The struct that a buffer is declared as. A block keeps its own name unless `renames`."""
    content, name = variable.content, f"type.{resource_kind(variable, was_raw)}"
    if isinstance(content, StructType):
        if not renames or content.name.startswith("type."):
            return content
        if variable.traits & m.ANONYMOUS:
            return StructType(f"type.{variable.name}", content.members)
        return StructType(f"{name}.{content.name}", content.members)
    if isinstance(content, ArrayType) and not was_raw:
        name += "." + _type_name(content.element)
    return StructType(name, [Member("", content)])


def _type_name(type: MemoryType) -> str:
    if isinstance(type, ScalarType):
        if type.kind == BOOLEAN:
            return "bool"
        if type.type.is_float:
            return _FLOAT_NAMES[type.type]
        return ("u" if type.kind == UNSIGNED else "") + _INTEGER_NAMES[type.type.bits]
    if isinstance(type, VectorType):
        return f"v{type.count}{_type_name(type.element)}"
    if isinstance(type, MatrixType):
        return f"mat{type.count}{_type_name(type.vector)}"
    if isinstance(type, ArrayType):
        return _type_name(type.element)
    return type.name if isinstance(type, StructType) else ""
