"""HLSL's intrinsics. `signatures` explains their types; `intrinsics` has the few that have none."""

from __future__ import annotations

from typing import Final

from wavec.ir import formulas, ops
from wavec.ir.ops import OpInfo
from wavec.ir.wave_formulas import matching_lanes
from wavec.shading.core import library as lib
from wavec.shading.core import operators
from wavec.shading.core.library import (
    Direct,
    PerScalar,
    PerScalarPair,
    ScalarFormula,
    VectorFormula,
    Whole,
)
from wavec.shading.core.operators import ByKind, across
from wavec.shading.core.sampling import Interpolation
from wavec.shading.core.signatures import Signature
from wavec.shading.core.tree import Operation
from wavec.shading.hlsl.builtins import expansions as x
from wavec.shading.hlsl.builtins.signatures import numeric_named


class Intrinsic:
    """An `OpInfo` or a `ByKind` applies to each scalar. A pure one depends on nothing else."""

    def __init__(self, signature: str, action: OpInfo | ByKind | Operation, pure: bool) -> None:
        self.action = action
        self.pure = pure
        self._text = signature
        self._signature: Signature | None = None

    def signature(self) -> Signature:
        if self._signature is None:
            self._signature = Signature(self._text, numeric_named)
        return self._signature


INTRINSICS: Final[dict[str, list[Intrinsic]]] = {}


def _add(
    signature: str, actions: dict[str, OpInfo | ByKind | Operation], pure: bool = True
) -> None:
    for name, action in actions.items():
        INTRINSICS.setdefault(name, []).append(Intrinsic(signature, action, pure))


# fmt: off

# Mathematics.
_add("real: T* -> T*", {
    "acos": ops.ACOS, "asin": ops.ASIN, "atan": ops.ATAN, "ceil": ops.CEIL, "cos": ops.COS,
    "cosh": ops.COSH, "exp": ops.EXP, "exp2": ops.EXP2, "floor": ops.FLOOR, "frac": ops.FRACT,
    "log": ops.LOG, "log2": ops.LOG2, "round": ops.ROUND, "rsqrt": ops.RSQRT, "sin": ops.SIN,
    "sinh": ops.SINH, "sqrt": ops.SQRT, "tan": ops.TAN, "tanh": ops.TANH, "trunc": ops.FTRUNC,
    "degrees": ScalarFormula(formulas.degrees), "radians": ScalarFormula(formulas.radians),
    "log10": PerScalar(lib.log10),
})
_add("real: T* T* -> T*", {
    "atan2": ops.ATAN2, "fmod": ops.FREM, "ldexp": PerScalar(x.ldexp), "pow": PerScalar(lib.power),
    "step": ScalarFormula(formulas.step),
})
_add("real: T* T* T* -> T*", {
    "lerp": PerScalar(lib.interpolate), "smoothstep": ScalarFormula(formulas.smoothstep),
})
_add("real: T* -> bool*", {
    "isfinite": PerScalar(lib.is_finite), "isinf": ops.IS_INF, "isnan": ops.IS_NAN,
    "isnormal": PerScalar(lib.is_normal),
})
_add("real: T* >T* -> T*", {"modf": PerScalarPair(lib.fraction_and_whole)}, False)
_add("real: T* >T* >T* ->", {"sincos": PerScalarPair(x.sincos)}, False)
_add("float* >float* -> float*", {"frexp": PerScalarPair(x.frexp)}, False)
_add("floating: T* -> T*", {"rcp": PerScalar(lib.reciprocal), "saturate": ops.SATURATE})
_add("double* double* double* -> double*", {"fma": ops.FMA})
_add("number: T* -> T*", {"abs": PerScalar(lib.absolute)})
_add("number: T* -> int*", {"sign": PerScalar(lib.integer_sign)})
_add("number: T* T* -> T*", {"max": operators.MAXIMUM, "min": operators.MINIMUM})
_add("number: T* T* T* -> T*", {"clamp": PerScalar(lib.clamp), "mad": PerScalar(lib.multiply_add)})
_add("bool* -> bool", {"all": Whole(lib.all_true), "any": Whole(lib.any_true)})
_add("bool* bool* -> bool*", {"and": ops.AND, "or": ops.OR})

