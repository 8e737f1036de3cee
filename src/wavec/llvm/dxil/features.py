"""Shader flags, as metadata records them, and the optional features that SFI0 derives from them."""

from __future__ import annotations

from typing import Final

OPTIMIZATIONS_DISABLED: Final = 1 << 0
DOUBLES: Final = 1 << 2
EARLY_DEPTH: Final = 1 << 3
RAW_BUFFERS: Final = 1 << 4
LOW_PRECISION: Final = 1 << 5
DOUBLE_EXTENSIONS: Final = 1 << 6
ALL_RESOURCES_BOUND: Final = 1 << 8
LAYER_OR_VIEWPORT: Final = 1 << 9
INNER_COVERAGE: Final = 1 << 10
STENCIL_REF: Final = 1 << 11
TILED_RESOURCES: Final = 1 << 12
TYPED_UAV_LOADS: Final = 1 << 13
MANY_UAVS: Final = 1 << 15
UAVS_AT_EVERY_STAGE: Final = 1 << 16
ORDERED_VIEWS: Final = 1 << 18
WAVES: Final = 1 << 19
INT64: Final = 1 << 20
VIEW_ID: Final = 1 << 21
BARYCENTRICS: Final = 1 << 22
NATIVE_16BIT: Final = 1 << 23
SHADING_RATE: Final = 1 << 24
TYPED_ATOMIC_64: Final = 1 << 27
GROUP_ATOMIC_64: Final = 1 << 28
RESOURCE_HEAP: Final = 1 << 30
SAMPLER_HEAP: Final = 1 << 31
HEAP_ATOMIC_64: Final = 1 << 32
ADVANCED_TEXTURES: Final = 1 << 34
WRITABLE_MSAA: Final = 1 << 35
COMPARE_WITH_GRADIENT: Final = 1 << 37
COMMAND_INFO: Final = 1 << 38

# For each bit of SFI0: the flag that sets it (0 if wavec never does), and DXC's name for it.
FEATURES: Final = (
    (DOUBLES, "Double-precision floating point"),
    (0, "Raw and Structured buffers"),
    (UAVS_AT_EVERY_STAGE, "UAVs at every shader stage"),
    (MANY_UAVS, "64 UAV slots"),
    (0, "Minimum-precision data types"),
    (DOUBLE_EXTENSIONS, "Double-precision extensions for 11.1"),
    (0, "Shader extensions for 11.1"),
    (0, "Comparison filtering for feature level 9"),
    (TILED_RESOURCES, "Tiled resources"),
    (STENCIL_REF, "PS Output Stencil Ref"),
    (INNER_COVERAGE, "PS Inner Coverage"),
    (TYPED_UAV_LOADS, "Typed UAV Load Additional Formats"),
    (ORDERED_VIEWS, "Raster Ordered UAVs"),
    (
        LAYER_OR_VIEWPORT,
        "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer",
    ),
    (WAVES, "Wave level operations"),
    (INT64, "64-Bit integer"),
    (VIEW_ID, "View Instancing"),
    (BARYCENTRICS, "Barycentrics"),
    (LOW_PRECISION, "Use native low precision"),
    (SHADING_RATE, "Shading Rate"),
    (0, "Raytracing tier 1.1 features"),
    (0, "Sampler feedback"),
    (TYPED_ATOMIC_64, "64-bit Atomics on Typed Resources"),
    (GROUP_ATOMIC_64, "64-bit Atomics on Group Shared"),
    (0, "Derivatives in mesh and amplification shaders"),
    (RESOURCE_HEAP, "Resource descriptor heap indexing"),
    (SAMPLER_HEAP, "Sampler descriptor heap indexing"),
    (0, "Wave Matrix"),
    (HEAP_ATOMIC_64, "64-bit Atomics on Heap Resources"),
    (ADVANCED_TEXTURES, "Advanced Texture Ops"),
    (WRITABLE_MSAA, "Writeable MSAA Textures"),
    (COMPARE_WITH_GRADIENT, "SampleCmp with gradient or bias"),
    (COMMAND_INFO, "Extended command info"),
)


def feature_bits(flags: int) -> int:
    bits = 0
    for position, (flag, _) in enumerate(FEATURES):
        if flags & flag:
            bits |= 1 << position
    return bits
