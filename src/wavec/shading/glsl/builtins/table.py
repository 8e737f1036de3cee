"""GLSL's built-in functions on numbers. `signatures` explains their types."""

from __future__ import annotations

from typing import Final

from wavec.ir import bit_formulas, formulas, ops, wave_formulas
from wavec.ir.ops import OpInfo
from wavec.shading.core import library as lib
from wavec.shading.core import operators
from wavec.shading.core.library import (
    Barrier,
    Direct,
    PerScalar,
    PerScalarPair,
    Reinterpret,
    ScalarFormula,
    VectorFormula,
    Whole,
)
from wavec.shading.core.operators import ByKind, across
from wavec.shading.core.sampling import Interpolation
from wavec.shading.core.tree import Operation
from wavec.shading.glsl.builtins import expansions as x
from wavec.shading.glsl.builtins.signatures import Signature

# A comparison operator, an op for each scalar, or a whole lowering.
Action = str | OpInfo | ByKind | Operation

# Needs that are no feature of an extension. What has any need is not a constant expression.
RUNS: Final = "runs"
FRAGMENT: Final = "fragment"
DERIVATIVES: Final = "derivatives"


class Row:
    def __init__(self, signature: str, action: Action, need: str) -> None:
        self.signature = signature
        self.action = action
        self.need = need


FUNCTIONS: Final[dict[str, list[Row]]] = {}
_PARSED: Final[dict[str, Signature]] = {}


def signature_of(row: Row) -> Signature:
    if row.signature not in _PARSED:
        _PARSED[row.signature] = Signature(row.signature)
    return _PARSED[row.signature]


def _add(signature: str, actions: dict[str, Action], need: str = "") -> None:
    for name, action in actions.items():
        FUNCTIONS.setdefault(name, []).append(Row(signature, action, need))


# fmt: off

# Mathematics.
_add("real: T* -> T*", {
    "radians": ScalarFormula(formulas.radians), "degrees": ScalarFormula(formulas.degrees),
    "sin": ops.SIN, "cos": ops.COS, "tan": ops.TAN, "asin": ops.ASIN, "acos": ops.ACOS,
    "atan": ops.ATAN, "sinh": ops.SINH, "cosh": ops.COSH, "tanh": ops.TANH,
    "asinh": ScalarFormula(formulas.asinh), "acosh": ScalarFormula(formulas.acosh),
    "atanh": ScalarFormula(formulas.atanh),
    "exp": ops.EXP, "log": ops.LOG, "exp2": ops.EXP2, "log2": ops.LOG2,
})
_add("real: T* T* -> T*", {"atan": ops.ATAN2, "pow": PerScalar(lib.power)})
_add("signed: T* -> T*", {
    "abs": PerScalar(lib.absolute), "sign": ScalarFormula(bit_formulas.signum),
})
_add("floating: T* -> T*", {
    "sqrt": ops.SQRT, "inversesqrt": ops.RSQRT, "abs": ops.FABS, "floor": ops.FLOOR,
    "ceil": ops.CEIL, "trunc": ops.FTRUNC, "round": ops.ROUND, "roundEven": ops.ROUND,
    "fract": ops.FRACT, "sign": ScalarFormula(formulas.sign),
    "normalize": VectorFormula(formulas.normalize),
})
_add("floating: T* -> bool*", {"isnan": ops.IS_NAN, "isinf": ops.IS_INF})
_add("floating: T* T? -> T*", {"mod": ScalarFormula(formulas.modulo)})
_add("number: T* T? -> T*", {"min": operators.MINIMUM, "max": operators.MAXIMUM})
_add("number: T* T? T? -> T*", {"clamp": PerScalar(x.clamp)})
_add("floating: T* T* T? -> T*", {"mix": ScalarFormula(formulas.mix)})
_add("any: T* T* bool* -> T*", {"mix": PerScalar(x.choose)})
_add("floating: T? T* -> T*", {"step": ScalarFormula(formulas.step)})
_add("floating: T? T? T* -> T*", {"smoothstep": ScalarFormula(formulas.smoothstep)})
_add("floating: T* T* T* -> T*", {
    "fma": ops.FMAD, "faceforward": VectorFormula(formulas.face_forward),
})
_add("floating: T* >T* -> T*", {"modf": PerScalarPair(lib.fraction_and_whole)}, RUNS)
_add("floating: T* >int* -> T*", {"frexp": PerScalarPair(x.frexp)}, RUNS)
_add("floating: T* int* -> T*", {"ldexp": ScalarFormula(formulas.ldexp)})