# Vectors.
_add("number: T^ T^ -> T", {"dot": Whole(lib.dot)})
_add("real: T^ -> T", {"length": VectorFormula(formulas.length)})
_add("real: T^ T^ -> T", {"distance": VectorFormula(formulas.distance)})
_add("real: T^ -> T^", {"normalize": VectorFormula(formulas.normalize)})
_add("real: T^ T^ -> T^", {"reflect": VectorFormula(formulas.reflect)})
_add("real: T^ T^ T -> T^", {"refract": VectorFormula(formulas.refract)})
_add("real: T^ T^ T^ -> T^", {"faceforward": VectorFormula(formulas.face_forward)})
_add("real: T3 T3 -> T3", {"cross": VectorFormula(formulas.cross)})
_add("real: T@ -> T", {"determinant": VectorFormula(formulas.determinant)})
_add("real: T T T -> T4", {"lit": Whole(x.lit)})
_add("number: T4 T4 -> T4", {"dst": Whole(x.distance_vector)})

# Bits.
_add("integer: T* -> uint*", {
    "countbits": ops.BIT_COUNT, "firstbitlow": ops.FIND_LSB,
    "firstbithigh": ByKind(None, ops.FIND_SMSB, ops.FIND_UMSB),
})
_add("integer: T* -> T*", {"reversebits": ops.BIT_REVERSE})
for _name, _bits, _result in (
    ("asfloat", 32, "float"), ("asint", 32, "int"), ("asuint", 32, "uint"),
    ("asfloat16", 16, "half"), ("asint16", 16, "int16_t"), ("asuint16", 16, "uint16_t"),
):
    _add(f"bits{_bits}: T* -> {_result}*", {_name: lib.Reinterpret()})
_add("double* >uint* >uint* ->", {"asuint": PerScalarPair(x.split_double)}, False)
_add("uint* uint* -> double*", {"asdouble": ops.MAKE_DOUBLE})
_add("uint* -> float*", {"f16tof32": ops.UNPACK_HALF})
_add("float* -> uint*", {"f32tof16": ops.PACK_HALF})
_add("float4 -> int4", {"D3DCOLORtoUBYTE4": Whole(x.color_to_bytes)})
_add("uint^ uint^ -> uint^", {"AddUint64": Whole(x.add_with_carry)})
_add("uint uint2 uint4 -> uint4", {"msad4": Whole(x.masked_differences)})
_add("half2 half2 float -> float", {"dot2add": Whole(x.dot_two_and_add)})
_add("uint uint uint -> uint", {"dot4add_u8packed": x.PackedDot(False)})
_add("uint uint int -> int", {"dot4add_i8packed": x.PackedDot(True)})
for _name, _result in (
    ("s8s16", "int16_t"), ("u8u16", "uint16_t"), ("s8s32", "int"), ("u8u32", "uint"),
):
    _add(f"uint -> {_result}4", {f"unpack_{_name}": x.Unpack()})
_add("integer: T4 -> uint", {
    "pack_s8": x.Pack(), "pack_u8": x.Pack(),
    "pack_clamp_s8": x.Pack(-128, 127), "pack_clamp_u8": x.Pack(0, 255),
})

# Resources and barriers.
_add("any: T* -> T*", {"NonUniformResourceIndex": lib.NonUniform()}, False)
_add("uint -> bool", {"CheckAccessFullyMapped": ops.IS_RESIDENT})
for _name, _bits in (
    ("Group", ops.GROUP_MEMORY), ("Device", ops.DEVICE_MEMORY),
    ("All", ops.GROUP_MEMORY | ops.DEVICE_MEMORY),
):
    _add("->", {
        f"{_name}MemoryBarrier": lib.Barrier(ops.FENCE, _bits),
        f"{_name}MemoryBarrierWithGroupSync": lib.Barrier(ops.BARRIER, _bits),
    }, False)

# Pixels.
_add("real: T* -> T*", {
    "ddx": ops.DDX_COARSE, "ddx_coarse": ops.DDX_COARSE, "ddx_fine": ops.DDX_FINE,
    "ddy": ops.DDY_COARSE, "ddy_coarse": ops.DDY_COARSE, "ddy_fine": ops.DDY_FINE,
    "fwidth": lib.Width(ops.DDX_COARSE, ops.DDY_COARSE),
}, False)
_add("float* ->", {"clip": Whole(x.clip)}, False)
_add("-> bool", {"IsHelperLane": Direct(ops.IS_HELPER)}, False)
_add("number: T* -> T*", {
    "EvaluateAttributeCentroid": Interpolation(ops.INTERPOLATE_CENTROID),
}, False)
_add("number: T* uint -> T*", {
    "EvaluateAttributeAtSample": Interpolation(ops.INTERPOLATE_SAMPLE),
}, False)
_add("number: T* int2 -> T*", {
    "EvaluateAttributeSnapped": x.Snapped(ops.INTERPOLATE_OFFSET),
}, False)

