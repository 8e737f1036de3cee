"""The ops that the op table evaluates, on scalars or vectors alike.

Results equal the interpreter's, its guesses for undefined ones included. No operand can trap or
give LLVM's poison, since inactive lanes hold anything.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from wavec.ir import ops
from wavec.ir.numerics import float_to_bits
from wavec.ir.ops import OpInfo
from wavec.ir.types import FLOATS
from wavec.run.jit.code import Code, Operand, bit_width, literal

_Formula = Callable[..., Operand]

_BINARY: Final = (
    ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV,
)  # fmt: skip
_PREDICATES: Final = {
    **{info: info.name for info in (ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE)},
    ops.FEQ: "oeq", ops.FNE: "une", ops.FLT: "olt", ops.FLE: "ole",
}  # fmt: skip
_INTRINSICS: Final = {
    **{info: info.name for info in (ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, ops.FABS, ops.SQRT)},
    ops.FLOOR: "floor", ops.CEIL: "ceil", ops.FTRUNC: "trunc", ops.ROUND: "roundeven",
    ops.BIT_REVERSE: "bitreverse",
}  # fmt: skip
# The interpreter takes these from the C library in double precision.
_LIBRARY: Final = (
    ops.EXP, ops.EXP2, ops.LOG, ops.LOG2, ops.SIN, ops.COS, ops.TAN, ops.ASIN, ops.ACOS, ops.ATAN,
    ops.ATAN2, ops.SINH, ops.COSH, ops.TANH,
)  # fmt: skip
C_FUNCTIONS: Final = (*[info.name for info in _LIBRARY], "pow", "fmod", "fma")
_LEAST_NORMAL_BITS: Final = 0x00800000


def compute(code: Code, info: OpInfo, args: list[Operand], result: str = "") -> Operand:
    """`result` is the element type that a conversion gives."""
    if info in _BINARY:
        return code.binary(info.name, *args)
    if info in _PREDICATES:
        return code.compare(_PREDICATES[info], *args)
    if info in _INTRINSICS:
        return code.intrinsic(_INTRINSICS[info], *args)
    if info in _LIBRARY:
        return _in_doubles(lambda code, *wide: _library(code, info.name, *wide))(code, *args)
    if info.flags & ops.CONVERTS:
        return _CONVERSIONS[info](code, args[0], result)
    return _FORMULAS[info](code, *args)


def flushed(code: Code, a: Operand) -> Operand:
    """A 32-bit float, or a zero of its sign if it is denormal."""
    bits = code.bits_of(a)
    sign = code.binary("and", bits, 1 << 31)
    is_tiny = code.compare("slt", code.binary("xor", bits, sign), _LEAST_NORMAL_BITS)
    return code.cast("bitcast", code.select(is_tiny, sign, bits), "float")


def _real(like: Operand, number: float) -> Operand:
    return literal(like.element, float_to_bits(FLOATS[bit_width(like.element)], number))


def _convert_float(code: Code, a: Operand, to: str) -> Operand:
    if bit_width(to) > bit_width(a.element):
        return code.cast("fpext", a, to)
    if (a.element, to) == ("double", "half"):
        # No instruction does this. A first rounding to odd keeps the second from a false tie.
        near = code.cast("fptrunc", a, "float")
        back = code.cast("fpext", near, "double")
        is_over = code.compare("ogt", code.intrinsic("fabs", back), code.intrinsic("fabs", a))
        bits = code.binary("sub", code.bits_of(near), code.resize(is_over, "i32"))
        bits = code.binary("or", bits, code.resize(code.compare("one", back, a), "i32"))
        a = code.cast("bitcast", bits, "float")
    return code.cast("fptrunc", a, to)


def _in_doubles(formula: _Formula) -> _Formula:
    def widened(code: Code, *args: Operand) -> Operand:
        wide = formula(code, *[_convert_float(code, arg, "double") for arg in args])
        return _convert_float(code, wide, args[0].element)

    return widened


def _library(code: Code, name: str, *args: Operand) -> Operand:
    """A C function of doubles. A loop over the lanes is far less code than a call for each."""
    signature = ", ".join(["double"] * len(args))
    code.globals[name] = f"declare double @{name}({signature}) nounwind willreturn memory(none)"
    lanes = max(arg.lanes for arg in args)
    if not lanes:
        return code.call("double", 0, f"@{name}", *args)
    rows = [code.row(code.splat(arg, lanes)) for arg in args]
    with code.counting(literal("i64", 0), literal("i64", lanes)) as lane:
        places = [code.offset(row, code.binary("mul", lane, 8)) for row in rows]
        operands = [code.load("double", place) for place in places]
        code.store(code.call("double", 0, f"@{name}", *operands), places[0])
    return code.load("double", rows[0], lanes)


def _multiply_high(extension: str) -> _Formula:
    def formula(code: Code, a: Operand, b: Operand) -> Operand:
        width = bit_width(a.element)
        a2, b2 = (code.cast(extension, factor, f"i{2 * width}") for factor in (a, b))
        return code.resize(code.binary("lshr", code.binary("mul", a2, b2), width), a.element)

    return formula


def _divide(opcode: str) -> _Formula:
    def formula(code: Code, a: Operand, b: Operand) -> Operand:
        if b.bits not in (None, 0, b.like(-1).bits):
            return code.binary(opcode, a, b)
        would_trap = by_zero = code.compare("eq", b, 0)
        if opcode.startswith("s"):
            is_least = code.compare("eq", a, 1 << bit_width(a.element) - 1)
            overflows = code.binary("and", is_least, code.compare("eq", b, -1))
            would_trap = code.binary("or", by_zero, overflows)
        quotient = code.binary(opcode, a, code.select(would_trap, b.like(1), b))
        return code.select(by_zero, quotient.like(-1), quotient)

    return formula


def _shift(opcode: str) -> _Formula:
    return lambda code, a, b: code.binary(
        opcode, a, code.binary("and", b, bit_width(b.element) - 1)
    )


def _lowest_bit(code: Code, a: Operand) -> Operand:
    position = code.resize(code.count_zeros("cttz", a), "i32")
    return code.select(code.compare("ne", a, 0), position, -1)


def _highest_bit(code: Code, a: Operand) -> Operand:
    zeros = code.resize(code.count_zeros("ctlz", a), "i32")
    return code.binary("sub", zeros.like(bit_width(a.element) - 1), zeros)


def _highest_signed_bit(code: Code, a: Operand) -> Operand:
    sign = code.binary("ashr", a, bit_width(a.element) - 1)
    return _highest_bit(code, code.binary("xor", a, sign))


def _extreme(beats: str, joins_zeros: str) -> _Formula:
    """A NaN loses to a number. Equal numbers differ only as -0 and +0, so their bits are merged."""

    def formula(code: Code, a: Operand, b: Operand) -> Operand:
        takes_b = code.binary("or", code.compare(beats, b, a), code.compare("uno", a, a))
        merged = code.binary(joins_zeros, code.bits_of(a), code.bits_of(b))
        tie = code.cast("bitcast", merged, a.element)
        return code.select(code.compare("oeq", a, b), tie, code.select(takes_b, b, a))

    return formula


def _saturate(code: Code, a: Operand) -> Operand:
    low = code.select(code.compare("ogt", a, 0), a, 0)
    return code.select(code.compare("olt", low, _real(a, 1.0)), low, _real(a, 1.0))


def _fused(code: Code, *args: Operand) -> Operand:
    if args[0].element == "half":
        return _in_doubles(_fused)(code, *args)
    return code.intrinsic("fma", *args)


def _dot(code: Code, *factors: Operand) -> Operand:
    half = len(factors) // 2
    total = code.binary("fmul", factors[0], factors[half])
    for index in range(1, half):
        total = code.binary(
            "fadd", total, code.binary("fmul", factors[index], factors[half + index])
        )
    return total


def _power(code: Code, base: Operand, exponent: Operand) -> Operand:
    """C's `pow`, but NaN wherever `exp2(exponent * log2(base))` is."""
    magnitude, infinity = code.intrinsic("fabs", base), _real(base, math.inf)
    is_extreme = code.binary(
        "or", code.compare("oeq", base, 0), code.compare("oeq", base, infinity)
    )
    is_endless = code.compare("ueq", code.intrinsic("fabs", exponent), infinity)
    invalid = code.compare("ult", base, 0)
    for a, b in (
        (is_extreme, code.compare("oeq", exponent, 0)),
        (is_endless, code.compare("oeq", base, _real(base, 1.0))),
    ):
        invalid = code.binary("or", invalid, code.binary("and", a, b))
    return code.select(invalid, _real(base, math.nan), _library(code, "pow", magnitude, exponent))


