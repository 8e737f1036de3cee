"""What only some programs have: further types and kinds of resource, each with forms of its own.

Besides the holes of `forms`, `$s` is a uint16_t, `$r` an int16_t and `$h` a float16_t.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final

from wavec.check.fuzzing.forms import Forms


@dataclass(frozen=True)
class Data:
    """A resource of 32-bit words. `kind` is that of a pipeline file's descriptor."""

    name: str
    kind: str
    words: int = 0
    words_per_thread: int = 0
    float_words: int = 0  # the first ones, which hold small whole numbers


@dataclass(frozen=True, eq=False)
class Feature:
    """`hlsl` and `glsl` declare it; there, `#N` stands for the binding of `data`."""

    hlsl: str = ""
    glsl: str = ""
    data: Data | None = None
    arithmetic: Forms = field(default_factory=dict)
    waves: Forms = field(default_factory=dict)
    statements: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()  # of GLSL
    flags: tuple[str, ...] = ()  # for HLSL


NARROW: Final = Feature(
    flags=("-enable-16bit-types",),
    extensions=tuple(
        f"GL_EXT_shader_{kind}_types_{type}"
        for kind in ("explicit_arithmetic", "subgroup_extended")
        for type in ("int16", "float16")
    ),
    arithmetic={
        "u": ("uint($s)", "uint($s)", "uint($s)", "uint(int($r))", "uint(int($r))"),
        "i": ("int($r)", "int($r)", "int($h)"),
        "b": ("($s < $s)", "($s == $s)", "($r >= $r)", "($h < $h)"),
        "f": ("float($h)",),
        "q": ("uint64_t($s)", "uint64_t(int64_t($r))"),
        "s": (
            *(f"($s {operator} $s)" for operator in "+-*&^"),
            *(f"($s {operator} uint16_t($u & 15u))" for operator in ("<<", ">>")),
            *(f"($s {operator} uint16_t(($u & 7u) + 1u))" for operator in "/%"),
            "(~$s)",
            "min($s, $s)",
            "max($s, $s)",
            "($b ? $s : $s)",
            "uint16_t($r)",
            "uint16_t($q)",
        ),
        "r": (
            "($r >> int16_t($u & 15u))",
            "($r / int16_t(($u & 7u) + 1u))",
            "abs($r >> int16_t(1))",
            "min($r, $r)",
            "max($r, $r)",
            "($b ? $r : $r)",
            "int16_t($s)",
            "int16_t($h)",
        ),
        "h": ("($h + $h)", "($h - $h)", "(-$h)", "abs($h)", "min($h, $h)", "($b ? $h : $h)"),
    },
    waves={
        "s": tuple(
            f"Wave{name}($s)" for name in ("ActiveSum", "ActiveMax", "PrefixSum", "ReadLaneFirst")
        ),
        "r": ("WaveActiveMin($r)", "WaveActiveMax($r)", "WaveReadLaneFirst($r)"),
        "h": ("WaveActiveMax($h)", "WaveReadLaneFirst($h)"),
    },
    statements=("$p += uint($s);", "$p ^= uint(int($r));"),
)

# Its values are the same in all lanes, as are the branches on them.
_CONSTANTS: Final = Feature(
    hlsl="[[vk::binding(#N)]] cbuffer Settings : register(b#N) {\n"
    "  column_major float4x4 Tall; row_major float2x4 Wide; uint4 Rows[3]; uint Bias, Limit;\n"
    "};",
    # A row of HLSL's is a column of GLSL's.
    glsl="layout(binding = #N, std140) uniform Settings {\n"
    "  layout(row_major) mat4 Tall; mat2x4 Wide; uvec4 Rows[3]; uint Bias; uint Limit;\n"
    "};",
    data=Data("Settings", "ConstantBuffer", words=40, float_words=24),
    arithmetic={
        "u": ("Bias", "Limit", "Rows[1].z", "Rows[$l % 3u].y", "Rows[Bias % 3u][$l & 3u]"),
        "b": ("(Bias < Limit)", "((Bias & 1u) != 0u)", "((Limit & 2u) == 0u)"),
        "f": ("Tall[$l & 3u][$l & 3u]", "Wide[$l & 1u].w", "mul(Wide, Tall)[1][$l & 3u]"),
        "v": ("Rows[$l % 3u].wx",),
    },
    statements=("$p = Bias;", "$p += Rows[2][Limit & 3u];"),
)

