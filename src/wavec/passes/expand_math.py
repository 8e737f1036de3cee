"""Expansions for `expand_ops`: the mathematics that no GPU has an instruction for."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Op, Value, constant
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import F16, F32, F64, I16, I32, I64, INTEGERS

_SERIES_BELOW: Final = 0.25  # where a difference of exponentials would cancel
_ARCTANGENT_TERMS: Final = 8  # good to single precision up to tan(pi / 8)


def dot_product(b: SsaBuilder, op: Op) -> list[Value]:
    count = len(op.args) // 2
    total = b.binary(ops.FMUL, op.args[0], op.args[count])
    for index in range(1, count):
        total = b.op(ops.FMAD, op.type, [op.args[index], op.args[count + index], total])
    return [total]


def saturate(b: SsaBuilder, op: Op) -> list[Value]:
    above = b.binary(ops.FMAX, op.args[0], constant(op.type, 0.0))
    return [b.binary(ops.FMIN, above, constant(op.type, 1.0))]


def fraction(b: SsaBuilder, op: Op) -> list[Value]:
    return [b.binary(ops.FSUB, op.args[0], b.unary(ops.FLOOR, op.args[0]))]


def reciprocal_root(b: SsaBuilder, op: Op) -> list[Value]:
    return [b.binary(ops.FDIV, constant(op.type, 1.0), b.unary(ops.SQRT, op.args[0]))]


def high_product(b: SsaBuilder, op: Op) -> list[Value]:
    """`umulhi` or `smulhi`, from a wider product or from those of the halves."""
    x, y = op.args
    signed = op.info is ops.SMULHI
    if op.type is not I64:
        wide = INTEGERS[max(32, 2 * op.type.bits)]
        product = b.binary(ops.MUL, b.resize(x, wide, signed), b.resize(y, wide, signed))
        return [b.resize(b.binary_bits(ops.LSHR, product, op.type.bits), op.type)]
    x0, y0 = b.binary_bits(ops.AND, x, I32.mask), b.binary_bits(ops.AND, y, I32.mask)
    x1, y1 = b.binary_bits(ops.LSHR, x, 32), b.binary_bits(ops.LSHR, y, 32)
    first = _add_upper_half(b, b.binary(ops.MUL, x1, y0), b.binary(ops.MUL, x0, y0))
    second = b.binary(ops.ADD, b.binary(ops.MUL, x0, y1), b.binary_bits(ops.AND, first, I32.mask))
    high = _add_upper_half(b, _add_upper_half(b, b.binary(ops.MUL, x1, y1), first), second)
    if signed:
        for factor, other in ((x, y), (y, x)):
            excess = b.binary(ops.AND, b.binary_bits(ops.ASHR, factor, 63), other)
            high = b.binary(ops.SUB, high, excess)
    return [high]


def _add_upper_half(b: SsaBuilder, total: Value, part: Value) -> Value:
    return b.binary(ops.ADD, total, b.binary_bits(ops.LSHR, part, 32))


def by_bitcast(b: SsaBuilder, op: Op) -> list[Value]:
    """The ops on halves and doubles, for a target that has 16-bit and 64-bit integers."""
    info, x = op.info, op.args[0]
    if info is ops.PACK_HALF:
        return [b.resize(b.convert(ops.BITCAST, I16, b.convert(ops.FCONVERT, F16, x)), I32)]
    if info is ops.UNPACK_HALF:
        return [b.convert(ops.FCONVERT, F32, b.convert(ops.BITCAST, F16, b.resize(x, I16)))]
    if info is ops.MAKE_DOUBLE:
        high = b.binary_bits(ops.SHL, b.resize(op.args[1], I64), 32)
        return [b.convert(ops.BITCAST, F64, b.binary(ops.OR, high, b.resize(x, I64)))]
    shift = 32 if info is ops.DOUBLE_HIGH else 0
    return [b.resize(b.binary_bits(ops.LSHR, b.convert(ops.BITCAST, I64, x), shift), I32)]


def trigonometry(b: SsaBuilder, op: Op) -> list[Value]:
    """`tan`, the inverse and the hyperbolic functions, in single precision."""
    info = op.info
    x = b.convert(ops.FCONVERT, F32, op.args[0])
    one = constant(F32, 1.0)
    if info is ops.TAN:
        result = b.binary(ops.FDIV, b.unary(ops.SIN, x), b.unary(ops.COS, x))
    elif info is ops.ATAN:
        result = _angle(b, x, one)
    elif info is ops.ATAN2:
        result = _angle(b, x, b.convert(ops.FCONVERT, F32, op.args[1]))
    elif info is ops.ASIN or info is ops.ACOS:
        square = b.binary(ops.FMUL, b.binary(ops.FSUB, one, x), b.binary(ops.FADD, one, x))
        other = b.unary(ops.SQRT, square)
        result = _angle(b, x, other) if info is ops.ASIN else _angle(b, other, x)
    else:
        result = _hyperbolic(b, info, x)
    return [b.convert(ops.FCONVERT, op.type, result)]


def _odd_series(b: SsaBuilder, x: Value, coefficients: list[float]) -> Value:
    square = b.binary(ops.FMUL, x, x)
    total: Value = constant(F32, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = b.op(ops.FMAD, F32, [total, square, constant(F32, coefficient)])
    return b.binary(ops.FMUL, total, x)


def _has_sign(b: SsaBuilder, x: Value) -> Value:
    return b.compare(ops.SLT, b.convert(ops.BITCAST, I32, x), constant(I32, 0))


def _angle(b: SsaBuilder, y: Value, x: Value) -> Value:
    """Fold the plane into its first sixteenth, where the arctangent's series is short."""
    zero, one = constant(F32, 0.0), constant(F32, 1.0)
    across, up = b.unary(ops.FABS, x), b.unary(ops.FABS, y)
    steep = b.compare(ops.FLT, across, up)
    ratio = b.binary(ops.FDIV, b.select(steep, across, up), b.select(steep, up, across))
    diagonal = b.select(b.compare(ops.FEQ, up, zero), zero, one)
    ratio = b.select(b.compare(ops.FEQ, across, up), diagonal, ratio)
    far = b.compare(ops.FLT, constant(F32, math.tan(math.pi / 8)), ratio)
    turned = b.binary(ops.FDIV, b.binary(ops.FSUB, ratio, one), b.binary(ops.FADD, ratio, one))
    series = [(-1.0) ** k / (2 * k + 1) for k in range(_ARCTANGENT_TERMS)]
    angle = _odd_series(b, b.select(far, turned, ratio), series)
    angle = b.select(far, b.binary(ops.FADD, angle, constant(F32, math.pi / 4)), angle)
    angle = b.select(steep, b.binary(ops.FSUB, constant(F32, math.pi / 2), angle), angle)
    angle = b.select(_has_sign(b, x), b.binary(ops.FSUB, constant(F32, math.pi), angle), angle)
    return b.select(_has_sign(b, y), b.unary(ops.FNEG, angle), angle)


def _hyperbolic(b: SsaBuilder, info: ops.OpInfo, x: Value) -> Value:
    size = b.unary(ops.FABS, x)
    if info is ops.TANH:  # which is 1 long before the exponential overflows
        limit = constant(F32, 20.0)
        size = b.select(b.compare(ops.FLT, limit, size), limit, size)
    grown = b.unary(ops.EXP, size)
    rising = b.binary(ops.FMUL, grown, constant(F32, 0.5))
    falling = b.binary(ops.FDIV, constant(F32, 0.5), grown)
    cosh = b.binary(ops.FADD, rising, falling)
    if info is ops.COSH:
        return cosh
    small = b.compare(ops.FLT, size, constant(F32, _SERIES_BELOW))
    near_zero = _odd_series(b, size, [1.0, 1 / 6, 1 / 120])
    result = b.select(small, near_zero, b.binary(ops.FSUB, rising, falling))
    if info is ops.TANH:
        result = b.binary(ops.FDIV, result, cosh)
    return b.select(_has_sign(b, x), b.unary(ops.FNEG, result), result)