# Vectors and matrices.
_add("floating: T* -> T", {"length": VectorFormula(formulas.length)})
_add("floating: T* T* -> T", {"distance": VectorFormula(formulas.distance), "dot": Whole(lib.dot)})
_add("floating: T3 T3 -> T3", {"cross": VectorFormula(formulas.cross)})
_add("floating: T* T* -> T*", {"reflect": VectorFormula(formulas.reflect)})
_add("floating: T* T* T -> T*", {"refract": VectorFormula(formulas.refract)})
_add("float16_t* float16_t* float -> float16_t*", {"refract": VectorFormula(formulas.refract)})
_add("floating: T# T# -> T#", {"matrixCompMult": ops.FMUL})
_add("floating: T@ -> T", {"determinant": VectorFormula(formulas.determinant)})
_add("floating: T@ -> T@", {"inverse": VectorFormula(formulas.inverse)})
_add("number: T^ T^ -> bool^", {
    "lessThan": "<", "lessThanEqual": "<=", "greaterThan": ">", "greaterThanEqual": ">=",
})
_add("any: T^ T^ -> bool^", {"equal": "==", "notEqual": "!="})
_add("bool^ -> bool", {"any": Whole(lib.any_true), "all": Whole(lib.all_true)})
_add("bool^ -> bool^", {"not": PerScalar(x.invert)})

# Bits.
_BITS: Final = Reinterpret()
for _float, _real, _width in (
    ("float", "float", ""), ("double", "double", "64"), ("float16", "float16_t", "16"),
    ("half", "float16_t", "16"),
):
    for _kind in ("int", "uint"):
        _integer = f"{_kind}{_width}_t" if _width else _kind
        _add(f"{_real}* -> {_integer}*", {f"{_float}BitsTo{_kind.title()}{_width}": _BITS})
        _add(f"{_integer}* -> {_real}*", {f"{_kind}{_width}BitsTo{_float.title()}": _BITS})
for _name, _whole, _parts in (
    ("Double2x32", "double", "uvec2"), ("Float2x16", "uint", "f16vec2"),
    ("Int2x32", "int64_t", "ivec2"), ("Uint2x32", "uint64_t", "uvec2"),
    ("Int2x16", "int", "i16vec2"), ("Uint2x16", "uint", "u16vec2"),
    ("Int4x16", "int64_t", "i16vec4"), ("Uint4x16", "uint64_t", "u16vec4"),
):
    _add(f"{_parts} -> {_whole}", {f"pack{_name}": _BITS})
    _add(f"{_whole} -> {_parts}", {f"unpack{_name}": _BITS})
for _bits, _part in ((16, 8), (32, 8), (32, 16), (64, 16), (64, 32)):
    for _kind in ("int", "uint"):
        _whole, _parts = f"{_kind}{_bits}_t", f"{_kind[0]}{_part}vec{_bits // _part}"
        _add(f"{_parts} -> {_whole}", {f"pack{_bits}": _BITS})
        _add(f"{_whole} -> {_parts}", {f"unpack{_part}": _BITS})
for _name, _parts in (("2x16", "vec2"), ("4x8", "vec4")):
    for _kind, _packing in (("Snorm", x.Normalized(True)), ("Unorm", x.Normalized(False))):
        _add(f"{_parts} -> uint", {f"pack{_kind}{_name}": _packing})
        _add(f"uint -> {_parts}", {f"unpack{_kind}{_name}": _packing})
_add("vec2 -> uint", {"packHalf2x16": VectorFormula(bit_formulas.pack_halves)})
_add("uint -> vec2", {"unpackHalf2x16": VectorFormula(bit_formulas.unpack_halves)})
_add("wide: T* int int -> T*", {"bitfieldExtract": PerScalar(x.extract_field)})
_add("wide: T* T* int int -> T*", {"bitfieldInsert": PerScalar(x.insert_field)})
_add("integer: T* -> T*", {"bitfieldReverse": ops.BIT_REVERSE})
for _name, _kinds in (
    ("bitCount", ByKind(None, ops.BIT_COUNT, ops.BIT_COUNT)),
    ("findLSB", ByKind(None, ops.FIND_LSB, ops.FIND_LSB)),
    ("findMSB", ByKind(None, ops.FIND_SMSB, ops.FIND_UMSB)),
):
    _add("word: T* -> int*", {_name: _kinds})
    for _bits in (8, 16, 64):
        _add(f"int{_bits}_t* -> int{_bits}_t*", {_name: x.SizedCount(_kinds)})
        _add(f"uint{_bits}_t* -> int{_bits}_t*", {_name: x.SizedCount(_kinds)})