def _from_integer(opcode: str) -> _Formula:
    def formula(code: Code, a: Operand, to: str) -> Operand:
        # What a float cannot hold exactly is far too large for a half.
        return _convert_float(code, code.cast(opcode, a, "float" if to == "half" else to), to)

    return formula


def _to_integer(name: str) -> _Formula:
    def formula(code: Code, a: Operand, to: str) -> Operand:
        a = code.cast("fpext", a, "float") if a.element == "half" else a
        if not a.lanes:
            return code.call(to, 0, f"@llvm.{name}.sat", a)
        # LLVM saturates lane by lane, so clamp here.
        width, is_signed = bit_width(to), name == "fptosi"
        least = -(1 << width - 1) if is_signed else 0
        end = least + (1 << width)
        is_large = code.compare("oge", a, _real(a, float(end)))
        low = code.select(code.compare("olt", a, _real(a, float(least))), _real(a, float(least)), a)
        fits = code.compare("olt", low, _real(a, float(end)))
        converted = code.cast(name, code.select(fits, low, 0), to)
        return code.select(is_large, converted.like(end - 1), converted)

    return formula


def _pack_half(code: Code, a: Operand) -> Operand:
    return code.resize(code.bits_of(code.cast("fptrunc", a, "half")), "i32")


def _unpack_half(code: Code, a: Operand) -> Operand:
    return code.cast("fpext", code.cast("bitcast", code.resize(a, "i16"), "half"), "float")


