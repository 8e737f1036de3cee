"""The names of HLSL's built-in types."""

from __future__ import annotations

from typing import Final

# Each spelling of a scalar, and the scalar that it means. What `half` and the minimum-precision
# types are depends on the options, so they stay themselves.
_SCALARS: Final = {
    "bool": "bool",
    "int": "int",
    "int32_t": "int",
    "uint": "uint",
    "uint32_t": "uint",
    "dword": "uint",
    "int16_t": "int16_t",
    "uint16_t": "uint16_t",
    "int64_t": "int64_t",
    "uint64_t": "uint64_t",
    "half": "half",
    "float16_t": "float16_t",
    "float": "float",
    "float32_t": "float",
    "double": "double",
    "float64_t": "double",
    "min10float": "min10float",
    "min16float": "min16float",
    "min12int": "min12int",
    "min16int": "min16int",
    "min16uint": "min16uint",
}


def _numeric_types() -> dict[str, tuple[str, int, int]]:
    types = {"int8_t4_packed": ("uint", 0, 0), "uint8_t4_packed": ("uint", 0, 0)}
    for spelling, scalar in _SCALARS.items():
        types[spelling] = (scalar, 0, 0)
        for first in range(1, 5):
            types[f"{spelling}{first}"] = (scalar, 0, first)
            for second in range(1, 5):
                types[f"{spelling}{first}x{second}"] = (scalar, first, second)
    return types


# Spelling -> (scalar, rows, columns). A vector has no rows, and a scalar has no columns either.
NUMERIC_TYPES: Final = _numeric_types()

_TEMPLATES: Final = """
    vector matrix Buffer RWBuffer StructuredBuffer RWStructuredBuffer AppendStructuredBuffer
    ConsumeStructuredBuffer ConstantBuffer TextureBuffer Texture1D Texture1DArray Texture2D
    Texture2DArray Texture2DMS Texture2DMSArray Texture3D TextureCube TextureCubeArray RWTexture1D
    RWTexture1DArray RWTexture2D RWTexture2DArray RWTexture2DMS RWTexture2DMSArray RWTexture3D
    RasterizerOrderedBuffer RasterizerOrderedStructuredBuffer RasterizerOrderedTexture1D
    RasterizerOrderedTexture1DArray RasterizerOrderedTexture2D RasterizerOrderedTexture2DArray
    RasterizerOrderedTexture3D FeedbackTexture2D FeedbackTexture2DArray InputPatch OutputPatch
    PointStream LineStream TriangleStream RayQuery DispatchNodeInputRecord
    RWDispatchNodeInputRecord GroupNodeInputRecords RWGroupNodeInputRecords ThreadNodeInputRecord
    RWThreadNodeInputRecord NodeOutput NodeOutputArray GroupNodeOutputRecords
    ThreadNodeOutputRecords SubpassInput SubpassInputMS
"""
_OBJECTS: Final = """
    ByteAddressBuffer RWByteAddressBuffer RasterizerOrderedByteAddressBuffer SamplerState
    SamplerComparisonState sampler string auto RaytracingAccelerationStructure RayDesc
    BuiltInTriangleIntersectionAttributes EmptyNodeInput EmptyNodeOutput EmptyNodeOutputArray
"""
_VULKAN: Final = """
    SubpassInput SubpassInputMS BufferPointer SpirvType SpirvOpaqueType SampledTexture1D
    SampledTexture1DArray SampledTexture2D SampledTexture2DArray SampledTexture2DMS
    SampledTexture2DMSArray SampledTexture3D SampledTextureCUBE SampledTextureCUBEArray
    SampledTextureCube SampledTextureCubeArray
"""

# Types that take template arguments, though many have defaults for all of them.
TEMPLATE_TYPES: Final = frozenset(_TEMPLATES.split())
# Types that take none. `void` is in none of these tables.
OBJECT_TYPES: Final = frozenset(_OBJECTS.split())
# The types in the namespace `vk`, which are all templates.
VULKAN_TYPES: Final = frozenset(_VULKAN.split())
