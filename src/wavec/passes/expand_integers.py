"""Expansions for `expand_ops`: integer operations from those that a 32-bit ALU has."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Const, Op, Value, const_bits, constant, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, F32, F64, I32, I64

_SIGNED: Final = (
    ops.SDIV, ops.SREM, ops.ASHR, ops.SMIN, ops.SMAX, ops.SLT, ops.SLE, ops.S2F, ops.F2S,
)  # fmt: skip
_JUST_UNDER_2_TO_32: Final = 4294966784.0  # so that an inexact reciprocal cannot overshoot
_2_TO_32: Final = 4294967296.0


def in_32_bits(b: SsaBuilder, op: Op) -> list[Value]:
    """An operation on narrow integers or booleans, on words."""
    signed = (op.info.combiner or op.info) in _SIGNED
    args = [b.resize(arg, I32, signed) for arg in op.args]
    if op.type is not op.args[0].type:
        return [b.op(op.info, op.type, args)]
    wide = b.op(op.info, I32, args)
    return [b.compare(ops.NE, wide, word(0)) if op.type is BOOL else b.resize(wide, op.type)]


def extremum(b: SsaBuilder, op: Op) -> list[Value]:
    x, y = op.args
    less = b.compare(ops.SLT if op.info in _SIGNED else ops.ULT, x, y)
    return [b.select(less, x, y) if op.info in (ops.UMIN, ops.SMIN) else b.select(less, y, x)]


def signed_division(b: SsaBuilder, op: Op) -> list[Value]:
    """`sdiv` or `srem`, from the unsigned operation on the magnitudes."""
    signs = [b.binary_bits(ops.ASHR, arg, op.type.bits - 1) for arg in op.args]
    x, y = [_negated_if(b, op.args[index], signs[index]) for index in range(2)]
    if op.info is ops.SREM:
        return [_negated_if(b, b.binary(ops.UREM, x, y), signs[0])]
    return [_negated_if(b, b.binary(ops.UDIV, x, y), b.binary(ops.XOR, signs[0], signs[1]))]


def _negated_if(b: SsaBuilder, x: Value, sign: Value) -> Value:
    return b.binary(ops.SUB, b.binary(ops.XOR, x, sign), sign)


def unsigned_division(b: SsaBuilder, op: Op) -> list[Value]:
    """`udiv` or `urem` of 32 or 64 bits."""
    x, y = op.args
    if isinstance(y, Const) and y.bits.bit_count() == 1 and op.info is ops.UREM:
        return [b.binary_bits(ops.AND, x, y.bits - 1)]
    if isinstance(y, Const) and y.bits:
        quotient = _by_constant(b, x, y.bits)
        if op.info is ops.UDIV:
            return [quotient]
        return [b.binary(ops.SUB, x, b.binary(ops.MUL, quotient, y))]
    both = _by_reciprocal(b, x, y) if op.type is I32 else _bit_by_bit(b, x, y)
    return [both[op.info is ops.UREM]]


def _by_constant(b: SsaBuilder, x: Value, divisor: int) -> Value:
    """Granlund and Montgomery's multiplication by a rounded-up reciprocal."""
    bits, shift = x.type.bits, divisor.bit_length() - 1
    if divisor.bit_count() == 1:
        return b.binary_bits(ops.LSHR, x, shift)
    factor = (1 << bits + shift) // divisor + 1
    if factor * divisor - (1 << bits + shift) <= 1 << shift:
        return b.binary_bits(ops.LSHR, b.binary_bits(ops.UMULHI, x, factor), shift)
    # The factor needs one more bit, which the sum below stands for.
    part = b.binary_bits(ops.UMULHI, x, (2 << bits + shift) // divisor + 1)
    half_rest = b.binary_bits(ops.LSHR, b.binary(ops.SUB, x, part), 1)
    return b.binary_bits(ops.LSHR, b.binary(ops.ADD, half_rest, part), shift)


def _by_reciprocal(b: SsaBuilder, x: Value, y: Value) -> list[Value]:
    """One Newton step on a float's estimate leaves the quotient at most two short."""
    b.flags = 0
    estimate = b.binary(ops.FDIV, constant(F32, 1.0), b.convert(ops.U2F, F32, y))
    scaled = b.binary(ops.FMUL, estimate, constant(F32, _JUST_UNDER_2_TO_32))
    inverse = b.convert(ops.F2U, I32, scaled)
    error = b.binary(ops.MUL, b.binary(ops.SUB, word(0), y), inverse)
    inverse = b.binary(ops.ADD, inverse, b.binary(ops.UMULHI, inverse, error))
    quotient = b.binary(ops.UMULHI, x, inverse)
    remainder = b.binary(ops.SUB, x, b.binary(ops.MUL, quotient, y))
    for _ in range(2):
        is_short = b.compare(ops.ULE, y, remainder)
        quotient = b.select(is_short, b.binary_bits(ops.ADD, quotient, 1), quotient)
        remainder = b.binary(ops.UMIN, remainder, b.binary(ops.SUB, remainder, y))
    return [quotient, remainder]


def _bit_by_bit(b: SsaBuilder, x: Value, y: Value) -> list[Value]:
    """The dividend's bits leave the top of a register as the quotient's enter at the bottom."""
    bits, remainder, count = b.slot(x), b.slot(const_bits(I64, 0)), b.slot(word(64))
    loop = b.open_loop([bits, remainder, count])
    top = b.binary_bits(ops.LSHR, bits.value, 63)
    doubled = b.binary(ops.OR, b.binary_bits(ops.SHL, remainder.value, 1), top)
    fits = b.compare(ops.ULE, y, doubled)
    b.write(remainder, b.select(fits, b.binary(ops.SUB, doubled, y), doubled))
    b.write(bits, b.binary(ops.OR, b.binary_bits(ops.SHL, bits.value, 1), b.resize(fits, I64)))
    b.write(count, b.binary_bits(ops.SUB, count.value, 1))
    done = b.open_if(b.compare(ops.EQ, count.value, word(0)))
    b.exit(loop)
    b.close(done)
    b.close(loop)
    return [bits.value, remainder.value]


def to_float_by_words(b: SsaBuilder, op: Op) -> list[Value]:
    """`u2f` or `s2f`, from conversions of a word to `f32` and `f64`."""
    x, signed = op.args[0], op.info is ops.S2F
    if x.type is not I64:
        wide = b.convert(op.info, F64 if op.type is F64 else F32, b.resize(x, I32, signed))
        return [b.convert(ops.FCONVERT, op.type, wide)]
    if op.type is not F64:  # a sticky bit stands for what a double would round away
        sticky = b.binary_bits(ops.ADD, b.binary_bits(ops.AND, x, 0x7FF), 0x7FF)
        odd = b.binary_bits(ops.AND, b.binary(ops.OR, x, sticky), ~0x7FF)
        is_exact = b.compare(
            ops.ULT, b.binary_bits(ops.ADD, x, signed << 52), const_bits(I64, 1 << 53)
        )
        x = b.select(is_exact, x, odd)
    high = b.convert(op.info, F64, b.resize(b.binary_bits(ops.LSHR, x, 32), I32))
    low = b.convert(ops.U2F, F64, b.resize(x, I32))
    total = b.op(ops.FMA, F64, [high, constant(F64, _2_TO_32), low])
    return [b.convert(ops.FCONVERT, op.type, total)]


def from_float_by_words(b: SsaBuilder, op: Op) -> list[Value]:
    """`f2u` or `f2s`, from conversions of `f32` and `f64` to a word."""
    x = op.args[0]
    if op.type is not I64:
        wide = x if x.type is F64 else b.convert(ops.FCONVERT, F32, x)
        return [b.resize(b.convert(op.info, I32, wide), op.type)]
    whole = b.unary(ops.FTRUNC, b.convert(ops.FCONVERT, F64, x))
    high = b.unary(ops.FLOOR, b.binary(ops.FMUL, whole, constant(F64, 1 / _2_TO_32)))
    low = b.op(ops.FMA, F64, [high, constant(F64, -_2_TO_32), whole])
    upper = b.binary_bits(ops.SHL, b.resize(b.convert(op.info, I32, high), I64), 32)
    return [b.binary(ops.OR, upper, b.resize(b.convert(ops.F2U, I32, low), I64))]
