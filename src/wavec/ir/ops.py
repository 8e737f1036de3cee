"""The op table: each operation's types, effects and evaluation.

A signature reads `operands -> results`. `T` is one type throughout, of the class named before
the colon: `int`, `bits` (int or bool), `float`, `number` or `any`. A bare class is any type of
it. `x*` is any count and `x?` is optional. `path` is a ref, then indices through its type, and
`image` is the operands that `wavec.ir.images` describes.

`evaluate(T, *operands)` gives one lane's result, or None where that is undefined. `T` is the
first operand's type; a conversion gets its result type next.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from wavec.ir import numerics as n
from wavec.ir.types import F64, Number, Type

# Effects.
READS: Final = 1  # memory, through its first operand if that is a ref
WRITES: Final = 2
CONVERGENT: Final = 4  # depends on which lanes run it together
DERIVATIVE: Final = 8  # takes differences across a quad
HELPERS: Final = 16  # helper lanes take part
ORDERS: Final = 32  # other threads' accesses are ordered against it
OBSERVABLE: Final = 64  # matters even when it writes nothing and nobody uses its result
DEMOTES: Final = 128  # changes which lanes are helpers
CONTROL: Final = 256  # a construct or a terminator
TERMINATOR: Final = 512

# Facts about the result.
COMMUTES: Final = 1 << 10
MULTI: Final = 1 << 11  # its values are `op.results`, never the op itself
CONVERTS: Final = 1 << 12
UNIFORM: Final = 1 << 13  # equal in all lanes that run it together, whatever its operands
DIVERGENT: Final = 1 << 14  # may differ between lanes, whatever its operands
INEXACT: Final = 1 << 15  # targets may differ from `evaluate` in the last places
PARTIAL: Final = 1 << 16  # undefined, but harmless, for some operands
TRAPS: Final = 1 << 17  # PARTIAL here, but a fault on some targets, so it is not run on a guess

SIDE_EFFECTS: Final = WRITES | ORDERS | OBSERVABLE | DEMOTES | CONTROL
IMPURE: Final = SIDE_EFFECTS | READS | CONVERGENT

Evaluate = Callable[..., Number | None]


class OpInfo:
    """One row of the table. Rows compare by identity."""

    def __init__(self, name: str, signature: str, flags: int, evaluate: Evaluate | None) -> None:
        self.code = len(TABLE)  # dense, for a consumer's own tables; not stable across releases
        self.name = name
        self.signature = signature
        self.flags = flags
        self.evaluate = evaluate
        # `wave_reduce.add` is of the family WAVE_REDUCE, and its combiner is ADD.
        self.family: OpInfo = self
        self.combiner: OpInfo | None = None
        self.variants: dict[OpInfo, OpInfo] = {}

    def __repr__(self) -> str:
        return self.name


TABLE: Final[dict[str, OpInfo]] = {}


def _op(name: str, signature: str, flags: int = 0, evaluate: Evaluate | None = None) -> OpInfo:
    info = TABLE[name] = OpInfo(name, signature, flags, evaluate)
    return info


def _family(name: str, signature: str, flags: int, combiners: list[OpInfo]) -> OpInfo:
    """Only the variants are operations; the family is what consumers dispatch on."""
    family = _op(name, signature, flags)
    for combiner in combiners:
        operand_class = combiner.signature.partition(":")[0]
        variant = _op(f"{name}.{combiner.name}", f"{operand_class}: {signature}", flags)
        variant.family = family
        variant.combiner = combiner
        family.variants[combiner] = variant
    return family


def _approximate(name: str, function: Callable[[float], float]) -> OpInfo:
    return _op(name, _FLOAT1, INEXACT, lambda t, a: n.rounded(t, n.total(function, a)))


def _logarithm(name: str, function: Callable[[float], float]) -> OpInfo:
    return _op(name, _FLOAT1, INEXACT, lambda t, a: n.rounded(t, n.logarithm(function, a)))


def _rounding(name: str, function: Callable[[float], int]) -> OpInfo:
    return _op(name, _FLOAT1, 0, lambda t, a: n.integral(function, a))


def _signed_divide(t: Type, a: int, b: int) -> int | None:
    if b == 0 or (a == t.sign_bit and b == t.mask):
        return None
    return n.truncated_quotient(t.signed(a), t.signed(b)) & t.mask


def _signed_remainder(t: Type, a: int, b: int) -> int | None:
    quotient = _signed_divide(t, a, b)
    return None if quotient is None else a - quotient * b & t.mask


def _to_signed(t: Type, to: Type, a: float) -> int | None:
    result = n.float_to_integer(a, -to.sign_bit, to.sign_bit - 1)
    return None if result is None else result & to.mask


def _bitcast(t: Type, to: Type, a: Number) -> Number:
    bits = n.float_to_bits(t, a) if isinstance(a, float) else a
    return n.float_from_bits(to, bits) if to.is_float else bits


_INT2: Final = "int: T T -> T"
_DIVIDES: Final = PARTIAL | TRAPS
_BITS2: Final = "bits: T T -> T"
_INT_TEST: Final = "int: T T -> bool"
_BIT_COUNT: Final = "int: T -> i32"
_FLOAT1: Final = "float: T -> T"
_FLOAT2: Final = "float: T T -> T"
_FLOAT3: Final = "float: T T T -> T"
_FLOAT_TEST: Final = "float: T T -> bool"

# fmt: off

# Integers. `not x` is `xor x, -1`, `-x` is `sub 0, x`, and `a > b` is `b < a`.
ADD: Final = _op("add", _INT2, COMMUTES, lambda t, a, b: a + b & t.mask)
SUB: Final = _op("sub", _INT2, 0, lambda t, a, b: a - b & t.mask)
MUL: Final = _op("mul", _INT2, COMMUTES, lambda t, a, b: a * b & t.mask)
UMULHI: Final = _op("umulhi", _INT2, COMMUTES, lambda t, a, b: a * b >> t.bits)
SMULHI: Final = _op("smulhi", _INT2, COMMUTES,
                    lambda t, a, b: t.signed(a) * t.signed(b) >> t.bits & t.mask)
UDIV: Final = _op("udiv", _INT2, _DIVIDES, lambda t, a, b: a // b if b else None)
UREM: Final = _op("urem", _INT2, _DIVIDES, lambda t, a, b: a % b if b else None)
SDIV: Final = _op("sdiv", _INT2, _DIVIDES, _signed_divide)
SREM: Final = _op("srem", _INT2, _DIVIDES, _signed_remainder)  # with the sign of the dividend
AND: Final = _op("and", _BITS2, COMMUTES, lambda t, a, b: a & b)
OR: Final = _op("or", _BITS2, COMMUTES, lambda t, a, b: a | b)
XOR: Final = _op("xor", _BITS2, COMMUTES, lambda t, a, b: a ^ b)
# A shift by the width or more is undefined. HLSL's front end masks the count itself.
SHL: Final = _op("shl", _INT2, PARTIAL, lambda t, a, b: a << b & t.mask if b < t.bits else None)
LSHR: Final = _op("lshr", _INT2, PARTIAL, lambda t, a, b: a >> b if b < t.bits else None)
ASHR: Final = _op("ashr", _INT2, PARTIAL,
                  lambda t, a, b: t.signed(a) >> b & t.mask if b < t.bits else None)
UMIN: Final = _op("umin", _INT2, COMMUTES, lambda t, a, b: min(a, b))
UMAX: Final = _op("umax", _INT2, COMMUTES, lambda t, a, b: max(a, b))
SMIN: Final = _op("smin", _INT2, COMMUTES, lambda t, a, b: min(t.signed(a), t.signed(b)) & t.mask)
SMAX: Final = _op("smax", _INT2, COMMUTES, lambda t, a, b: max(t.signed(a), t.signed(b)) & t.mask)
BIT_REVERSE: Final = _op("bit_reverse", "int: T -> T", 0,
                         lambda t, a: int(format(a, "b").zfill(t.bits)[::-1], 2))
BIT_COUNT: Final = _op("bit_count", _BIT_COUNT, 0, lambda t, a: a.bit_count())
# Positions count from the lowest bit, and are all ones where there is no such bit.
FIND_LSB: Final = _op("find_lsb", _BIT_COUNT, 0, lambda t, a: n.highest_bit(a & -a))
FIND_UMSB: Final = _op("find_umsb", _BIT_COUNT, 0, lambda t, a: n.highest_bit(a))
FIND_SMSB: Final = _op("find_smsb", _BIT_COUNT, 0, lambda t, a: n.highest_bit(t.signed(a)))
EQ: Final = _op("eq", "bits: T T -> bool", COMMUTES, lambda t, a, b: int(a == b))
NE: Final = _op("ne", "bits: T T -> bool", COMMUTES, lambda t, a, b: int(a != b))
ULT: Final = _op("ult", _INT_TEST, 0, lambda t, a, b: int(a < b))
ULE: Final = _op("ule", _INT_TEST, 0, lambda t, a, b: int(a <= b))
SLT: Final = _op("slt", _INT_TEST, 0, lambda t, a, b: int(t.signed(a) < t.signed(b)))
SLE: Final = _op("sle", _INT_TEST, 0, lambda t, a, b: int(t.signed(a) <= t.signed(b)))

# Floats.
FADD: Final = _op("fadd", _FLOAT2, COMMUTES, lambda t, a, b: n.rounded(t, a + b))
FSUB: Final = _op("fsub", _FLOAT2, 0, lambda t, a, b: n.rounded(t, a - b))
FMUL: Final = _op("fmul", _FLOAT2, COMMUTES, lambda t, a, b: n.rounded(t, a * b))
FDIV: Final = _op("fdiv", _FLOAT2, INEXACT, lambda t, a, b: n.rounded(t, n.divide(a, b)))
FREM: Final = _op("frem", _FLOAT2, INEXACT, lambda t, a, b: n.remainder(a, b))
FMIN: Final = _op("fmin", _FLOAT2, COMMUTES, lambda t, a, b: n.minimum(a, b))
FMAX: Final = _op("fmax", _FLOAT2, COMMUTES, lambda t, a, b: n.maximum(a, b))
FNEG: Final = _op("fneg", _FLOAT1, 0, lambda t, a: -a)
FABS: Final = _op("fabs", _FLOAT1, 0, lambda t, a: abs(a))
SATURATE: Final = _op("saturate", _FLOAT1, 0, lambda t, a: min(a, 1.0) if a > 0 else 0.0)
FMAD: Final = _op("fmad", _FLOAT3, INEXACT,  # fused or not, as the target likes
                  lambda t, a, b, c: n.rounded(t, n.rounded(t, a * b) + c))
FMA: Final = _op("fma", _FLOAT3, 0, n.fused_multiply_add)
# Two vectors of 2 to 4 components, one after the other.
DOT: Final = _op("dot", "float: T T T T T* -> T", INEXACT, lambda t, *a: n.dot_product(t, a))
FLOOR: Final = _rounding("floor", math.floor)
CEIL: Final = _rounding("ceil", math.ceil)
FTRUNC: Final = _rounding("ftrunc", math.trunc)
ROUND: Final = _rounding("round", round)  # to even
FRACT: Final = _op("fract", _FLOAT1, INEXACT,
                   lambda t, a: n.rounded(t, a - n.integral(math.floor, a)))
SQRT: Final = _approximate("sqrt", math.sqrt)
RSQRT: Final = _approximate("rsqrt", lambda a: n.divide(1.0, math.sqrt(a)))
EXP: Final = _approximate("exp", math.exp)
EXP2: Final = _approximate("exp2", math.exp2)
LOG: Final = _logarithm("log", math.log)
LOG2: Final = _logarithm("log2", math.log2)
POW: Final = _op("pow", _FLOAT2, INEXACT, lambda t, a, b: n.rounded(t, n.power(a, b)))
SIN: Final = _approximate("sin", math.sin)
COS: Final = _approximate("cos", math.cos)
TAN: Final = _approximate("tan", math.tan)
ASIN: Final = _approximate("asin", math.asin)
ACOS: Final = _approximate("acos", math.acos)
ATAN: Final = _approximate("atan", math.atan)
ATAN2: Final = _op("atan2", _FLOAT2, INEXACT, lambda t, y, x: n.rounded(t, math.atan2(y, x)))
SINH: Final = _approximate("sinh", math.sinh)
COSH: Final = _approximate("cosh", math.cosh)
TANH: Final = _approximate("tanh", math.tanh)
# Only `fne` is true of a NaN.
FEQ: Final = _op("feq", _FLOAT_TEST, COMMUTES, lambda t, a, b: int(a == b))
FNE: Final = _op("fne", _FLOAT_TEST, COMMUTES, lambda t, a, b: int(a != b))
FLT: Final = _op("flt", _FLOAT_TEST, 0, lambda t, a, b: int(a < b))
FLE: Final = _op("fle", _FLOAT_TEST, 0, lambda t, a, b: int(a <= b))
IS_NAN: Final = _op("is_nan", "float: T -> bool", 0, lambda t, a: int(a != a))
IS_INF: Final = _op("is_inf", "float: T -> bool", 0, lambda t, a: int(math.isinf(a)))

# Conversions.
TRUNC: Final = _op("trunc", "int -> int", CONVERTS, lambda t, to, a: a & to.mask)
ZEXT: Final = _op("zext", "bits -> int", CONVERTS, lambda t, to, a: a)
SEXT: Final = _op("sext", "bits -> int", CONVERTS, lambda t, to, a: t.signed(a) & to.mask)
FCONVERT: Final = _op("fconvert", "float -> float", CONVERTS, lambda t, to, a: n.rounded(to, a))
U2F: Final = _op("u2f", "bits -> float", CONVERTS, lambda t, to, a: n.integer_to_float(to, a))
S2F: Final = _op("s2f", "int -> float", CONVERTS,
                 lambda t, to, a: n.integer_to_float(to, t.signed(a)))
F2U: Final = _op("f2u", "float -> int", CONVERTS | PARTIAL,
                 lambda t, to, a: n.float_to_integer(a, 0, to.mask))
F2S: Final = _op("f2s", "float -> int", CONVERTS | PARTIAL, _to_signed)
BITCAST: Final = _op("bitcast", "number -> number", CONVERTS, _bitcast)
# These need neither 16-bit nor 64-bit integer support of a target.
PACK_HALF: Final = _op("pack_half", "f32 -> i32", INEXACT, lambda t, a: n.half_bits(a))
UNPACK_HALF: Final = _op("unpack_half", "i32 -> f32", 0, lambda t, a: n.half_value(a))
MAKE_DOUBLE: Final = _op("make_double", "i32 i32 -> f64", 0,
                         lambda t, low, high: n.float_from_bits(F64, high << 32 | low))
DOUBLE_LOW: Final = _op("double_low", "f64 -> i32", 0,
                        lambda t, a: n.float_to_bits(F64, a) & 0xFFFFFFFF)
DOUBLE_HIGH: Final = _op("double_high", "f64 -> i32", 0, lambda t, a: n.float_to_bits(F64, a) >> 32)

# The operand that is not chosen may be undefined.
SELECT: Final = _op("select", "any: bool T T -> T", 0, lambda t, c, a, b: a if c else b)

# fmt: on

# Memory. A path ends at a scalar or a whole vector, or at a byte offset into raw memory, where
# one to four scalars of one type follow each other. `op.imm` counts a path's indices.
HANDLE: Final = _op("handle", "ref i32 -> ref")  # one resource of an array, flattened
LOAD: Final = _op("load", "any: path -> T T*", READS | MULTI)
STORE: Final = _op("store", "any: path T T* ->", WRITES)
LOAD_STATUS: Final = _op("load_status", "path -> i32", READS)  # of a tiled buffer, for is_resident
ARRAY_LENGTH: Final = _op("array_length", "path -> i32")  # in bytes, for raw memory

# Atomics give the old value. On an image, the path's indices are the texel's coordinates.
_ATOMIC: Final = READS | WRITES | DIVERGENT
_ARITHMETIC: Final = [ADD, AND, OR, XOR, UMIN, UMAX, SMIN, SMAX, FADD, FMIN, FMAX]
ATOMIC: Final = _family("atomic", "path T -> T", _ATOMIC, _ARITHMETIC)
ATOMIC_EXCHANGE: Final = _op("atomic_exchange", "number: path T -> T", _ATOMIC)
# The value to compare with, bit for bit, and then the one to store.
ATOMIC_COMPARE_EXCHANGE: Final = _op("atomic_compare_exchange", "number: path T T -> T", _ATOMIC)
COUNTER_ADD: Final = _op("counter_add", "ref i32 -> i32", _ATOMIC)  # of a constant 1 or -1

# `op.imm` is a set of the *_MEMORY bits. A barrier also waits, for the group or for the wave.
GROUP_MEMORY: Final = 1
DEVICE_MEMORY: Final = 2  # buffers and images, for all groups
DEVICE_MEMORY_IN_GROUP: Final = 4  # buffers and images, for this group's threads
FENCE: Final = _op("fence", "->", ORDERS)
BARRIER: Final = _op("barrier", "->", ORDERS | CONVERGENT)
WAVE_BARRIER: Final = _op("wave_barrier", "->", ORDERS | CONVERGENT)

# Images. A read gives four values, or one if it compares and does not gather; a status follows
# them if the access asks for one.
_QUAD: Final = CONVERGENT | HELPERS
_IMPLICIT_LOD: Final = _QUAD | DERIVATIVE
IMAGE_LOAD: Final = _op("image_load", "image -> any*", READS | MULTI)
IMAGE_STORE: Final = _op("image_store", "image ->", WRITES)
SAMPLE: Final = _op("sample", "image -> any*", READS | MULTI | INEXACT | _IMPLICIT_LOD)
SAMPLE_LOD: Final = _op("sample_lod", "image -> any*", READS | MULTI | INEXACT)  # or gradients
GATHER: Final = _op("gather", "image -> any*", READS | MULTI)
QUERY_LOD: Final = _op("query_lod", "image -> f32 f32", MULTI | INEXACT | _IMPLICIT_LOD)
IMAGE_SIZE: Final = _op("image_size", "ref i32? -> i32 i32*", MULTI)  # at a level; layers last
IMAGE_LEVELS: Final = _op("image_levels", "ref -> i32")
IMAGE_SAMPLES: Final = _op("image_samples", "ref -> i32")
IMAGE_QUERIES: Final = (IMAGE_SIZE, IMAGE_LEVELS, IMAGE_SAMPLES)
IS_RESIDENT: Final = _op("is_resident", "i32 -> bool")  # of a status

# Waves. Reading a lane that is not active gives an undefined value.
_ACROSS: Final = CONVERGENT | UNIFORM
_PER_LANE: Final = CONVERGENT | DIVERGENT
_MASK: Final = "i32 i32 i32 i32"
_SCANS: Final = [*_ARITHMETIC, MUL, FMUL]
LANE_INDEX: Final = _op("lane_index", "-> i32", DIVERGENT)
WAVE_SIZE: Final = _op("wave_size", "-> i32", UNIFORM)
WAVE_IS_FIRST: Final = _op("wave_is_first", "-> bool", _PER_LANE)
WAVE_ANY: Final = _op("wave_any", "bool -> bool", _ACROSS)
WAVE_ALL: Final = _op("wave_all", "bool -> bool", _ACROSS)
WAVE_ALL_EQUAL: Final = _op("wave_all_equal", "any -> bool", _ACROSS)
WAVE_BALLOT: Final = _op("wave_ballot", f"bool -> {_MASK}", _ACROSS | MULTI)
WAVE_COUNT_BITS: Final = _op("wave_count_bits", "bool -> i32", _ACROSS)
WAVE_PREFIX_COUNT_BITS: Final = _op("wave_prefix_count_bits", "bool -> i32", _PER_LANE)
WAVE_READ_FIRST: Final = _op("wave_read_first", "any: T -> T", _ACROSS)
WAVE_READ_LANE: Final = _op("wave_read_lane", "any: T i32 -> T", CONVERGENT | PARTIAL)
WAVE_MATCH: Final = _op("wave_match", f"any -> {_MASK}", CONVERGENT | MULTI)
WAVE_REDUCE: Final = _family("wave_reduce", "T -> T", _ACROSS, _SCANS)
WAVE_PREFIX: Final = _family("wave_prefix", "T -> T", _PER_LANE, _SCANS)  # of the lanes below
WAVE_INCLUSIVE: Final = _family("wave_inclusive", "T -> T", _PER_LANE, _SCANS)
# Within clusters of a constant size; and of the lanes below that the mask names.
WAVE_CLUSTER: Final = _family("wave_cluster", "T i32 -> T", _PER_LANE, _SCANS)
WAVE_MULTI_PREFIX: Final = _family("wave_multi_prefix", f"T {_MASK} -> T", _PER_LANE, _SCANS)

# Quads are four neighbouring lanes: top left, top right, bottom left, bottom right.
QUAD_READ_LANE: Final = _op("quad_read_lane", "any: T i32 -> T", _QUAD | PARTIAL)
QUAD_SWAP_X: Final = _op("quad_swap_x", "any: T -> T", _QUAD | PARTIAL)
QUAD_SWAP_Y: Final = _op("quad_swap_y", "any: T -> T", _QUAD | PARTIAL)
QUAD_SWAP_DIAGONAL: Final = _op("quad_swap_diagonal", "any: T -> T", _QUAD | PARTIAL)
# Each swap reads the lane whose index differs from its own in these bits.
QUAD_SWAP_MASKS: Final = {QUAD_SWAP_X: 1, QUAD_SWAP_Y: 2, QUAD_SWAP_DIAGONAL: 3}
QUAD_ANY: Final = _op("quad_any", "bool -> bool", _QUAD)
QUAD_ALL: Final = _op("quad_all", "bool -> bool", _QUAD)
DDX_COARSE: Final = _op("ddx_coarse", _FLOAT1, _IMPLICIT_LOD | PARTIAL)
DDY_COARSE: Final = _op("ddy_coarse", _FLOAT1, _IMPLICIT_LOD | PARTIAL)
DDX_FINE: Final = _op("ddx_fine", _FLOAT1, _IMPLICIT_LOD | PARTIAL)
DDY_FINE: Final = _op("ddy_fine", _FLOAT1, _IMPLICIT_LOD | PARTIAL)

# Pixels. An interpolation reads an input as `load` does; offsets are in pixels.
DEMOTE: Final = _op("demote", "->", DEMOTES)
IS_HELPER: Final = _op("is_helper", "-> bool", _PER_LANE | HELPERS)  # so it stays in its lane set
_INTERPOLATES: Final = MULTI | DIVERGENT | INEXACT
INTERPOLATE_CENTROID: Final = _op("interpolate_centroid", "float: path -> T T*", _INTERPOLATES)
INTERPOLATE_SAMPLE: Final = _op("interpolate_sample", "float: path i32 -> T T*", _INTERPOLATES)
INTERPOLATE_OFFSET: Final = _op("interpolate_offset", "float: path f32 f32 -> T T*", _INTERPOLATES)

PRINT: Final = _op("print", "any* ->", OBSERVABLE)
# What a call does depends on its callee; these are the most that it can do.
CALL: Final = _op("call", "any* -> any*", (IMPURE & ~CONTROL) | MULTI | DIVERGENT)

# Control flow: see `wavec.ir.nodes`.
BLOCK: Final = _op("block", "-> any*", CONTROL | MULTI)
IF: Final = _op("if", "bool -> any*", CONTROL | MULTI)
SWITCH: Final = _op("switch", "int -> any*", CONTROL | MULTI)
LOOP: Final = _op("loop", "any* -> any*", CONTROL | MULTI)
EXIT: Final = _op("exit", "any* ->", CONTROL | TERMINATOR)
CONTINUE: Final = _op("continue", "any* ->", CONTROL | TERMINATOR)
TERMINATE: Final = _op("terminate", "->", CONTROL | TERMINATOR | OBSERVABLE)  # ends a pixel
UNREACHABLE: Final = _op("unreachable", "->", CONTROL | TERMINATOR)
