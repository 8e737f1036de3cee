"""GLSL's built-in types, and how it spells a type in a message."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout
from wavec.ir.layout import ImageType, SamplerType
from wavec.ir.module import IMAGE, SAMPLER, WRITABLE
from wavec.shading.core import types as core
from wavec.shading.core.types import Array, Numeric, Resource, Scalar, Type

# fmt: off

# The name of each scalar, the prefix of its vectors, and the feature that those need.
_SCALARS: Final = [
    (core.BOOL, "bool", "b", ""), (core.INT, "int", "i", ""), (core.UINT, "uint", "u", ""),
    (core.FLOAT32, "float", "", ""), (core.FLOAT64, "double", "d", "float64 double"),
    (core.INT8, "int8_t", "i8", "int8"), (core.UINT8, "uint8_t", "u8", "int8"),
    (core.INT16, "int16_t", "i16", "int16"), (core.UINT16, "uint16_t", "u16", "int16"),
    (core.INT, "int32_t", "i32", "int32"), (core.UINT, "uint32_t", "u32", "int32"),
    (core.INT64, "int64_t", "i64", "int64"), (core.UINT64, "uint64_t", "u64", "int64"),
    (core.FLOAT16, "float16_t", "f16", "float16"), (core.FLOAT32, "float32_t", "f32", "float32"),
    (core.FLOAT64, "float64_t", "f64", "float64"),
]
_TEXELS: Final = {
    "": core.FLOAT32, "i": core.INT, "u": core.UINT, "i64": core.INT64, "u64": core.UINT64,
}
_DIMENSIONS: Final = {
    "1D": layout.IMAGE_1D, "1DArray": layout.IMAGE_1D, "2D": layout.IMAGE_2D,
    "2DArray": layout.IMAGE_2D, "2DMS": layout.IMAGE_2D, "2DMSArray": layout.IMAGE_2D,
    "3D": layout.IMAGE_3D, "Cube": layout.CUBE, "CubeArray": layout.CUBE, "Buffer": layout.BUFFER,
}
_SHADOWS: Final = ("1D", "1DArray", "2D", "2DArray", "Cube", "CubeArray")

# fmt: on


class TypeRow:
    def __init__(self, type: Type, feature: str) -> None:
        self.type = type
        self.feature = feature


def _numeric_types() -> dict[str, TypeRow]:
    rows = {"void": TypeRow(core.VOID, "")}
    for scalar, name, prefix, feature in _SCALARS:
        rows[name] = TypeRow(scalar.type, feature)
        for count in (2, 3, 4):
            rows[f"{prefix}vec{count}"] = TypeRow(scalar.vector(count), feature)
            if scalar.is_float:
                rows[f"{prefix}mat{count}"] = TypeRow(scalar.shaped(count, count), feature)
                for height in (2, 3, 4):
                    matrix = scalar.shaped(count, height)
                    rows[f"{prefix}mat{count}x{height}"] = TypeRow(matrix, feature)
    return rows


def _image(name: str, texel: Scalar, dimension: str) -> TypeRow:
    image = ImageType(dimension, core.stored_scalar(texel, True))
    image.arrayed, image.multisampled = "Array" in name, "MS" in name
    image.combined, image.depth = "sampler" in name, "Shadow" in name
    type = Resource(name, IMAGE, WRITABLE if "image" in name else 0, image)
    type.element = texel.vector(4)
    return TypeRow(type, "image_int64" if texel.ir.bits == 64 else "")


def _opaque_types() -> dict[str, TypeRow]:
    rows = [_image(f"sampler{shape}Shadow", core.FLOAT32, _DIMENSIONS[shape]) for shape in _SHADOWS]
    for name in ("sampler", "samplerShadow"):
        rows.append(TypeRow(Resource(name, SAMPLER, 0, SamplerType("Shadow" in name)), ""))
    for prefix, texel in _TEXELS.items():
        is_wide = texel.ir.bits == 64
        for kind in ["image"] if is_wide else ["sampler", "texture", "image"]:
            rows += [_image(prefix + kind + shape, texel, d) for shape, d in _DIMENSIONS.items()]
        for name in [] if is_wide else ["subpassInput", "subpassInputMS"]:
            rows.append(_image(prefix + name, texel, layout.SUBPASS))
    return {row.type.name: row for row in rows}


TYPES: Final = _numeric_types() | _opaque_types()


def is_keyword_type(name: str) -> bool:
    """Whether it names a type even with no extension."""
    return name in TYPES and not TYPES[name].feature


def numeric_named(name: str) -> Numeric:
    type = TYPES[name].type
    assert isinstance(type, Numeric)
    return type


def spell(type: Type) -> str:
    """The type's name, in quotes."""
    lengths = ""
    while isinstance(type, Array):
        lengths += f"[{type.length or ''}]"
        type = type.element
    names = [name for name, row in TYPES.items() if row.type is type]
    return f"'{names[0] if names else type.name}{lengths}'"


def spell_all(types: list[Type]) -> str:
    return ", ".join([spell(type)[1:-1] for type in types])
