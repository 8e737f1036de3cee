"""The expressions that programs are made of, as HLSL with holes, and their spelling in GLSL.

A hole is `$` and a type: `u` uint, `i` int, `b` bool, `f` float, `q` uint64_t or `v` uint2.
`$k` is a small constant. Every form is defined for all operands and has no side effect: shifts
are masked, divisors are positive, no int overflows, and floats are small enough to stay exact.
"""

from __future__ import annotations

import re
from typing import Final

Forms = dict[str, tuple[str, ...]]  # by type

ARITHMETIC: Final[Forms] = {
    "u": (
        *(f"($u {operator} $u)" for operator in "+++--**&|^^"),
        *(f"($u {operator} $k)" for operator in ("+", "-", "*", "&", "<<", ">>")),
        "($u << ($u & 31u))",
        "($u >> ($u & 31u))",
        "($u / (($u & 7u) + 1u))",
        "($u % (($u & 7u) + 1u))",
        "($u / ($k + 1u))",
        "($u % ($k + 1u))",
        "(~$u)",
        "($b ? $u : $u)",
        "($b ? $u : $u)",
        "min($u, $u)",
        "max($u, $u)",
        "clamp($u, 2u, 9u)",
        "(($u >> $k) & $k)",
        "(($u + $k) - $k)",
        "(($u << $k) >> $k)",
        "($b ? $k : $k)",
        "uint($b)",
        "uint($i)",
        "uint($i)",
        "uint(countbits($u))",
        "uint(firstbithigh($u))",
        "uint(firstbitlow($u))",
        "reversebits($u)",
        "uint($q)",
        "uint($q >> 32u)",
        "($v).x",
        "($v).y",
    ),
    "i": (
        "($i >> ($u & 31u))",
        "($i >> $k)",
        "($i / int(($u & 7u) + 1u))",
        "($i / int($k + 1u))",
        "(($i >> 2) - ($i >> 2))",
        "abs($i >> 1)",
        "sign($i)",
        "min($i, $i)",
        "max($i, $i)",
        "($b ? $i : $i)",
        "int(firstbithigh($i))",
        "int(int64_t($q) >> ($u & 63u))",
        "int((double($i) + double($f)) * 0.25)",
        "int($f)",
        "int($f)",
    ),
    "b": (
        *(f"($u {operator} $u)" for operator in ("==", "!=", "<", "<=", ">", ">=")),
        *(f"($i {operator} $i)" for operator in ("<", ">=")),
        *(f"(($u & 3u) {operator} ($u & 3u))" for operator in ("==", "!=", "<")),
        *(f"($b {operator} $b)" for operator in ("&&", "&&", "||", "||", "!=")),
        "(($u & 1u) == 0u)",
        "(($u & 2u) != 0u)",
        "($u < $k)",
        "(!$b)",
        "($f < $f)",
        "($f != $f)",
        "(!($f >= $f))",
        "($q < $q)",
        "(int64_t($q) > int64_t($i))",
    ),
    "f": (
        "($f + $f)",
        "($f - $f)",
        "($f * float($u & 3u))",
        "($f * 0.5f)",
        "(-$f)",
        "abs($f)",
        "floor($f)",
        "trunc($f * 0.5f)",
        "frac($f * 0.25f)",
        "dot(float2($f, $f), float2(2, -1))",
        "mul(float2($f, 1), float2x2(1, 2, float($u & 3u), -1)).x",
        "min($f, $f)",
        "max($f, $f)",
        "($b ? $f : $f)",
    ),
    "q": (
        *(f"($q {operator} $q)" for operator in "+-*^"),
        "($q << ($u & 63u))",
        "($q >> ($u & 63u))",
        "($q / (uint64_t($u) + uint64_t(1)))",
        "($q % (uint64_t($u) + uint64_t(1)))",
        "uint64_t(int64_t($i))",
        "max($q, $q)",
        "($b ? $q : $q)",
    ),
    "v": (
        *(f"($v {operator} $v)" for operator in "+*^"),
        "($v).yx",
        "min($v, $v)",
        "uint2($u, $u)",
    ),
}

# Other types end in these, and so in the variables and constants of type uint.
CONVERSIONS: Final[Forms] = {
    "i": ("int($u)", "int($u - 3u)"),
    "b": ("(($u & 1u) != 0u)", "(($u & 3u) == 1u)", "($u > $k)", "($u < $u)"),
    "f": ("float($u & 15u)", "float(int($u & 7u) - 3)"),
    "q": ("uint64_t($u)", "((uint64_t($u) << 32u) | uint64_t($u))"),
    "v": ("uint2($u, $k)",),
    "s": ("uint16_t($u)", "uint16_t($u * 4099u)"),
    "r": ("int16_t($u)", "int16_t($u - 3u)"),
    "h": ("float16_t($u & 15u)", "float16_t(int($u & 7u) - 3)"),
}

