"""GLSL's names for types, operations and builtins, and the words that it reserves."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, F16, F32, F64, I8, I16, I32, I64
from wavec.shading.printing.expressions import COMMON_FUNCTIONS
from wavec.shading.printing.names import numbered

# The signed scalar and the prefix of its vectors, then the unsigned ones.
TYPES: Final = {
    BOOL: ("bool", "b", "bool", "b"), I8: ("int8_t", "i8", "uint8_t", "u8"),
    I16: ("int16_t", "i16", "uint16_t", "u16"), I32: ("int", "i", "uint", "u"),
    I64: ("int64_t", "i64", "uint64_t", "u64"), F16: ("float16_t", "f16", "float16_t", "f16"),
    F32: ("float", "", "float", ""), F64: ("double", "d", "double", "d"),
}  # fmt: skip
SUFFIXES: Final = {
    I32: ("", "u"), I64: ("l", "ul"), F16: ("hf", "hf"), F32: ("", ""), F64: ("lf", "lf"),
}  # fmt: skip
# What each width is called in extensions' names.
TYPE_EXTENSIONS: Final = {I8: "int8", I16: "int16", I64: "int64", F16: "float16"}

COMBINERS: Final = {
    ops.ADD: "Add", ops.FADD: "Add", ops.MUL: "Mul", ops.FMUL: "Mul", ops.AND: "And", ops.OR: "Or",
    ops.XOR: "Xor", ops.UMIN: "Min", ops.SMIN: "Min", ops.FMIN: "Min", ops.UMAX: "Max",
    ops.SMAX: "Max", ops.FMAX: "Max",
}  # fmt: skip
_SCANS: Final = {
    ops.WAVE_REDUCE: "", ops.WAVE_PREFIX: "Exclusive", ops.WAVE_INCLUSIVE: "Inclusive",
    ops.WAVE_CLUSTER: "Clustered",
}  # fmt: skip

# Each wave operation's spelling, and its `GL_KHR_shader_subgroup_*`.
_WAVES: Final = {
    ops.WAVE_IS_FIRST: ("subgroupElect", "basic"),
    ops.WAVE_ANY: ("subgroupAny", "vote"),
    ops.WAVE_ALL: ("subgroupAll", "vote"),
    ops.WAVE_ALL_EQUAL: ("subgroupAllEqual", "vote"),
    ops.WAVE_BALLOT: ("subgroupBallot", "ballot"),
    ops.WAVE_COUNT_BITS: ("subgroupBallotBitCount(subgroupBallot({0}))", "ballot"),
    ops.WAVE_PREFIX_COUNT_BITS: ("subgroupBallotExclusiveBitCount(subgroupBallot({0}))", "ballot"),
    ops.WAVE_READ_FIRST: ("subgroupBroadcastFirst", "ballot"),
    ops.WAVE_READ_LANE: ("subgroupShuffle", "shuffle"),
    ops.QUAD_READ_LANE: ("subgroupQuadBroadcast", "quad"),
    ops.QUAD_SWAP_X: ("subgroupQuadSwapHorizontal", "quad"),
    ops.QUAD_SWAP_Y: ("subgroupQuadSwapVertical", "quad"),
    ops.QUAD_SWAP_DIAGONAL: ("subgroupQuadSwapDiagonal", "quad"),
}


def _waves() -> dict[OpInfo, tuple[str, str]]:
    table = dict(_WAVES)
    for family, kind in _SCANS.items():
        extension = "clustered" if family is ops.WAVE_CLUSTER else "arithmetic"
        for combiner, variant in family.variants.items():
            table[variant] = (f"subgroup{kind}{COMBINERS[combiner]}", extension)
    return table


WAVES: Final = _waves()
FUNCTIONS: Final = COMMON_FUNCTIONS | {info: row[0] for info, row in WAVES.items()} | {
    ops.BIT_REVERSE: "bitfieldReverse", ops.BIT_COUNT: "bitCount", ops.FIND_LSB: "findLSB",
    ops.FIND_UMSB: "findMSB", ops.FIND_SMSB: "findMSB", ops.SATURATE: "clamp({0}, 0.0, 1.0)",
    ops.ROUND: "roundEven", ops.FRACT: "fract", ops.RSQRT: "inversesqrt", ops.ATAN2: "atan",
    ops.PACK_HALF: "packHalf2x16(vec2({0}, 0.0))", ops.UNPACK_HALF: "unpackHalf2x16({0}).x",
    ops.MAKE_DOUBLE: "packDouble2x32(uvec2({0}, {1}))", ops.DOUBLE_LOW: "unpackDouble2x32({0}).x",
    ops.DOUBLE_HIGH: "unpackDouble2x32({0}).y",
    ops.IS_RESIDENT: "sparseTexelsResidentARB(int({0}))", ops.DDX_COARSE: "dFdx",
    ops.DDY_COARSE: "dFdy", ops.DDX_FINE: "dFdxFine", ops.DDY_FINE: "dFdyFine",
    ops.INTERPOLATE_CENTROID: "interpolateAtCentroid",
    ops.INTERPOLATE_SAMPLE: "interpolateAtSample", ops.INTERPOLATE_OFFSET: "interpolateAtOffset",
}  # fmt: skip
SIGNED_RESULTS: Final = [
    ops.BIT_COUNT, ops.FIND_LSB, ops.FIND_UMSB, ops.FIND_SMSB, ops.ARRAY_LENGTH, ops.IMAGE_SIZE,
    ops.IMAGE_LEVELS, ops.IMAGE_SAMPLES,
]  # fmt: skip

NEVER: Final = 1000
# The first desktop and ES versions that have a function.
VERSIONS: Final = {
    ops.BIT_REVERSE: (400, 310), ops.BIT_COUNT: (400, 310), ops.FIND_LSB: (400, 310),
    ops.FIND_UMSB: (400, 310), ops.FIND_SMSB: (400, 310), ops.FMA: (400, 320),
    ops.PACK_HALF: (420, 300), ops.UNPACK_HALF: (420, 300), ops.DDX_FINE: (450, NEVER),
    ops.DDY_FINE: (450, NEVER), ops.INTERPOLATE_CENTROID: (400, 320),
    ops.INTERPOLATE_SAMPLE: (400, 320), ops.INTERPOLATE_OFFSET: (400, 320), ops.GATHER: (400, 310),
    ops.QUERY_LOD: (400, NEVER), ops.IMAGE_LEVELS: (430, NEVER), ops.IMAGE_SAMPLES: (450, NEVER),
    ops.IS_HELPER: (450, 310),
}  # fmt: skip

# Each builtin's name, whether it is signed, and the extension that it needs.
BUILTINS: Final = {
    "thread_id": ("gl_GlobalInvocationID", False, ""),
    "group_id": ("gl_WorkGroupID", False, ""),
    "local_id": ("gl_LocalInvocationID", False, ""),
    "local_index": ("gl_LocalInvocationIndex", False, ""),
    "group_count": ("gl_NumWorkGroups", False, ""),
    "wave_index": ("gl_SubgroupID", False, "GL_KHR_shader_subgroup_basic"),
    "wave_count": ("gl_NumSubgroups", False, "GL_KHR_shader_subgroup_basic"),
    "vertex_index": ("gl_VertexIndex", True, ""),
    "instance_index": ("gl_InstanceIndex", True, ""),
    "base_vertex": ("gl_BaseVertexARB", True, "GL_ARB_shader_draw_parameters"),
    "base_instance": ("gl_BaseInstanceARB", True, "GL_ARB_shader_draw_parameters"),
    "draw_index": ("gl_DrawIDARB", True, "GL_ARB_shader_draw_parameters"),
    "device_index": ("gl_DeviceIndex", True, "GL_EXT_device_group"),
    "view_index": ("gl_ViewIndex", True, "GL_EXT_multiview"),
    "position": ("gl_Position", False, ""),
    "point_size": ("gl_PointSize", False, ""),
    "clip_distance": ("gl_ClipDistance", False, ""),
    "cull_distance": ("gl_CullDistance", False, ""),
    "layer": ("gl_Layer", True, ""),
    "viewport_index": ("gl_ViewportIndex", True, ""),
    "shading_rate": ("gl_ShadingRateEXT", True, "GL_EXT_fragment_shading_rate"),
    "frag_coord": ("gl_FragCoord", False, ""),
    "point_coord": ("gl_PointCoord", False, ""),
    "front_facing": ("gl_FrontFacing", False, ""),
    "primitive_id": ("gl_PrimitiveID", True, ""),
    "sample_index": ("gl_SampleID", True, ""),
    "sample_position": ("gl_SamplePosition", False, ""),
    "sample_mask": ("gl_SampleMask[0]", True, ""),
    "post_depth_coverage": ("gl_SampleMaskIn[0]", True, "GL_EXT_post_depth_coverage"),
    "fully_covered": ("gl_FragFullyCoveredNV", False, "GL_NV_conservative_raster_underestimation"),
    "barycentrics": ("gl_BaryCoordEXT", False, "GL_EXT_fragment_shader_barycentric"),
    "depth": ("gl_FragDepth", False, ""),
    "depth_greater": ("gl_FragDepth", False, ""),
    "depth_less": ("gl_FragDepth", False, ""),
    "stencil_ref": ("gl_FragStencilRefARB", True, "GL_ARB_shader_stencil_export"),
}

_KEYWORDS: Final = """
    active asm atomic_uint attribute break buffer case cast centroid class coherent common const
    continue default demote devicecoherent discard do else enum extern external false filter fixed
    flat for goto half highp if in inline inout input interface invariant layout long lowp main
    mediump namespace noinline nonprivate nonuniformEXT noperspective out output packed partition
    patch pervertexEXT precise precision public queuefamilycoherent readonly resource restrict
    return row_major sample sampler samplerShadow sampler3DRect shadercallcoherent shared short
    sizeof smooth static struct subgroupcoherent subroutine superp switch template
    terminateInvocation this true typedef uniform union unsigned using varying void volatile while
    workgroupcoherent writeonly float32_t float64_t int32_t uint32_t clamp barrier memoryBarrier
    memoryBarrierShared groupMemoryBarrier texture textureOffset textureLod textureLodOffset
    textureGrad textureGradOffset textureGather textureGatherOffset textureSize textureSamples
    textureQueryLod textureQueryLevels texelFetch texelFetchOffset imageLoad imageStore imageSize
    imageSamples subpassLoad floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat
    packHalf2x16 unpackHalf2x16 packDouble2x32 unpackDouble2x32 atomicAdd atomicAnd atomicOr
    atomicXor atomicMin atomicMax atomicExchange atomicCompSwap VULKAN attachmentEXT iattachmentEXT
    uattachmentEXT tileImageEXT pervertexNV samplerExternalOES
"""
_SHAPES: Final = """
    1D 2D 3D Cube 2DRect 1DArray 2DArray CubeArray Buffer 2DMS 2DMSArray 1DShadow 2DShadow
    CubeShadow 2DRectShadow 1DArrayShadow 2DArrayShadow CubeArrayShadow
"""
_PREFIXES: Final = "b i u d h f i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64"
RESERVED: Final = frozenset([
    *_KEYWORDS.split(), *FUNCTIONS.values(),
    *[name for row in TYPES.values() for name in (row[0], row[2])],
    *[f"{prefix}vec{count}" for prefix in ["", *_PREFIXES.split()] for count in "234"],
    *numbered("mat dmat f16mat f32mat f64mat", "2 3 4 2x2 2x3 2x4 3x2 3x3 3x4 4x2 4x3 4x4"),
    *numbered("sampler isampler usampler texture itexture utexture image iimage uimage", _SHAPES),
    *numbered("i64image u64image", _SHAPES),
    *numbered("subpassInput isubpassInput usubpassInput", "MS"),
]) - {"mat", "dmat", "image"}  # fmt: skip