_add("uint* uint* >uint* -> uint*", {
    "uaddCarry": PerScalarPair(x.add_with_carry),
    "usubBorrow": PerScalarPair(x.subtract_with_borrow),
}, RUNS)
_add("uint* uint* >uint* >uint* ->", {"umulExtended": PerScalarPair(x.wide_product)}, RUNS)
_add("int* int* >int* >int* ->", {"imulExtended": PerScalarPair(x.wide_product)}, RUNS)
for _left, _right in (("uint", "uint"), ("int", "int"), ("int", "uint"), ("uint", "int")):
    _kind = min(_left, _right)
    _words = f"{_left} {_right}"
    _add(f"{_words} -> {_kind}", {"dotPacked4x8EXT": x.IntegerDot()}, "integer_dot")
    _add(f"{_words} {_kind} -> {_kind}", {
        "dotPacked4x8AccSatEXT": x.IntegerDot(),
    }, "integer_dot")
    for _bits in (8, 16, 32, 64):
        _parts, _whole = f"{_left}{_bits}_t^ {_right}{_bits}_t^", f"{_kind}{max(_bits, 32)}_t"
        _add(f"{_parts} -> {_whole}", {"dotEXT": x.IntegerDot()}, "integer_dot")
        _add(f"{_parts} {_whole} -> {_whole}", {"dotAccSatEXT": x.IntegerDot()}, "integer_dot")
_add("bits: T* T* -> T*", {"expectEXT": PerScalar(x.first)}, "expect")
_add("bool ->", {"assumeEXT": Whole(x.nothing)}, "expect")

# Barriers.
_IN_GROUP: Final = ops.GROUP_MEMORY | ops.DEVICE_MEMORY_IN_GROUP
_add("->", {
    "barrier": Barrier(ops.BARRIER, ops.GROUP_MEMORY),
    "memoryBarrier": Barrier(ops.FENCE, ops.GROUP_MEMORY | ops.DEVICE_MEMORY),
    "memoryBarrierBuffer": Barrier(ops.FENCE, ops.DEVICE_MEMORY),
    "memoryBarrierImage": Barrier(ops.FENCE, ops.DEVICE_MEMORY),
    "memoryBarrierShared": Barrier(ops.FENCE, ops.GROUP_MEMORY),
    "groupMemoryBarrier": Barrier(ops.FENCE, _IN_GROUP),
}, RUNS)
_add("->", {
    "subgroupBarrier": Barrier(ops.WAVE_BARRIER, _IN_GROUP),
    "subgroupMemoryBarrier": Barrier(ops.FENCE, _IN_GROUP),
    "subgroupMemoryBarrierBuffer": Barrier(ops.FENCE, ops.DEVICE_MEMORY_IN_GROUP),
    "subgroupMemoryBarrierImage": Barrier(ops.FENCE, ops.DEVICE_MEMORY_IN_GROUP),
    "subgroupMemoryBarrierShared": Barrier(ops.FENCE, ops.GROUP_MEMORY),
}, "basic")

# Fragments.
for _name, _across, _down in (
    ("", ops.DDX_COARSE, ops.DDY_COARSE), ("Coarse", ops.DDX_COARSE, ops.DDY_COARSE),
    ("Fine", ops.DDX_FINE, ops.DDY_FINE),
):
    _add("real: T* -> T*", {
        f"dFdx{_name}": _across, f"dFdy{_name}": _down, f"fwidth{_name}": lib.Width(_across, _down),
    }, DERIVATIVES)
_add("real: T* -> T*", {"interpolateAtCentroid": Interpolation(ops.INTERPOLATE_CENTROID)}, FRAGMENT)
_add("real: T* int -> T*", {"interpolateAtSample": Interpolation(ops.INTERPOLATE_SAMPLE)}, FRAGMENT)
_add("real: T* vec2 -> T*", {
    "interpolateAtOffset": Interpolation(ops.INTERPOLATE_OFFSET),
}, FRAGMENT)
_add("-> bool", {"helperInvocationEXT": Direct(ops.IS_HELPER)}, FRAGMENT)
_add("int -> bool", {"sparseTexelsResidentARB": ops.IS_RESIDENT}, "sparse")

# Subgroups.
_add("-> bool", {"subgroupElect": Direct(ops.WAVE_IS_FIRST)}, "basic")
_add("bool -> bool", {"subgroupAll": ops.WAVE_ALL, "subgroupAny": ops.WAVE_ANY}, "vote")
_add("any: T* -> bool", {"subgroupAllEqual": Whole(x.all_equal)}, "vote")
for _name, _need in (("", RUNS), ("ARB", "group_vote")):
    _add("bool -> bool", {
        f"anyInvocation{_name}": ops.WAVE_ANY, f"allInvocations{_name}": ops.WAVE_ALL,
        f"allInvocationsEqual{_name}": ops.WAVE_ALL_EQUAL,
    }, _need)