WAVE: Final[Forms] = {
    "u": (
        *(
            f"WaveActive{name}($u)"
            for name in ["Sum", "Sum", "Product", "Min", "Max", "BitAnd", "BitOr", "BitXor"]
        ),
        "WavePrefixSum($u)",
        "WavePrefixSum($u)",
        "WavePrefixProduct($u)",
        "WaveReadLaneFirst($u)",
        "WaveReadLaneFirst($u)",
        "WaveReadLaneAt($u, WaveActiveMax(WaveGetLaneIndex()))",
        "WaveActiveCountBits($b)",
        "WaveActiveCountBits(true)",
        "WavePrefixCountBits($b)",
        "WaveActiveBallot($b).x",
        "WaveActiveBallot(true).x",
        "WaveActiveBallot($b).y",
        "WaveGetLaneIndex()",
    ),
    "i": ("WaveActiveMin($i)", "WaveActiveMax($i)", "WaveReadLaneFirst($i)"),
    "b": (
        "WaveActiveAnyTrue($b)",
        "WaveActiveAllTrue($b)",
        "WaveActiveAllEqual($u)",
        "WaveIsFirstLane()",
        "WaveIsFirstLane()",
    ),
    "f": ("WaveActiveSum(float($u & 7u))", "WaveActiveMax($f)", "WaveReadLaneFirst($f)"),
    "q": ("WaveReadLaneFirst($q)", "WaveActiveSum($q)", "WaveActiveMax($q)", "WavePrefixSum($q)"),
    "v": ("WaveActiveSum($v)", "WaveReadLaneFirst($v)"),
}

# These need every lane of a quad.
QUAD: Final = (
    "QuadReadAcrossX($u)",
    "QuadReadAcrossY($u)",
    "QuadReadAcrossDiagonal($u)",
    "QuadReadLaneAt($u, 2u)",
)

_GLSL_NAMES: Final = {
    "uint2": "uvec2",
    "float2": "vec2",
    "float3": "vec3",
    "float2x2": "mat2",
    "float2x3": "mat2x3",
    "Raw.Load": "loadWord",
    "Raw.Load2": "loadPair",
    "Raw.Store": "storeWord",
    "Raw.Store2": "storePair",
    "Raw.InterlockedExchange": "exchangeWord",
    "frac": "fract",
    "static ": "",
    "groupshared": "shared",
    "countbits": "bitCount",
    "firstbithigh": "findMSB",
    "firstbitlow": "findLSB",
    "reversebits": "bitfieldReverse",
    "GroupMemoryBarrierWithGroupSync": "barrier",
    "[unroll]": "[[unroll]]",
    "[loop]": "[[dont_unroll]]",
    "[branch]": "[[dont_flatten]]",
    "Interlocked": "atomic",
    "InterlockedMin": "fetchMin",
    "InterlockedCompareExchange": "compareExchange",
    "WaveActiveSum": "subgroupAdd",
    "WaveActiveProduct": "subgroupMul",
    "WaveActiveAnyTrue": "subgroupAny",
    "WaveActiveAllTrue": "subgroupAll",
    "WaveActiveCountBits": "countLanes",
    "WaveActiveBit": "subgroup",
    "WaveActive": "subgroup",
    "WavePrefixSum": "subgroupExclusiveAdd",
    "WavePrefixProduct": "subgroupExclusiveMul",
    "WavePrefixCountBits": "countLanesBelow",
    "WaveReadLaneFirst": "subgroupBroadcastFirst",
    "WaveReadLaneAt": "subgroupShuffle",
    "WaveIsFirstLane": "subgroupElect",
    "WaveGetLaneIndex()": "gl_SubgroupInvocationID",
    "QuadReadAcrossX": "subgroupQuadSwapHorizontal",
    "QuadReadAcrossY": "subgroupQuadSwapVertical",
    "QuadReadAcrossDiagonal": "subgroupQuadSwapDiagonal",
    "QuadReadLaneAt": "subgroupQuadBroadcast",
}
_HLSL_NAME: Final = re.compile("|".join(map(re.escape, sorted(_GLSL_NAMES, key=len, reverse=True))))

# An image's name and coordinates, in which brackets do not nest.
_TEXEL: Final = r"(Typed|Grid)\[((?:[^\[\]]|\[[^\]]*\])*)\]"
_IMAGE_SPELLINGS: Final = (
    (rf"Interlocked(\w+)\({_TEXEL}, (.*), (\w)\);", r"\5 = imageAtomic\1(\2, at(\3), \4);"),
    (rf"{_TEXEL} = (.*);", r"imageStore(\1, at(\2), uvec4(\3));"),
    (_TEXEL, r"imageLoad(\1, at(\2)).x"),
    (r"\bat\(uint2", "(ivec2"),
    (r"\bat\(", "int("),
)

GLSL_PRELUDE: Final = """\
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_maximal_reconvergence : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#define mul(v, m) (m * v)
#define fetchMin(place, x, old) old = atomicMin(place, x)
#define compareExchange(place, x, y, old) old = atomicCompSwap(place, x, y)
#define countLanes(b) subgroupBallotBitCount(subgroupBallot(b))
#define countLanesBelow(b) subgroupBallotExclusiveBitCount(subgroupBallot(b))
"""


def as_glsl(hlsl: str) -> str:
    """For generated statements and declarations, which the languages otherwise share."""
    for pattern, spelling in _IMAGE_SPELLINGS:
        hlsl = re.sub(pattern, spelling, hlsl)
    return _HLSL_NAME.sub(lambda name: _GLSL_NAMES[name[0]], hlsl)
