"""MSL's names for types, operations and builtins, and the words that it reserves."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, F16, F32, I8, I16, I32, I64
from wavec.shading.printing.expressions import COMMON_FUNCTIONS
from wavec.shading.printing.names import CLANG_KEYWORDS, numbered

# Signed, then unsigned.
TYPES: Final = {
    BOOL: ("bool", "bool"), I8: ("char", "uchar"), I16: ("short", "ushort"), I32: ("int", "uint"),
    I64: ("long", "ulong"), F16: ("half", "half"), F32: ("float", "float"),
}  # fmt: skip
SUFFIXES: Final = {I32: ("", "u"), I64: ("l", "ul"), F32: ("f", "f")}

COMBINERS: Final = {
    ops.ADD: "sum", ops.FADD: "sum", ops.MUL: "product", ops.FMUL: "product", ops.AND: "and",
    ops.OR: "or", ops.XOR: "xor", ops.UMIN: "min", ops.SMIN: "min", ops.FMIN: "min",
    ops.UMAX: "max", ops.SMAX: "max", ops.FMAX: "max",
}  # fmt: skip


def _functions() -> dict[OpInfo, str]:
    table = COMMON_FUNCTIONS | {
        ops.BIT_REVERSE: "reverse_bits", ops.BIT_COUNT: "popcount", ops.FIND_LSB: "find_lsb",
        ops.FIND_UMSB: "find_msb", ops.FIND_SMSB: "find_signed_msb", ops.FREM: "fmod",
        ops.SATURATE: "saturate", ops.ROUND: "rint", ops.FRACT: "fract", ops.RSQRT: "rsqrt",
        # Fast math, which is the default, makes a NaN of `tanh(50)` and of `atan2(0, 0)`.
        ops.TANH: "precise::tanh", ops.ATAN2: "precise::atan2",
        ops.PACK_HALF: "uint(as_type<ushort>(half({0})))",
        ops.UNPACK_HALF: "float(as_type<half>(ushort({0})))", ops.DDX_COARSE: "dfdx",
        ops.DDY_COARSE: "dfdy", ops.DDX_FINE: "dfdx", ops.DDY_FINE: "dfdy",
        ops.IS_HELPER: "simd_is_helper_thread", ops.WAVE_IS_FIRST: "simd_is_first",
        ops.WAVE_ANY: "simd_any", ops.WAVE_ALL: "simd_all", ops.WAVE_ALL_EQUAL: "all_equal",
        ops.WAVE_BALLOT: "ballot", ops.WAVE_COUNT_BITS: "simd_sum(uint({0}))",
        ops.WAVE_PREFIX_COUNT_BITS: "simd_prefix_exclusive_sum(uint({0}))",
        ops.WAVE_READ_FIRST: "simd_broadcast_first", ops.WAVE_READ_LANE: "simd_shuffle",
        ops.QUAD_READ_LANE: "quad_broadcast", ops.QUAD_SWAP_X: "quad_shuffle_xor({0}, 1)",
        ops.QUAD_SWAP_Y: "quad_shuffle_xor({0}, 2)",
        ops.QUAD_SWAP_DIAGONAL: "quad_shuffle_xor({0}, 3)",
    }  # fmt: skip
    for combiner, name in COMBINERS.items():
        table[ops.WAVE_REDUCE.variants[combiner]] = f"simd_{name}"
        table[ops.WAVE_PREFIX.variants[combiner]] = f"simd_prefix_exclusive_{name}"
        table[ops.WAVE_INCLUSIVE.variants[combiner]] = f"simd_prefix_inclusive_{name}"
    return table


FUNCTIONS: Final = _functions()
# The functions above that Metal's library does not have.
HELPERS: Final = {
    "find_lsb": "static uint find_lsb(uint x) { return x == 0 ? 0xffffffffu : ctz(x); }",
    "find_msb": "static uint find_msb(uint x) { return 31 - clz(x); }",
    "find_signed_msb": "static uint find_signed_msb(int x) { return 31 - clz(x < 0 ? ~x : x); }",
    "all_equal": "template <typename T>\n"
    "static bool all_equal(T x) { return simd_all(x == simd_broadcast_first(x)); }",
    "ballot": "static uint4 ballot(bool x) {\n"
    "    simd_vote::vote_t lanes = simd_vote::vote_t(simd_ballot(x));\n"
    "    return uint4(uint(lanes), uint(lanes >> 32), 0u, 0u);\n"
    "}",
}

ATTRIBUTES: Final = {
    "thread_id": "thread_position_in_grid", "group_id": "threadgroup_position_in_grid",
    "local_id": "thread_position_in_threadgroup", "local_index": "thread_index_in_threadgroup",
    "group_count": "threadgroups_per_grid", "wave_index": "simdgroup_index_in_threadgroup",
    "wave_count": "simdgroups_per_threadgroup", "vertex_index": "vertex_id",
    "instance_index": "instance_id", "base_vertex": "base_vertex", "base_instance": "base_instance",
    "position": "position", "point_size": "point_size", "clip_distance": "clip_distance",
    "layer": "render_target_array_index", "viewport_index": "viewport_array_index",
    "frag_coord": "position", "point_coord": "point_coord", "front_facing": "front_facing",
    "primitive_id": "primitive_id", "sample_index": "sample_id", "sample_mask": "sample_mask",
    "barycentrics": "barycentric_coord", "depth": "depth(any)", "depth_greater": "depth(greater)",
    "depth_less": "depth(less)", "stencil_ref": "stencil",
    "post_depth_coverage": "sample_mask, post_depth_coverage",
}  # fmt: skip

_KEYWORDS: Final = """
    alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t class compl
    const constexpr const_cast continue decltype default delete do double dynamic_cast else enum
    explicit export extern false for friend goto if inline mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast return signed
    sizeof static static_assert static_cast struct switch template this thread_local throw true try
    typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor
    xor_eq main metal kernel vertex fragment compute visible stitchable device constant thread
    threadgroup threadgroup_imageblock ray_data object_data access array vec matrix sampler bias
    level gradient2d gradient3d gradientcube min_lod_clamp component as_type clz ctz assert size_t
    ptrdiff_t int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t atomic atomic_int
    atomic_uint atomic_float mem_flags memory_order_relaxed threadgroup_barrier simdgroup_barrier
    simd_vote discard_fragment texture1d texture1d_array texture2d texture2d_array texture2d_ms
    texture2d_ms_array texture3d texturecube texturecube_array texture_buffer depth2d depth2d_array
    depthcube depthcube_array NAN INFINITY MAXFLOAT HUGE_VALF FLT_MAX FLT_MIN FLT_EPSILON HALF_MAX
    HALF_MIN INT_MAX INT_MIN UINT_MAX CHAR_BIT M_PI_F M_E_F M_PI_H NULL
    coherent precise fast
"""
# With `using namespace metal`, a struct or a constant of one of these names would be ambiguous.
_LIBRARY: Final = """
    acosh address all any asinh atan2 atanh border_color clamp compare_func coord copysign cospi
    cross determinant distance distance_squared exp10 fabs faceforward fdim filter fmax fmin frexp
    fwidth hadd ldexp length length_squared lod_clamp log10 mag_filter max3 max_anisotropy median3
    memory_order mesh min3 min_filter mip_filter mix modf mulhi normalize powr reflect refract
    rotate round select sign signbit sincos sinpi smoothstep step tanh tanpi thread_scope transpose
    uniform
"""
_SCALARS: Final = "bool char uchar short ushort int uint long ulong half float bfloat"
RESERVED: Final = frozenset([
    *_KEYWORDS.split(), *CLANG_KEYWORDS.split(), *_LIBRARY.split(),
    *FUNCTIONS.values(), *numbered(_SCALARS, "2 3 4"),
    *[f"packed_{name}" for name in numbered(_SCALARS, "2 3 4")],
    *numbered("half float", "2x2 2x3 2x4 3x2 3x3 3x4 4x2 4x3 4x4"),
])  # fmt: skip