def _make_double(code: Code, low: Operand, high: Operand) -> Operand:
    upper = code.binary("shl", code.resize(high, "i64"), 32)
    return code.cast("bitcast", code.binary("or", upper, code.resize(low, "i64")), "double")


def _double_word(shift: int) -> _Formula:
    return lambda code, a: code.resize(code.binary("lshr", code.bits_of(a), shift), "i32")


_CONVERSIONS: Final[dict[OpInfo, _Formula]] = {
    ops.TRUNC: Code.resize,
    ops.ZEXT: Code.resize,
    ops.SEXT: lambda code, a, to: code.cast("sext", a, to),
    ops.BITCAST: lambda code, a, to: code.cast("bitcast", a, to),
    ops.FCONVERT: _convert_float,
    ops.U2F: _from_integer("uitofp"),
    ops.S2F: _from_integer("sitofp"),
    ops.F2U: _to_integer("fptoui"),
    ops.F2S: _to_integer("fptosi"),
}

_FORMULAS: Final[dict[OpInfo, _Formula]] = {
    **{info: _divide(info.name) for info in (ops.UDIV, ops.UREM, ops.SDIV, ops.SREM)},
    **{info: _shift(info.name) for info in (ops.SHL, ops.LSHR, ops.ASHR)},
    ops.UMULHI: _multiply_high("zext"),
    ops.SMULHI: _multiply_high("sext"),
    ops.BIT_COUNT: lambda code, a: code.resize(code.intrinsic("ctpop", a), "i32"),
    ops.FIND_LSB: _lowest_bit,
    ops.FIND_UMSB: _highest_bit,
    ops.FIND_SMSB: _highest_signed_bit,
    ops.FREM: _in_doubles(lambda code, a, b: _library(code, "fmod", a, b)),
    ops.FMIN: _extreme("olt", "or"),
    ops.FMAX: _extreme("ogt", "and"),
    ops.FNEG: lambda code, a: code.value(a.element, a.lanes, f"fneg {a}"),
    ops.SATURATE: _saturate,
    ops.FMAD: lambda code, a, b, c: code.binary("fadd", code.binary("fmul", a, b), c),
    ops.FMA: _fused,
    ops.DOT: _dot,
    ops.FRACT: lambda code, a: code.binary("fsub", a, code.intrinsic("floor", a)),
    ops.RSQRT: _in_doubles(
        lambda code, a: code.binary("fdiv", _real(a, 1.0), code.intrinsic("sqrt", a))
    ),
    ops.POW: _in_doubles(_power),
    ops.IS_NAN: lambda code, a: code.compare("uno", a, a),
    ops.IS_INF: lambda code, a: code.compare("oeq", code.intrinsic("fabs", a), _real(a, math.inf)),
    ops.PACK_HALF: _pack_half,
    ops.UNPACK_HALF: _unpack_half,
    ops.MAKE_DOUBLE: _make_double,
    ops.DOUBLE_LOW: _double_word(0),
    ops.DOUBLE_HIGH: _double_word(32),
    ops.SELECT: Code.select,
}
