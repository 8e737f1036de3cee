"""HLSL's buffers, textures and samplers, and the memory behind each."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module
from wavec.ir.layout import ImageType, MemoryType, RawType, SamplerType
from wavec.shading import options as flags
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import packing
from wavec.shading.core import types as core
from wavec.shading.core.types import Numeric, Resource, Struct, Type
from wavec.shading.hlsl.sema.context import Context
from wavec.support.diagnostics import error_at, unsupported_at
from wavec.support.source import Location

_ORDERED: Final = "RasterizerOrdered"
_TYPED_BUFFERS: Final = ("StructuredBuffer", "ConstantBuffer", "TextureBuffer")
_DIMENSIONS: Final = {
    "Buffer": layout.BUFFER,
    "Texture1D": layout.IMAGE_1D,
    "Texture2D": layout.IMAGE_2D,
    "Texture3D": layout.IMAGE_3D,
    "TextureCube": layout.CUBE,
    "TextureCUBE": layout.CUBE,
    "SubpassInput": layout.SUBPASS,
}
_PREFIX_TRAITS: Final = {
    "RW": module.WRITABLE,
    _ORDERED: module.WRITABLE | module.ORDERED,
    "Append": module.WRITABLE | module.APPEND,
    "Consume": module.WRITABLE | module.CONSUME,
    "Sampled": 0,
}


def buffer_rule(ctx: Context, space: str) -> packing.Rule:
    """How a constant buffer (UNIFORM), or any other, is laid out."""
    is_constant = space == module.UNIFORM
    chosen = ctx.options.vulkan.layout if ctx.options.for_vulkan else flags.LAYOUT_DX
    if chosen == flags.LAYOUT_DX:
        return packing.CONSTANT_BUFFER if is_constant else packing.SCALAR
    if chosen == flags.LAYOUT_GL:
        return packing.STD140 if is_constant else packing.STD430
    if chosen == flags.LAYOUT_SCALAR:
        return packing.SCALAR
    return packing.RELAXED_STD140 if is_constant else packing.RELAXED_STD430


def block_rule(ctx: Context, space: str) -> packing.Rule:
    """Direct3D lays out a `tbuffer` as it does a `cbuffer`."""
    constant = buffer_rule(ctx, module.UNIFORM)
    return constant if constant is packing.CONSTANT_BUFFER else buffer_rule(ctx, space)


def _split(name: str) -> tuple[str, int]:
    """The kind of resource, without its prefix or element type, and what the prefix means."""
    name = name.partition("<")[0]
    for prefix, traits in _PREFIX_TRAITS.items():
        if name.startswith(prefix):
            return name[len(prefix) :], traits
    return name, 0


def _dimension(kind: str) -> str:
    return _DIMENSIONS.get(kind.removesuffix("Array").removesuffix("MS"), "")


def takes_element(name: str) -> bool:
    kind = _split(name)[0]
    return bool(_dimension(kind)) or kind in _TYPED_BUFFERS


def resource_type(ctx: Context, location: Location, name: str, element: Type | None) -> Resource:
    name = "SamplerState" if name == "sampler" else name
    kind, traits = _split(name)
    if _dimension(kind):
        space, element = module.IMAGE, _texel_type(location, name, element)
    elif kind in _TYPED_BUFFERS:
        space = module.UNIFORM if kind == "ConstantBuffer" else module.STORAGE
        element = _buffer_element(location, name, element)
    elif kind in ("ByteAddressBuffer", "SamplerState", "SamplerComparisonState"):
        space = module.STORAGE if kind == "ByteAddressBuffer" else module.SAMPLER
        element = core.VOID
    else:
        raise unsupported_at(location, f"the type '{name}'")
    known = ctx.resource_types.get((name, element))
    if known is None:
        spelling = name if element is core.VOID else f"{name}<{element}>"
        known = ctx.resource_types[name, element] = Resource(spelling, space, traits, RawType())
        known.element = element
        known.memory = content_of(ctx, known, 0)
    return known


def _texel_type(location: Location, name: str, element: Type | None) -> Type:
    if element is None:
        return core.FLOAT32.vector(4)
    if (
        not isinstance(element, Numeric)
        or element.rows
        or element.count * max(element.scalar.ir.bits, 32) > 128
    ):
        message = f"an element of '{name}' must be a scalar or vector of at most four 32-bit words"
        raise error_at(location, message)
    return element


def _buffer_element(location: Location, name: str, element: Type | None) -> Type:
    if element is None:
        raise error_at(location, f"'{name}' needs an element type")
    if element.has_resources or element is core.VOID:
        raise error_at(location, f"'{element}' cannot be stored in a '{name}'")
    if not name.endswith("StructuredBuffer") and not isinstance(element, Struct):
        raise error_at(location, f"'{name}' needs a struct, not '{element}'")
    return element


def content_of(ctx: Context, type: Resource, qualifiers: int) -> MemoryType:
    """The memory of a variable. The qualifiers are those of the element type."""
    kind, element = _split(type.name)[0], type.element
    if type.space == module.SAMPLER:
        return SamplerType(kind == "SamplerComparisonState")
    if kind == "ByteAddressBuffer":
        return RawType()
    if kind == "StructuredBuffer":
        rule = buffer_rule(ctx, type.space)
        return packing.pack(element.array(0), rule, ctx.order(qualifiers)).memory
    if type.space != module.IMAGE:
        return packing.pack(element, block_rule(ctx, type.space)).memory
    assert isinstance(element, Numeric)
    stored = core.stored_scalar(element.scalar, True)
    if element.scalar.is_float and qualifiers & (syntax.SNORM | syntax.UNORM):
        stored.kind = layout.SNORM if qualifiers & syntax.SNORM else layout.UNORM
    image = ImageType(_dimension(kind), stored, element.count)
    image.arrayed = kind.endswith("Array")
    image.multisampled = "MS" in kind
    image.combined = type.name.startswith("Sampled")
    return image
