"""The LLVM types of resources, and the annotations from which reflection describes them."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module, types
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MatrixType,
    Member,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.llvm import model
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.writing.resources import Resource, component_type
from wavec.llvm.model import MetadataNode, MetadataString, Type, Value
from wavec.llvm.writing.instructions import TYPES

_IMAGE_CLASSES: Final = (
    "", "Texture1D", "Texture2D", "Texture2DMS", "Texture3D", "TextureCube", "Texture1DArray",
    "Texture2DArray", "Texture2DMSArray", "TextureCubeArray", "Buffer",
)  # fmt: skip
_UNTYPED_ROW: Final = VectorType(ScalarType(types.I32, layout.UNSIGNED), 4)


def _cxx_name(type: MemoryType) -> str:
    if isinstance(type, ScalarType):
        if type.type.is_float or type.kind == layout.BOOLEAN:
            return "bool" if type.kind == layout.BOOLEAN else TYPES[type.type].name
        name = {16: "short", 64: "long long"}.get(type.type.bits, "int")
        return name if type.kind == layout.SIGNED else f"unsigned {name}"
    if isinstance(type, VectorType):
        return f"vector<{_cxx_name(type.element)}, {type.count}>"
    if isinstance(type, MatrixType):
        return f"matrix<{_cxx_name(type.vector.element)}, {type.count}, {type.vector.count}>"
    if isinstance(type, ArrayType):
        return f"{_cxx_name(type.element)} [{type.length}]"
    assert isinstance(type, StructType)
    return type.name


def _class_name(resource: Resource, kind: str, element: MemoryType | None) -> str:
    """Reflection tells an append buffer from other structured buffers by this name."""
    prefix = "RW" if resource.group == enums.UAV else ""
    if resource.has(module.APPEND | module.CONSUME):
        prefix = "Append" if resource.has(module.APPEND) else "Consume"
    elif resource.has(module.ORDERED):
        prefix = "RasterizerOrdered"
    if element is None:
        return f"struct.{prefix}{kind}"
    argument = _cxx_name(element)
    return f"class.{prefix}{kind}<{argument}{' ' * argument.endswith('>')}>"


class Declarations:
    """Declare constant buffers first: a struct's annotation holds its offsets in one of those."""

    def __init__(self, target: model.Module) -> None:
        self.target = target
        self._described: dict[Type, tuple[StructType, set[int]]] = {}
        self._known: dict[StructType, Type] = {}

    def symbol(self, resource: Resource) -> Value:
        type = self._resource_type(resource)
        if resource.variable.shape:
            type = self.target.array_type(type, resource.variable.resource_count())
        return self.target.undef(self.target.pointer_type(type))

    def _resource_type(self, resource: Resource) -> Type:
        content, target = resource.variable.content, self.target
        if resource.kind == enums.SAMPLER:
            name = "struct.SamplerComparisonState" if resource.compares else "struct.SamplerState"
            return target.named_struct(name, [model.I32])
        if isinstance(content, ImageType):
            count = content.components
            texel = VectorType(content.element, count) if count > 1 else content.element
            name = _class_name(resource, _IMAGE_CLASSES[resource.kind], texel)
            return target.named_struct(name, [self._type(texel)])
        if resource.kind == enums.RAW_BUFFER:
            return target.named_struct(
                _class_name(resource, "ByteAddressBuffer", None), [model.I32]
            )
        if resource.kind == enums.STRUCTURED_BUFFER:
            assert isinstance(content, ArrayType)
            name = _class_name(resource, "StructuredBuffer", content.element)
            return self._struct(name, StructType("", [Member("h", content.element)]), set())
        if isinstance(content, StructType) and resource.has(module.ANONYMOUS):
            return self._struct(resource.name, content, resource.used_members)
        if isinstance(content, layout.RawType):
            content = ArrayType(_UNTYPED_ROW, (resource.size + 15) // 16, 16)
        return self._struct(resource.name, StructType("", [Member(resource.name, content)]), {0})

    def _type(self, type: MemoryType) -> Type:
        target = self.target
        if isinstance(type, ScalarType):
            return model.I32 if type.kind == layout.BOOLEAN else TYPES[type.type]
        if isinstance(type, VectorType):
            return target.vector_type(self._type(type.element), type.count)
        if isinstance(type, MatrixType):
            major, minor = type.count, type.vector.count
            if type.transposed:
                major, minor = minor, major
            return target.array_type(
                target.vector_type(self._type(type.vector.element), minor), major
            )
        if isinstance(type, ArrayType):
            return target.array_type(self._type(type.element), type.length)
        assert isinstance(type, StructType)
        if type not in self._known:
            self._known[type] = self._struct(f"struct.{type.name or 'anon'}", type, set())
        return self._known[type]

    def _struct(self, wanted: str, source: StructType, used: set[int]) -> Type:
        members = [self._type(member.type) for member in source.members]
        name = wanted = wanted or "anon"
        copies = 0
        while True:
            type = self.target.named_struct(name, members)
            described = self._described.setdefault(type, (source, used))[0]
            names = [member.name for member in described.members]
            if type.members == members and names == [member.name for member in source.members]:
                return type
            copies += 1
            name = f"{wanted}.{copies}"

    def annotations(self, entry: model.Function) -> list[MetadataNode]:
        word = self.target.i32
        structs: list[Value | None] = [word(0)]
        for type, (source, used) in self._described.items():
            fields: list[Value | None] = [word(source.size())]
            for index, member in enumerate(source.members):
                fields.append(self._field(member, index in used))
            structs += [self.target.undef(type), MetadataNode(fields)]
        nothing = MetadataNode([])
        result = MetadataNode([word(0), nothing, nothing])
        function = MetadataNode([word(1), entry, MetadataNode([result])])
        return [MetadataNode(structs), function] if self._described else [function]

    def _field(self, member: Member, is_used: bool) -> MetadataNode:
        word = self.target.i32
        tags: list[Value | None] = [word(enums.NAME_TAG), MetadataString(member.name)]
        type = member.type
        while isinstance(type, ArrayType):
            type = type.element
        if isinstance(type, MatrixType):
            order = enums.COLUMN_MAJOR if type.transposed else enums.ROW_MAJOR
            shape = MetadataNode([word(type.count), word(type.vector.count), word(order)])
            tags += [word(enums.MATRIX_TAG), shape]
            type = type.vector
        tags += [word(enums.OFFSET_TAG), word(member.offset)]
        scalar = type.element if isinstance(type, VectorType) else type
        if isinstance(scalar, ScalarType):
            tags += [word(enums.COMPONENT_TAG), word(component_type(scalar))]
        if is_used:
            tags += [word(enums.USED_TAG), self.target.scalar(model.I1, 1)]
        return MetadataNode(tags)
