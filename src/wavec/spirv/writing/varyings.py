"""Names and decorates a shader's inputs and outputs."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.layout import MemoryType, scalar_types
from wavec.ir.module import Variable, Varying
from wavec.ir.types import BOOL, F64
from wavec.spirv import enums as e
from wavec.spirv.vocabulary import BUILTINS, QUALIFIERS
from wavec.spirv.writing.assembler import V1_3, Assembler
from wavec.support.diagnostics import error_at

_BUILTIN_CAPABILITIES: Final = {
    "wave_index": e.CapabilityGroupNonUniform,
    "wave_count": e.CapabilityGroupNonUniform,
    "clip_distance": e.CapabilityClipDistance,
    "cull_distance": e.CapabilityCullDistance,
    "layer": e.CapabilityGeometry,
    "primitive_id": e.CapabilityGeometry,
    "viewport_index": e.CapabilityMultiViewport,
    "sample_index": e.CapabilitySampleRateShading,
    "sample_position": e.CapabilitySampleRateShading,
}
# Builtins whose extensions SPIR-V 1.3 took in, and then those that it did not.
_BUILTINS_OF_1_3: Final = {
    "base_vertex": (e.CapabilityDrawParameters, "SPV_KHR_shader_draw_parameters"),
    "base_instance": (e.CapabilityDrawParameters, "SPV_KHR_shader_draw_parameters"),
    "draw_index": (e.CapabilityDrawParameters, "SPV_KHR_shader_draw_parameters"),
    "device_index": (e.CapabilityDeviceGroup, "SPV_KHR_device_group"),
    "view_index": (e.CapabilityMultiView, "SPV_KHR_multiview"),
}
_EXTENSION_BUILTINS: Final = {
    "shading_rate": (e.CapabilityFragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate"),
    "fully_covered": (e.CapabilityFragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered"),
    "barycentrics": (e.CapabilityFragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric"),
    "post_depth_coverage": (e.CapabilitySampleMaskPostDepthCoverage, "SPV_KHR_post_depth_coverage"),
    "stencil_ref": (e.CapabilityStencilExportEXT, "SPV_EXT_shader_stencil_export"),
}


def decorate_varying(
    asm: Assembler, stage: str, target: int, variable: Variable, varying: Varying
) -> None:
    is_input = variable.space == m.INPUT
    semantic = _spelled_semantic(variable, varying)
    if semantic and asm.options.hlsl_names:
        if not varying.builtin:
            asm.name(target, f"{'in' if is_input else 'out'}.var.{semantic}")
    else:
        asm.name(target, variable.name)
    if semantic and asm.options.reflect:
        asm.decorate_string(target, e.DecorationUserSemantic, semantic)

    qualifiers = varying.qualifiers
    if varying.builtin:
        asm.decorate(target, e.DecorationBuiltIn, _builtin(asm, varying, is_input))
        qualifiers &= m.INVARIANT | m.CENTROID | m.PER_SAMPLE
    elif varying.location < 0:
        raise error_at(variable.location, f"'{variable.name}' has no location")
    else:
        asm.decorate(target, e.DecorationLocation, varying.location)
        if varying.component:
            asm.decorate(target, e.DecorationComponent, varying.component)
        if varying.blend_index:
            asm.decorate(target, e.DecorationIndex, varying.blend_index)
    if is_input != (stage == m.PIXEL) or stage == m.COMPUTE:
        qualifiers &= m.INVARIANT  # nothing is interpolated here
    elif is_input and _is_never_interpolated(variable.content):
        qualifiers = m.FLAT
    if qualifiers & m.PER_SAMPLE:
        asm.capability(e.CapabilitySampleRateShading)
    for qualifier, decoration in QUALIFIERS.items():
        if qualifiers & qualifier:
            asm.decorate(target, decoration)


def _builtin(asm: Assembler, varying: Varying, is_input: bool) -> int:
    name = varying.builtin
    if name in ("layer", "viewport_index") and not is_input:
        extension = "SPV_EXT_shader_viewport_index_layer"
        asm.feature(e.CapabilityShaderViewportIndexLayerEXT, extension)
    elif name in _BUILTIN_CAPABILITIES:
        asm.capability(_BUILTIN_CAPABILITIES[name])
    elif name in _BUILTINS_OF_1_3:
        asm.feature(_BUILTINS_OF_1_3[name][0], _BUILTINS_OF_1_3[name][1], V1_3)
    elif name in _EXTENSION_BUILTINS:
        asm.feature(_EXTENSION_BUILTINS[name][0], _EXTENSION_BUILTINS[name][1])
    if name == "shading_rate" and not is_input:
        return e.BuiltInPrimitiveShadingRateKHR
    if name == "barycentrics" and varying.qualifiers & m.NO_PERSPECTIVE:
        return e.BuiltInBaryCoordNoPerspKHR
    return BUILTINS[name]


def _spelled_semantic(variable: Variable, varying: Varying) -> str:
    """`COLOR` and `COLOR0` mean the same, so prefer the spelling in the variable's name."""
    numbered = f"{varying.semantic}{varying.semantic_index}"
    if varying.semantic and (varying.semantic_index or variable.name.endswith(numbered)):
        return numbered
    return varying.semantic


def _is_never_interpolated(type: MemoryType) -> bool:
    types = [scalar.type for scalar in scalar_types(type)]
    return any(inner is F64 or not (inner.is_float or inner is BOOL) for inner in types)