# Waves and quads.
_add("-> bool", {"WaveIsFirstLane": Direct(ops.WAVE_IS_FIRST)}, False)
_add("-> uint", {
    "WaveGetLaneIndex": Direct(ops.LANE_INDEX), "WaveGetLaneCount": Direct(ops.WAVE_SIZE),
}, False)
_add("bool -> bool", {
    "WaveActiveAnyTrue": ops.WAVE_ANY, "WaveActiveAllTrue": ops.WAVE_ALL,
    "QuadAny": ops.QUAD_ANY, "QuadAll": ops.QUAD_ALL,
})
_add("bool -> uint", {
    "WaveActiveCountBits": ops.WAVE_COUNT_BITS, "WavePrefixCountBits": ops.WAVE_PREFIX_COUNT_BITS,
})
_add("bool -> uint4", {"WaveActiveBallot": Direct(ops.WAVE_BALLOT)}, False)
_add("any: T* -> bool*", {"WaveActiveAllEqual": ops.WAVE_ALL_EQUAL})
_add("any: T* -> uint4", {"WaveMatch": VectorFormula(matching_lanes)}, False)
_add("any: T* uint -> T*", {
    "WaveReadLaneAt": ops.WAVE_READ_LANE, "QuadReadLaneAt": ops.QUAD_READ_LANE,
})
_add("any: T* -> T*", {
    "WaveReadLaneFirst": ops.WAVE_READ_FIRST, "QuadReadAcrossX": ops.QUAD_SWAP_X,
    "QuadReadAcrossY": ops.QUAD_SWAP_Y, "QuadReadAcrossDiagonal": ops.QUAD_SWAP_DIAGONAL,
})
for _name, _kinds in (("Min", operators.MINIMUM), ("Max", operators.MAXIMUM)):
    _add("number: T* -> T*", {f"WaveActive{_name}": across(ops.WAVE_REDUCE, _kinds)})
for _name, _kinds in (("Sum", operators.ADD), ("Product", operators.MULTIPLY)):
    _add("number: T* -> T*", {
        f"WaveActive{_name}": across(ops.WAVE_REDUCE, _kinds),
        f"WavePrefix{_name}": across(ops.WAVE_PREFIX, _kinds),
    })
    _add("number: T* uint4 -> T*", {f"WaveMultiPrefix{_name}": x.MultiPrefix(_kinds)}, False)
for _name, _kinds in (("And", operators.AND), ("Or", operators.OR), ("Xor", operators.XOR)):
    _add("integer: T* -> T*", {f"WaveActiveBit{_name}": across(ops.WAVE_REDUCE, _kinds)})
    _add("integer: T* uint4 -> T*", {f"WaveMultiPrefixBit{_name}": x.MultiPrefix(_kinds)}, False)
_add("bool uint4 -> uint", {"WaveMultiPrefixCountBits": Whole(x.multi_prefix_count)}, False)

# The flags of `Barrier`.
CONSTANTS: Final = {
    "UAV_MEMORY": 1, "GROUP_SHARED_MEMORY": 2, "NODE_INPUT_MEMORY": 4, "NODE_OUTPUT_MEMORY": 8,
    "ALL_MEMORY": 15, "GROUP_SYNC": 1, "GROUP_SCOPE": 2, "DEVICE_SCOPE": 4,
}

# Intrinsics of HLSL that are refused by name.
_UNSUPPORTED: Final = """
    abort GetAttributeAtVertex GetRenderTargetSampleCount GetRenderTargetSamplePosition
    GetGroupWaveIndex GetGroupWaveCount DebugBreak
    SetMeshOutputCounts DispatchMesh TraceRay ReportHit CallShader IgnoreHit AcceptHitAndEndSearch
    DispatchRaysIndex DispatchRaysDimensions WorldRayOrigin WorldRayDirection ObjectRayOrigin
    ObjectRayDirection RayTMin RayTCurrent RayFlags HitKind PrimitiveIndex InstanceID InstanceIndex
    GeometryIndex ObjectToWorld ObjectToWorld3x4 ObjectToWorld4x3 WorldToObject WorldToObject3x4
    WorldToObject4x3
"""
UNSUPPORTED: Final = frozenset(_UNSUPPORTED.split())

# fmt: on
