"""Intrinsics that only HLSL has, in terms of the IR's operations."""

from __future__ import annotations

from wavec.ir import formulas, ops
from wavec.ir.bit_formulas import reduce
from wavec.ir.module import PIXEL
from wavec.ir.nodes import Value, constant, word
from wavec.ir.types import F32, I32, VOID
from wavec.shading.core import library
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.operators import MULTIPLY, ByKind
from wavec.shading.core.sampling import Interpolation
from wavec.shading.core.tree import Builtin, Operation
from wavec.shading.core.types import INT, Numeric, Scalar
from wavec.support.diagnostics import error_at


class Unpack(Operation):
    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        type = call.type
        assert isinstance(type, Numeric)
        parts = _bytes_of(b, args[0][0], type.scalar.is_signed)
        return [b.resize(part, type.scalar.ir) for part in parts]


class Pack(Operation):
    """The low bytes of four integers, after clamping them if there are bounds."""

    def __init__(self, low: int = 0, high: int = 0) -> None:
        self.low = low
        self.high = high

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        parts: Vector = []
        for position, value in enumerate(args[0]):
            if self.high:
                value = b.binary_bits(ops.SMIN, b.binary_bits(ops.SMAX, value, self.low), self.high)
            low_byte = b.binary_bits(ops.AND, b.resize(value, I32), 0xFF)
            parts.append(b.binary_bits(ops.SHL, low_byte, 8 * position))
        return [reduce(b, ops.OR, parts)]


class PackedDot(Operation):
    def __init__(self, signed: bool) -> None:
        self.signed = signed

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        left, right = _bytes_of(b, args[0][0], self.signed), _bytes_of(b, args[1][0], self.signed)
        products = [b.binary(ops.MUL, part, right[n]) for n, part in enumerate(left)]
        return [reduce(b, ops.ADD, args[2] + products)]


class MultiPrefix(Operation):
    def __init__(self, kinds: ByKind) -> None:
        self.kinds = kinds

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        info = ops.WAVE_MULTI_PREFIX.variants[self.kinds.of(library.first_scalar(call))]
        return [b.op(info, value.type, [value, *args[1]]) for value in args[0]]


class Snapped(Interpolation):
    """The offset is in sixteenths of a pixel, and only its low four bits count."""

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        steps = [b.binary_bits(ops.ASHR, b.binary_bits(ops.SHL, n, 28), 28) for n in args[1]]
        offset = [
            b.binary(ops.FMUL, b.convert(ops.S2F, F32, n), constant(F32, 1 / 16)) for n in steps
        ]
        return super().apply(b, call, [args[0], offset])


def _bytes_of(b: ShaderBuilder, packed: Value, signed: bool) -> Vector:
    if signed:
        return [
            b.binary_bits(ops.ASHR, b.binary_bits(ops.SHL, packed, n), 24) for n in (24, 16, 8, 0)
        ]
    return [
        b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, packed, n), 0xFF) for n in (0, 8, 16, 24)
    ]


def ldexp(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.binary(ops.FMUL, x[0], b.unary(ops.EXP2, x[1]))


def frexp(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    mantissa, exponent = formulas.frexp(b, x[0])
    return mantissa, b.convert(ops.S2F, F32, exponent)


def sincos(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    return b.unary(ops.SIN, x[0]), b.unary(ops.COS, x[0])


def split_double(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    return b.op(ops.DOUBLE_LOW, I32, [x[0]]), b.op(ops.DOUBLE_HIGH, I32, [x[0]])


def clip(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    b.require_stage("'clip'", PIXEL)
    negative = [b.compare(ops.FLT, x, b.real(x, 0.0)) for x in v[0]]
    frame = b.open_if(reduce(b, ops.OR, negative))
    b.emit(ops.DEMOTE, VOID, [])
    b.close(frame)
    return []


def lit(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    diffuse, highlight, exponent = v[0][0], v[1][0], v[2][0]
    zero, one = b.real(diffuse, 0.0), b.real(diffuse, 1.0)
    unlit = b.compare(ops.FLT, diffuse, zero)
    dull = b.binary(ops.OR, unlit, b.compare(ops.FLT, highlight, zero))
    specular = b.select(dull, zero, library.power(b, scalar, [highlight, exponent]))
    return [one, b.select(unlit, zero, diffuse), specular, one]


def distance_vector(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    product = b.binary(MULTIPLY.of(scalar), v[0][1], v[1][1])
    return [constant(scalar.ir, 1), product, v[0][2], v[1][3]]


def color_to_bytes(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    scaled = [b.binary(ops.FMUL, v[0][n], b.real(v[0][n], 255.001953)) for n in (2, 1, 0, 3)]
    return [b.convert(ops.F2S, I32, value) for value in scaled]


def add_with_carry(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    left, right = v
    if len(left) % 2:
        raise error_at(b.location, "'AddUint64' takes vectors of two or four words")
    sums: Vector = []
    for n in range(0, len(left), 2):
        low = b.binary(ops.ADD, left[n], right[n])
        carry = b.convert(ops.ZEXT, I32, b.compare(ops.ULT, low, left[n]))
        sums += [low, reduce(b, ops.ADD, [left[n + 1], right[n + 1], carry])]
    return sums


def dot_two_and_add(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    factors = [b.convert(ops.FCONVERT, F32, half) for half in v[0] + v[1]]
    return [b.binary(ops.FADD, b.op(ops.DOT, F32, factors), v[2][0])]


def masked_differences(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    """`msad4`: the reference against each of four windows of the source, skipping its zeros."""
    reference = _bytes_of(b, v[0][0], False)
    source = _bytes_of(b, v[1][0], False) + _bytes_of(b, v[1][1], False)
    sums: Vector = []
    for start, total in enumerate(v[2]):
        for n, wanted in enumerate(reference):
            gap = library.absolute(b, INT, [b.binary(ops.SUB, wanted, source[start + n])])
            total = b.binary(
                ops.ADD, total, b.select(b.compare(ops.EQ, wanted, word(0)), word(0), gap)
            )
        sums.append(total)
    return sums


def multi_prefix_count(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    counted = b.convert(ops.ZEXT, I32, v[0][0])
    return [b.op(ops.WAVE_MULTI_PREFIX.variants[ops.ADD], I32, [counted, *v[1]])]
