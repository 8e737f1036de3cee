"""The built-in variables and constants."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops, wave_formulas
from wavec.ir import types as ir
from wavec.ir.bit_formulas import reinterpret
from wavec.ir.module import PIXEL
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Direct, Vector
from wavec.shading.core.operators import splat
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Type
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema.context import Context
from wavec.shading.glsl.type_names import numeric_named
from wavec.support.diagnostics import error_at
from wavec.support.source import Location


class BuiltinVarying:
    """`stages` has the first letter of each stage that reads it, and in capitals that writes it."""

    def __init__(self, builtin: str, type_name: str, stages: str, feature: str = "") -> None:
        self.builtin = builtin
        self.feature = feature
        self._type_name = type_name
        self._stages = stages

    def direction(self, stage: str) -> int:
        if stage[0] in self._stages:
            return syntax.IN
        return syntax.OUT if stage[0].upper() in self._stages else 0

    def type(self) -> Type:
        name, _, length = self._type_name.partition("[")
        return numeric_named(name).array(int(length[:-1])) if length else numeric_named(name)


# fmt: off

VARYINGS: Final = {
    "gl_GlobalInvocationID": BuiltinVarying("thread_id", "uvec3", "c"),
    "gl_WorkGroupID": BuiltinVarying("group_id", "uvec3", "c"),
    "gl_LocalInvocationID": BuiltinVarying("local_id", "uvec3", "c"),
    "gl_LocalInvocationIndex": BuiltinVarying("local_index", "uint", "c"),
    "gl_NumWorkGroups": BuiltinVarying("group_count", "uvec3", "c"),
    "gl_SubgroupID": BuiltinVarying("wave_index", "uint", "c", "basic"),
    "gl_NumSubgroups": BuiltinVarying("wave_count", "uint", "c", "basic"),
    "gl_DeviceIndex": BuiltinVarying("device_index", "int", "cvp", "device_group"),
    "gl_ViewIndex": BuiltinVarying("view_index", "int", "vp", "multiview"),
    "gl_VertexIndex": BuiltinVarying("vertex_index", "int", "v"),
    "gl_InstanceIndex": BuiltinVarying("instance_index", "int", "v"),
    "gl_BaseVertex": BuiltinVarying("base_vertex", "int", "v"),
    "gl_BaseInstance": BuiltinVarying("base_instance", "int", "v"),
    "gl_DrawID": BuiltinVarying("draw_index", "int", "v"),
    "gl_Position": BuiltinVarying("position", "vec4", "V"),
    "gl_PointSize": BuiltinVarying("point_size", "float", "V"),
    "gl_ClipDistance": BuiltinVarying("clip_distance", "float[8]", "Vp"),
    "gl_CullDistance": BuiltinVarying("cull_distance", "float[8]", "Vp"),
    "gl_Layer": BuiltinVarying("layer", "int", "Vp"),
    "gl_ViewportIndex": BuiltinVarying("viewport_index", "int", "Vp"),
    "gl_PrimitiveShadingRateEXT": BuiltinVarying("shading_rate", "int", "V", "shading_rate"),
    "gl_ShadingRateEXT": BuiltinVarying("shading_rate", "int", "p", "shading_rate"),
    "gl_FragCoord": BuiltinVarying("frag_coord", "vec4", "p"),
    "gl_PointCoord": BuiltinVarying("point_coord", "vec2", "p"),
    "gl_FrontFacing": BuiltinVarying("front_facing", "bool", "p"),
    "gl_PrimitiveID": BuiltinVarying("primitive_id", "int", "p"),
    "gl_SampleID": BuiltinVarying("sample_index", "int", "p"),
    "gl_SamplePosition": BuiltinVarying("sample_position", "vec2", "p"),
    "gl_SampleMaskIn": BuiltinVarying("sample_mask", "int[1]", "p"),
    "gl_SampleMask": BuiltinVarying("sample_mask", "int[1]", "P"),
    "gl_BaryCoordEXT": BuiltinVarying("barycentrics", "vec3", "p", "barycentrics"),
    "gl_BaryCoordNoPerspEXT": BuiltinVarying("barycentrics", "vec3", "p", "barycentrics"),
    "gl_FragFullyCoveredNV": BuiltinVarying("fully_covered", "bool", "p", "fully_covered"),
    "gl_FragDepth": BuiltinVarying("depth", "float", "P"),
    "gl_FragStencilRefARB": BuiltinVarying("stencil_ref", "int", "P", "stencil_export"),
}
ALIASES: Final = {
    "gl_BaseVertexARB": "gl_BaseVertex", "gl_BaseInstanceARB": "gl_BaseInstance",
    "gl_DrawIDARB": "gl_DrawID", "gl_BaryCoordNV": "gl_BaryCoordEXT",
    "gl_BaryCoordNoPerspNV": "gl_BaryCoordNoPerspEXT",
}
_SCALARS: Final = {
    "gl_SubgroupSize": (ops.WAVE_SIZE, "basic"),
    "gl_SubGroupSizeARB": (ops.WAVE_SIZE, "wide_ballot"),
    "gl_SubgroupInvocationID": (ops.LANE_INDEX, "basic"),
    "gl_SubGroupInvocationARB": (ops.LANE_INDEX, "wide_ballot"),
}
_RELATIONS: Final = ("Eq", "Ge", "Gt", "Le", "Lt")
_MASKS: Final = {
    **{f"gl_Subgroup{relation}Mask": relation for relation in _RELATIONS},
    **{f"gl_SubGroup{relation}MaskARB": relation for relation in _RELATIONS},
}
SCOPE_CONSTANTS: Final = {
    "gl_ScopeDevice": 1, "gl_ScopeWorkgroup": 2, "gl_ScopeSubgroup": 3, "gl_ScopeInvocation": 4,
    "gl_ScopeQueueFamily": 5, "gl_SemanticsRelaxed": 0, "gl_SemanticsAcquire": 0x2,
    "gl_SemanticsRelease": 0x4, "gl_SemanticsAcquireRelease": 0x8,
    "gl_SemanticsMakeAvailable": 0x2000, "gl_SemanticsMakeVisible": 0x4000,
    "gl_SemanticsVolatile": 0x8000, "gl_StorageSemanticsNone": 0, "gl_StorageSemanticsBuffer": 0x40,
    "gl_StorageSemanticsShared": 0x100, "gl_StorageSemanticsImage": 0x800,
    "gl_StorageSemanticsOutput": 0x1000,
}
_SHADING_RATES: Final = {
    "gl_ShadingRateFlag2VerticalPixelsEXT": 1, "gl_ShadingRateFlag4VerticalPixelsEXT": 2,
    "gl_ShadingRateFlag2HorizontalPixelsEXT": 4, "gl_ShadingRateFlag4HorizontalPixelsEXT": 8,
}
# glslc's defaults.
_LIMITS: Final = {
    "gl_MaxClipDistances": [8], "gl_MaxCullDistances": [8], "gl_MaxDrawBuffers": [8],
    "gl_MaxCombinedClipAndCullDistances": [8], "gl_MaxVertexAttribs": [16], "gl_MaxSamples": [4],
    "gl_MaxTextureImageUnits": [16], "gl_MaxVertexTextureImageUnits": [16], "gl_MaxImageUnits": [8],
    "gl_MaxCombinedTextureImageUnits": [80], "gl_MaxVaryingVectors": [15], "gl_MaxViewports": [16],
    "gl_MaxVertexUniformVectors": [256], "gl_MaxFragmentUniformVectors": [256],
    "gl_MinProgramTexelOffset": [-8], "gl_MaxProgramTexelOffset": [7],
    "gl_MaxComputeWorkGroupSize": [1024, 1024, 64], "gl_MaxComputeWorkGroupCount": [65535] * 3,
}

# fmt: on


class _LaneMask(tree.Operation):
    def __init__(self, relation: str) -> None:
        self.relation = relation

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        mask = wave_formulas.lane_mask(b, self.relation)
        return mask if call.type.count == 4 else reinterpret(b, mask[:2], ir.I64)


def computed(ctx: Context, location: Location, name: str) -> Expr | None:
    """A built-in name that is no input and no output."""
    what = f"'{name}'"
    if name in _SCALARS:
        info, feature = _SCALARS[name]
        ctx.dialect.require(feature, location, what)
        return tree.Builtin(core.UINT.type, location, Direct(info), [], False)
    if name in _MASKS:
        is_wide = name.endswith("ARB")
        ctx.dialect.require("wide_ballot" if is_wide else "ballot", location, what)
        type = core.UINT64.type if is_wide else core.UINT.vector(4)
        return tree.Builtin(type, location, _LaneMask(_MASKS[name]), [], False)
    if name == "gl_HelperInvocation" and ctx.stage == PIXEL:
        return tree.Builtin(core.BOOL.type, location, Direct(ops.IS_HELPER), [], False)
    if name in SCOPE_CONSTANTS:
        ctx.dialect.require("scopes", location, what)
        return splat(core.INT.type, location, SCOPE_CONSTANTS[name])
    if name in _SHADING_RATES:
        ctx.dialect.require("shading_rate", location, what)
        return splat(core.INT.type, location, _SHADING_RATES[name])
    if name in _LIMITS:
        parts: list[Expr] = [splat(core.INT.type, location, number) for number in _LIMITS[name]]
        return tree.Compose(core.INT.vector(len(parts)), location, parts)
    if name in ("gl_VertexID", "gl_InstanceID"):
        raise error_at(location, f"Vulkan has no {what}; it has '{name[:-2]}Index'")
    if name in ("gl_FragColor", "gl_FragData"):
        raise error_at(location, f"{what} is not supported; declare an 'out' variable")
    return None
