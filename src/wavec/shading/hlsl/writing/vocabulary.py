"""HLSL's names for types, operations and builtins, and the words that it reserves."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, F16, F32, F64, I16, I32, I64
from wavec.shading.hlsl.type_names import NUMERIC_TYPES, OBJECT_TYPES, TEMPLATE_TYPES
from wavec.shading.printing.expressions import COMMON_FUNCTIONS
from wavec.shading.printing.names import CLANG_KEYWORDS

# Signed, then unsigned.
TYPES: Final = {
    BOOL: ("bool", "bool"), I16: ("int16_t", "uint16_t"), I32: ("int", "uint"),
    I64: ("int64_t", "uint64_t"), F16: ("float16_t", "float16_t"), F32: ("float", "float"),
    F64: ("double", "double"),
}  # fmt: skip
SUFFIXES: Final = {
    I32: ("", "u"), I64: ("ll", "ull"), F16: ("h", "h"), F32: ("f", "f"), F64: ("L", "L"),
}  # fmt: skip

BITWISE: Final = (ops.AND, ops.OR, ops.XOR)
COMBINERS: Final = {
    ops.ADD: "Add", ops.AND: "And", ops.OR: "Or", ops.XOR: "Xor", ops.UMIN: "Min",
    ops.SMIN: "Min", ops.UMAX: "Max", ops.SMAX: "Max",
}  # fmt: skip
_WAVE_COMBINERS: Final = {
    ops.ADD: "Sum", ops.FADD: "Sum", ops.MUL: "Product", ops.FMUL: "Product", ops.AND: "BitAnd",
    ops.OR: "BitOr", ops.XOR: "BitXor", ops.UMIN: "Min", ops.SMIN: "Min", ops.FMIN: "Min",
    ops.UMAX: "Max", ops.SMAX: "Max", ops.FMAX: "Max",
}  # fmt: skip


def _functions() -> dict[OpInfo, str]:
    table = COMMON_FUNCTIONS | {
        ops.BIT_REVERSE: "reversebits", ops.BIT_COUNT: "countbits", ops.FIND_LSB: "firstbitlow",
        ops.FIND_UMSB: "firstbithigh", ops.FREM: "fmod",
        ops.SATURATE: "saturate", ops.FMAD: "mad", ops.ROUND: "round", ops.FRACT: "frac",
        ops.RSQRT: "rsqrt", ops.ATAN2: "atan2", ops.PACK_HALF: "f32tof16",
        ops.UNPACK_HALF: "f16tof32", ops.MAKE_DOUBLE: "asdouble", ops.DOUBLE_LOW: "words_of({0}).x",
        ops.DOUBLE_HIGH: "words_of({0}).y", ops.IS_RESIDENT: "CheckAccessFullyMapped",
        ops.DDX_COARSE: "ddx_coarse", ops.DDY_COARSE: "ddy_coarse", ops.DDX_FINE: "ddx_fine",
        ops.DDY_FINE: "ddy_fine", ops.IS_HELPER: "IsHelperLane",
        ops.LANE_INDEX: "WaveGetLaneIndex", ops.WAVE_SIZE: "WaveGetLaneCount",
        ops.WAVE_IS_FIRST: "WaveIsFirstLane", ops.WAVE_ANY: "WaveActiveAnyTrue",
        ops.WAVE_ALL: "WaveActiveAllTrue", ops.WAVE_ALL_EQUAL: "WaveActiveAllEqual",
        ops.WAVE_BALLOT: "WaveActiveBallot", ops.WAVE_COUNT_BITS: "WaveActiveCountBits",
        ops.WAVE_PREFIX_COUNT_BITS: "WavePrefixCountBits", ops.WAVE_READ_FIRST: "WaveReadLaneFirst",
        ops.WAVE_READ_LANE: "WaveReadLaneAt", ops.WAVE_MATCH: "WaveMatch",
        ops.QUAD_READ_LANE: "QuadReadLaneAt", ops.QUAD_SWAP_X: "QuadReadAcrossX",
        ops.QUAD_SWAP_Y: "QuadReadAcrossY", ops.QUAD_SWAP_DIAGONAL: "QuadReadAcrossDiagonal",
    }  # fmt: skip
    for combiner, name in _WAVE_COMBINERS.items():
        table[ops.WAVE_REDUCE.variants[combiner]] = f"WaveActive{name}"
        table[ops.WAVE_PREFIX.variants[combiner]] = f"WavePrefix{name}"
        masked = f"WaveMultiPrefix{name}({{0}}, uint4({{1}}, {{2}}, {{3}}, {{4}}))"
        table[ops.WAVE_MULTI_PREFIX.variants[combiner]] = masked
    return table


FUNCTIONS: Final = _functions()

SEMANTICS: Final = {
    "thread_id": "SV_DispatchThreadID", "group_id": "SV_GroupID", "local_id": "SV_GroupThreadID",
    "local_index": "SV_GroupIndex", "vertex_index": "SV_VertexID",
    "instance_index": "SV_InstanceID", "view_index": "SV_ViewID", "position": "SV_Position",
    "clip_distance": "SV_ClipDistance", "cull_distance": "SV_CullDistance",
    "layer": "SV_RenderTargetArrayIndex", "viewport_index": "SV_ViewportArrayIndex",
    "shading_rate": "SV_ShadingRate", "frag_coord": "SV_Position", "front_facing": "SV_IsFrontFace",
    "primitive_id": "SV_PrimitiveID", "sample_index": "SV_SampleIndex",
    "sample_mask": "SV_Coverage", "fully_covered": "SV_InnerCoverage",
    "barycentrics": "SV_Barycentrics", "depth": "SV_Depth", "depth_greater": "SV_DepthGreaterEqual",
    "depth_less": "SV_DepthLessEqual", "stencil_ref": "SV_StencilRef",
}  # fmt: skip

_KEYWORDS: Final = """
    asm asm_fragment auto break case catch cbuffer center centroid char class column_major compile
    compile_fragment const const_cast continue default delete discard do dynamic_cast else enum
    explicit export extern false for friend fxgroup globallycoherent goto groupshared if in indices
    inline inout interface line lineadj linear long mutable namespace new nointerpolation
    noperspective NULL operator out packoffset pass payload pixelfragment point precise primitives
    private protected public register reinterpret_cast reordercoherent return row_major sample
    sampler1D sampler2D sampler3D samplerCUBE sampler_state shared short signed sizeof snorm
    stateblock stateblock_state static static_cast struct switch tbuffer technique technique10
    technique11 template texture Texture this throw triangle triangleadj true try typedef typename
    typeof uniform union unorm unsigned using vertexfragment vertices virtual vk void volatile while
    Vector Matrix Pass Technique String BlendState DepthStencilState DepthStencilView
    RasterizerState RenderTargetView ComputeShader DomainShader GeometryShader HullShader
    PixelShader VertexShader pixelshader vertexshader ResourceDescriptorHeap SamplerDescriptorHeap
    asfloat asint asuint asfloat16 asint16 asuint16 printf words_of NonUniformResourceIndex
    InterlockedAdd InterlockedAnd InterlockedOr InterlockedXor InterlockedMin InterlockedMax
    InterlockedExchange InterlockedCompareExchange
"""
RESERVED: Final = frozenset([
    *_KEYWORDS.split(), *CLANG_KEYWORDS.split(), *NUMERIC_TYPES, *OBJECT_TYPES, *TEMPLATE_TYPES,
    *FUNCTIONS.values(),
])  # fmt: skip