_add("any: T* uint -> T*", {"subgroupBroadcast": ops.WAVE_READ_LANE}, "ballot")
_add("any: T* -> T*", {"subgroupBroadcastFirst": ops.WAVE_READ_FIRST}, "ballot")
_add("bool -> uvec4", {"subgroupBallot": Direct(ops.WAVE_BALLOT)}, "ballot")
_add("uvec4 -> bool", {"subgroupInverseBallot": Whole(x.ballot_bit)}, "ballot")
_add("uvec4 uint -> bool", {"subgroupBallotBitExtract": Whole(x.ballot_bit)}, "ballot")
_add("uvec4 -> uint", {
    "subgroupBallotBitCount": x.BallotCount(ops.WAVE_REDUCE),
    "subgroupBallotInclusiveBitCount": x.BallotCount(ops.WAVE_INCLUSIVE),
    "subgroupBallotExclusiveBitCount": x.BallotCount(ops.WAVE_PREFIX),
    "subgroupBallotFindLSB": x.BallotFind(True), "subgroupBallotFindMSB": x.BallotFind(False),
}, "ballot")
_add("bool -> uint64_t", {"ballotARB": Whole(x.wide_ballot)}, "wide_ballot")
_add("number: T* uint -> T*", {"readInvocationARB": ops.WAVE_READ_LANE}, "wide_ballot")
_add("number: T* -> T*", {"readFirstInvocationARB": ops.WAVE_READ_FIRST}, "wide_ballot")
_add("any: T* uint -> T*", {
    "subgroupShuffle": ops.WAVE_READ_LANE, "subgroupShuffleXor": x.Shuffle(ops.XOR),
}, "shuffle")
_add("any: T* uint -> T*", {
    "subgroupShuffleUp": x.Shuffle(ops.SUB), "subgroupShuffleDown": x.Shuffle(ops.ADD),
}, "shuffle_relative")
_add("any: T* uint -> T*", {"subgroupRotate": Whole(x.rotate)}, "rotate")
_add("any: T* uint uint -> T*", {"subgroupClusteredRotate": Whole(x.rotate)}, "rotate")
_add("any: T* uint -> T*", {"subgroupQuadBroadcast": ops.QUAD_READ_LANE}, "quad")
_add("any: T* -> T*", {
    "subgroupQuadSwapHorizontal": ops.QUAD_SWAP_X, "subgroupQuadSwapVertical": ops.QUAD_SWAP_Y,
    "subgroupQuadSwapDiagonal": ops.QUAD_SWAP_DIAGONAL,
}, "quad")
_add("bool -> bool", {
    "subgroupQuadAll": ops.QUAD_ALL, "subgroupQuadAny": ops.QUAD_ANY,
}, "quad_control")
_add("any: T* -> uvec4", {
    "subgroupPartitionNV": VectorFormula(wave_formulas.matching_lanes),
}, "partitioned")
for _name, _class, _kinds in (
    ("Add", "number", operators.ADD), ("Mul", "number", operators.MULTIPLY),
    ("Min", "number", operators.MINIMUM), ("Max", "number", operators.MAXIMUM),
    ("And", "bits", operators.AND), ("Or", "bits", operators.OR), ("Xor", "bits", operators.XOR),
):
    _add(f"{_class}: T* -> T*", {
        f"subgroup{_name}": across(ops.WAVE_REDUCE, _kinds),
        f"subgroupInclusive{_name}": across(ops.WAVE_INCLUSIVE, _kinds),
        f"subgroupExclusive{_name}": across(ops.WAVE_PREFIX, _kinds),
    }, "arithmetic")
    _add(f"{_class}: T* uint -> T*", {
        f"subgroupClustered{_name}": x.Scan(across(ops.WAVE_CLUSTER, _kinds)),
    }, "clustered")
    _add(f"{_class}: T* uvec4 -> T*", {
        f"subgroupPartitionedExclusive{_name}NV": x.Scan(across(ops.WAVE_MULTI_PREFIX, _kinds)),
        f"subgroupPartitionedInclusive{_name}NV": x.PartitionScan(_kinds, False),
        f"subgroupPartitioned{_name}NV": x.PartitionScan(_kinds, True),
    }, "partitioned")

# fmt: on
