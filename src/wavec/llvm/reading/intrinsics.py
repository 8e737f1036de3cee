"""The `llvm.*` intrinsics that compute, and belong to no target."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import formulas, ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import FALSE, Const, Value, const_bits, constant
from wavec.ir.types import BOOL, I32, INTEGERS, Type
from wavec.llvm import model
from wavec.llvm.intrinsics import INTRINSIC_OPS
from wavec.llvm.reading import arithmetic
from wavec.support.diagnostics import error_at

_ALSO: Final = {
    "rint": ops.ROUND, "nearbyint": ops.ROUND, "minimumnum": ops.FMIN, "maximumnum": ops.FMAX,
}  # fmt: skip
_OPERAND_COUNTS: Final = {
    name: count
    for count, names in enumerate(
        [
            "",
            "ctpop bswap round log10 exp10 canonicalize fptosi.sat fptoui.sat",
            "ctlz cttz abs copysign minimum maximum ldexp is.fpclass scmp ucmp expect uadd.sat"
            " usub.sat sadd.sat ssub.sat uadd.with.overflow usub.with.overflow umul.with.overflow"
            " sadd.with.overflow ssub.with.overflow smul.with.overflow",
            "fshl fshr",
        ]
    )
    for name in names.split()
}
_ANY_WIDTH: Final = ("ctpop", "umin", "umax", "scmp", "ucmp", "expect", "smin", "smax")
_REDUCTIONS: Final = {
    "add": ops.ADD, "mul": ops.MUL, "and": ops.AND, "or": ops.OR, "xor": ops.XOR, "smin": ops.SMIN,
    "smax": ops.SMAX, "umin": ops.UMIN, "umax": ops.UMAX, "fadd": ops.FADD, "fmul": ops.FMUL,
    "fmin": ops.FMIN, "fmax": ops.FMAX,
}  # fmt: skip
_OF_BOOLEANS: Final = {  # as a signed number, true is -1
    ops.ADD: ops.XOR, ops.MUL: ops.AND, ops.UMIN: ops.AND, ops.UMAX: ops.OR, ops.SMIN: ops.OR,
    ops.SMAX: ops.AND,
}  # fmt: skip
_EXPONENT_BITS: Final = {16: 5, 32: 8, 64: 11}


def stem_of(name: str) -> str:
    """An intrinsic's name, without `llvm.` and the types that overload it."""
    words = name.split(".")[1:]
    while len(words) > 1 and words[-1][:1] in "ifpv" and words[-1][1:2].isdecimal():
        words.pop()
    return ".".join(words)


def operand_count(stem: str) -> int:
    """Of an intrinsic that `elementwise` takes, or 0."""
    info = INTRINSIC_OPS.get(stem) or _ALSO.get(stem)
    if info is None:
        return _OPERAND_COUNTS.get(stem, 0)
    return len(info.signature.partition(":")[2].partition("->")[0].split())


def reduce_vector(b: Builder, stem: str, values: list[Value]) -> Value:
    info = _REDUCTIONS.get(stem.removeprefix("vector.reduce."))
    if info is None or not values:
        raise error_at(b.location, f"the intrinsic 'llvm.{stem}' is not supported")
    if values[0].type is BOOL:
        info = _OF_BOOLEANS.get(info, info)
    total = values[0]
    for value in values[1:]:
        total = b.binary(info, total, value)
    return total


def elementwise(
    b: Builder, stem: str, source: model.Type, result: Type, args: list[Value]
) -> list[Value]:
    """One element's results. `source` is the type of the first operand."""
    x, y = args[0], args[-1]
    if source.size != x.type.bits or x.type is BOOL:
        if stem not in _ANY_WIDTH:
            raise error_at(b.location, f"'llvm.{stem}' of an {source.name} is not supported")
        wide = [arithmetic.widened(b, arg, source.size, stem.startswith("s")) for arg in args]
        filled = model.I32 if wide[0].type is I32 else model.I64
        if stem.endswith("cmp"):
            return elementwise(b, stem, filled, result, wide)
        return [arithmetic.narrowed(b, elementwise(b, stem, filled, wide[0].type, wide)[0], source)]
    info = INTRINSIC_OPS.get(stem) or _ALSO.get(stem)
    if info is not None:
        return [b.op(info, x.type, args)]
    if stem == "expect" or stem == "canonicalize":
        return [x]
    if stem.endswith(".with.overflow"):
        return _with_overflow(b, stem[:4], x, y)
    if x.type.is_float:
        return [_of_float(b, stem, result, x, y)]
    return [_of_integer(b, stem, result, args)]


def _is_negative(b: Builder, x: Value) -> Value:
    return b.compare(ops.SLT, x, const_bits(x.type, 0))


def _with_overflow(b: Builder, name: str, x: Value, y: Value) -> list[Value]:
    result = b.binary(ops.TABLE[name[1:]], x, y)
    if name == "uadd":
        return [result, b.compare(ops.ULT, result, x)]
    if name == "usub":
        return [result, b.compare(ops.ULT, x, y)]
    if name == "umul":
        return [result, b.compare(ops.NE, b.binary(ops.UMULHI, x, y), const_bits(x.type, 0))]
    if name == "smul":
        sign = b.binary_bits(ops.ASHR, result, x.type.bits - 1)
        return [result, b.compare(ops.NE, b.binary(ops.SMULHI, x, y), sign)]
    other = b.binary(ops.XOR, y, result if name == "sadd" else x)
    return [result, _is_negative(b, b.binary(ops.AND, b.binary(ops.XOR, x, result), other))]