_MATRICES: Final = Feature(
    hlsl="static float2x3 m = float2x3(1, 2, 3, 4, 5, 6);",
    glsl="mat2x3 m = mat2x3(1, 2, 3, 4, 5, 6);",
    arithmetic={
        "u": ("uint(m[$l & 1u][$l % 3u])", "uint(m[1].z)"),
        "f": (
            "transpose(m)[$l % 3u].y",
            "mul(m, float3(1, -1, 2))[$l & 1u]",
            "mul(float2(2, -1), m)[$l % 3u]",
            "mul(m, transpose(m))[$l & 1u].x",
        ),
    },
    statements=(
        "m[$l & 1u][$l % 3u] = float($u & 7u);",
        "m[$l & 1u] = m[$l & 1u].zxy;",
        "m[1].zx = m[$l & 1u].xy;",
        "m = float2x3(m[1], m[0]);",
        "$p += uint(m[0].x + m[1].y * 8.0f);",
    ),
)

_OWN_WORD: Final = "t * 16u + ($l & 3u) * 4u"
_OWN_PAIR: Final = "t * 16u + ($l % 3u) * 4u"
_BYTES: Final = Feature(
    hlsl="[[vk::binding(#N)]] RWByteAddressBuffer Raw : register(u#N);",
    glsl="layout(binding = #N) buffer RawBlock { uint Raw[]; };\n"
    "uint loadWord(uint at) { return Raw[at / 4u]; }\n"
    "uvec2 loadPair(uint at) { return uvec2(Raw[at / 4u], Raw[at / 4u + 1u]); }\n"
    "void storeWord(uint at, uint x) { Raw[at / 4u] = x; }\n"
    "void storePair(uint at, uvec2 x) { Raw[at / 4u] = x.x; Raw[at / 4u + 1u] = x.y; }\n"
    "#define exchangeWord(at, x, old) old = atomicExchange(Raw[(at) / 4u], x)",
    data=Data("Raw", "RWByteAddressBuffer", words_per_thread=4),
    arithmetic={
        "u": (f"Raw.Load({_OWN_WORD})", "Raw.Load(t * 16u + 4u)", "Raw.Load2(t * 16u).y"),
        "v": (f"Raw.Load2({_OWN_PAIR})",),
    },
    statements=(
        f"Raw.Store({_OWN_WORD}, $u);",
        "Raw.Store(t * 16u + 4u, $u);",
        f"Raw.Store2({_OWN_PAIR}, $v);",
        f"Raw.InterlockedExchange({_OWN_WORD}, $u, b);",
    ),
)

_TYPED: Final = Feature(
    hlsl="[[vk::binding(#N)]] RWBuffer<uint> Typed : register(u#N);",
    glsl="layout(binding = #N, r32ui) uniform uimageBuffer Typed;",
    data=Data("Typed", "RWBuffer", words_per_thread=2),
    arithmetic={"u": ("Typed[t * 2u + ($l & 1u)]", "Typed[t * 2u]")},
    statements=(
        "Typed[t * 2u + ($l & 1u)] = $u;",
        "Typed[t * 2u] = $u;",
        "InterlockedAdd(Typed[t * 2u + ($l & 1u)], $u, a);",
    ),
)

# It has a row for each thread.
TEXTURES: Final = Feature(
    hlsl="[[vk::binding(#N)]] RWTexture2D<uint> Grid : register(u#N);",
    glsl="layout(binding = #N, r32ui) uniform uimage2D Grid;",
    data=Data("Grid", "RWTexture2D", words_per_thread=2),
    arithmetic={"u": ("Grid[uint2($l & 1u, t)]", "Grid[uint2(0u, t)]")},
    statements=(
        "Grid[uint2($l & 1u, t)] = $u;",
        "Grid[uint2(0u, t)] = $u;",
        "InterlockedXor(Grid[uint2($l & 1u, t)], $u, c);",
    ),
)

FEATURES: Final = (NARROW, _CONSTANTS, _MATRICES, _BYTES, _TYPED, TEXTURES)