def _of_integer(b: Builder, stem: str, result: Type, args: list[Value]) -> Value:
    x, y = args[0], args[-1]
    type = x.type
    if stem == "ctpop":
        return b.resize(b.op(ops.BIT_COUNT, I32, [x]), type)
    if stem == "cttz":
        return b.resize(b.binary_bits(ops.UMIN, b.op(ops.FIND_LSB, I32, [x]), type.bits), type)
    if stem == "ctlz":
        top = const_bits(I32, type.bits - 1)
        return b.resize(b.binary(ops.SUB, top, b.op(ops.FIND_UMSB, I32, [x])), type)
    if stem == "abs":
        return b.binary(ops.SMAX, x, b.binary(ops.SUB, const_bits(type, 0), x))
    if stem == "bswap":
        total: Value = const_bits(type, 0)
        for shift in range(0, type.bits, 8):
            byte = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, x, shift), 0xFF)
            total = b.binary(ops.OR, total, b.binary_bits(ops.SHL, byte, type.bits - 8 - shift))
        return total
    if stem == "fshl" or stem == "fshr":
        count = b.binary_bits(ops.AND, y, type.bits - 1)
        rest = b.binary_bits(ops.XOR, count, type.bits - 1)  # with 1 more, it makes up the width
        high, low = x, args[1]
        if stem == "fshl":
            low = b.binary(ops.LSHR, b.binary_bits(ops.LSHR, low, 1), rest)
            return b.binary(ops.OR, b.binary(ops.SHL, high, count), low)
        high = b.binary(ops.SHL, b.binary_bits(ops.SHL, high, 1), rest)
        return b.binary(ops.OR, high, b.binary(ops.LSHR, low, count))
    if stem == "scmp" or stem == "ucmp":
        less = ops.SLT if stem == "scmp" else ops.ULT
        above = b.resize(b.compare(less, y, x), result)
        return b.select(b.compare(less, x, y), const_bits(result, -1), above)
    if stem not in ("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"):
        raise error_at(b.location, f"'llvm.{stem}' does not take an integer")
    value, overflows = _with_overflow(b, stem[:4], x, y)
    limit: Value = const_bits(type, -1 if stem == "uadd.sat" else 0)
    if stem.startswith("s"):
        limit = b.binary_bits(ops.XOR, b.binary_bits(ops.ASHR, value, type.bits - 1), type.sign_bit)
    return b.select(overflows, limit, value)


def _copy_sign(b: Builder, x: Value, sign: Value) -> Value:
    integer = INTEGERS[x.type.bits]
    magnitude = b.binary_bits(ops.AND, b.convert(ops.BITCAST, integer, x), integer.sign_bit - 1)
    bit = b.binary_bits(ops.AND, b.convert(ops.BITCAST, integer, sign), integer.sign_bit)
    return b.convert(ops.BITCAST, x.type, b.binary(ops.OR, magnitude, bit))


def _of_float(b: Builder, stem: str, result: Type, x: Value, y: Value) -> Value:
    type = x.type
    if stem == "copysign":
        return _copy_sign(b, x, y)
    if stem == "round":  # halves go away from zero
        whole = b.unary(ops.FTRUNC, x)
        up = b.compare(
            ops.FLE, constant(type, 0.5), b.unary(ops.FABS, b.binary(ops.FSUB, x, whole))
        )
        return b.select(up, b.binary(ops.FADD, whole, _copy_sign(b, constant(type, 1.0), x)), whole)
    if stem == "log10":
        return b.binary(ops.FMUL, b.unary(ops.LOG2, x), constant(type, math.log10(2)))
    if stem == "exp10":
        return b.binary(ops.POW, constant(type, 10.0), x)
    if stem == "minimum" or stem == "maximum":
        either = arithmetic.compare_floats(b, "uno", x, y)
        picked = b.binary(ops.FMIN if stem == "minimum" else ops.FMAX, x, y)
        return b.select(either, constant(type, math.nan), picked)
    if stem == "ldexp" and not y.type.is_float:
        return formulas.ldexp(b, [x, y])
    if stem == "is.fpclass" and isinstance(y, Const):
        return in_float_classes(b, x, y.bits)
    if stem == "fptosi.sat" or stem == "fptoui.sat":
        signed = stem == "fptosi.sat"
        low, end = (-result.sign_bit, result.sign_bit) if signed else (0, result.mask + 1)
        value = b.op(ops.F2S if signed else ops.F2U, result, [x])
        value = b.select(b.compare(ops.FLE, x, constant(type, low)), const_bits(result, low), value)
        too_large = b.compare(ops.FLE, constant(type, end), x)
        value = b.select(too_large, const_bits(result, end - 1), value)
        return b.select(b.op(ops.IS_NAN, BOOL, [x]), const_bits(result, 0), value)
    raise error_at(b.location, f"'llvm.{stem}' of an {type.name} is not supported")


def in_float_classes(b: Builder, x: Value, classes: int) -> Value:
    """`llvm.is.fpclass`. Each class is a range of encodings."""
    integer = INTEGERS[x.type.bits]
    normal = integer.sign_bit >> _EXPONENT_BITS[x.type.bits]
    infinity = integer.sign_bit - normal
    quiet = infinity + normal // 2
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    negative = [(low + integer.sign_bit, end + integer.sign_bit) for low, end in reversed(positive)]
    ranges = [(infinity + 1, quiet), (quiet, integer.sign_bit), *negative, *positive]
    bits = b.convert(ops.BITCAST, integer, x)
    found: Value = FALSE
    for position, (low, end) in enumerate(ranges):
        if classes >> position & 1:
            tested = b.binary_bits(ops.AND, bits, integer.sign_bit - 1) if position < 2 else bits
            above = b.binary_bits(ops.SUB, tested, low)
            inside = b.compare(ops.ULT, above, const_bits(integer, end - low))
            found = inside if found is FALSE else b.binary(ops.OR, found, inside)
    return found
