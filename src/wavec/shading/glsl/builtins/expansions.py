"""Built-in functions that only GLSL has, in terms of the IR's operations."""

from __future__ import annotations

from wavec.ir import bit_formulas, formulas, ops, wave_formulas
from wavec.ir import types as ir
from wavec.ir.nodes import TRUE, Const, Value
from wavec.ir.ops import OpInfo
from wavec.shading.core import library
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.operators import ByKind
from wavec.shading.core.tree import Builtin, Expr, Operation
from wavec.shading.core.types import Scalar
from wavec.shading.glsl.sema.symbols import Combined
from wavec.support.diagnostics import error_at
from wavec.support.source import Location


class Normalized(Operation):
    """Packs floats into a word, or unpacks them."""

    def __init__(self, signed: bool) -> None:
        self.signed = signed

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        if call.type.count == 1:
            return [formulas.pack_normalized(b, args[0], self.signed)]
        return formulas.unpack_normalized(b, args[0][0], call.type.count, self.signed)


class Shuffle(Operation):
    """Reads the lane that `info` gives, from this one and the second argument."""

    def __init__(self, info: OpInfo) -> None:
        self.info = info

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        lane = b.binary(self.info, wave_formulas.own_lane(b), args[1][0])
        return [b.op(ops.WAVE_READ_LANE, x.type, [x, lane]) for x in args[0]]


class Scan(Operation):
    """A wave operation whose second argument, a cluster's size or a mask, serves every scalar."""

    def __init__(self, kinds: ByKind) -> None:
        self.kinds = kinds

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        info = self.kinds.of(library.first_scalar(call))
        if info.family is ops.WAVE_CLUSTER:
            _cluster_size(b, args[1])
        return [b.op(info, x.type, [x, *args[1]]) for x in args[0]]


class PartitionScan(Operation):
    """An inclusive scan of the lanes that a mask names, or its value in the last of them."""

    def __init__(self, kinds: ByKind, is_total: bool) -> None:
        self.kinds = kinds
        self.is_total = is_total

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        info, mask = self.kinds.of(library.first_scalar(call)), args[1]
        below = ops.WAVE_MULTI_PREFIX.variants[info]
        scans = [b.binary(info, b.op(below, x.type, [x, *mask]), x) for x in args[0]]
        if not self.is_total:
            return scans
        active = b.multi(ops.WAVE_BALLOT, ir.I32, 4, [TRUE])
        present = [b.binary(ops.AND, bits, active[index]) for index, bits in enumerate(mask)]
        last = wave_formulas.ballot_find(b, present, False)
        return [b.op(ops.WAVE_READ_LANE, x.type, [x, last]) for x in scans]


class BallotCount(Operation):
    def __init__(self, family: OpInfo) -> None:
        self.family = family

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        return [wave_formulas.ballot_count(b, args[0], self.family)]


class BallotFind(Operation):
    def __init__(self, lowest: bool) -> None:
        self.lowest = lowest

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        return [wave_formulas.ballot_find(b, args[0], self.lowest)]


class SizedCount(Operation):
    """A count or a position of the bits of an integer, at the same width."""

    def __init__(self, kinds: ByKind) -> None:
        self.kinds = kinds

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        info = self.kinds.of(library.first_scalar(call))
        return [b.resize(b.op(info, ir.I32, [x]), x.type, True) for x in args[0]]


class IntegerDot(Operation):
    """Of vectors, or of the bytes of words. A third argument is added, with saturation."""

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[Vector]) -> Vector:
        left, right = [arg.type.scalars()[0].is_signed for arg in call.args[:2]]
        vectors = [v if len(v) > 1 else bit_formulas.reinterpret(b, v, ir.I8) for v in args[:2]]
        type = call.type.scalars()[0].ir
        total = bit_formulas.integer_dot(b, type, vectors, (left, right))
        if len(args) == 2:
            return [total]
        return [bit_formulas.saturated_sum(b, total, args[2][0], left or right)]


def non_uniform(location: Location, expr: Expr) -> Expr:
    if isinstance(expr, Combined):
        expr.image = non_uniform(location, expr.image)
        expr.sampler = non_uniform(location, expr.sampler)
        return expr
    return Builtin(expr.type, location, library.NonUniform(), [expr], False)


def _cluster_size(b: ShaderBuilder, size: Vector) -> Value:
    value = size[0]
    if not isinstance(value, Const) or value.bits.bit_count() != 1:
        raise error_at(b.location, "a cluster's size must be a constant power of two")
    return value


def choose(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.select(x[2], x[1], x[0])


def first(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return x[0]


def nothing(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return []


def invert(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return b.invert(x[0])


def clamp(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    if scalar.is_float and [v.number() for v in x[1:] if isinstance(v, Const)] == [0, 1]:
        return b.unary(ops.SATURATE, x[0])
    return library.clamp(b, scalar, x)


def frexp(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    return formulas.frexp(b, x[0])


def extract_field(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    offset, count = [b.resize(number, scalar.ir) for number in x[1:]]
    return bit_formulas.extract_field(b, x[0], offset, count, scalar.is_signed)


def insert_field(b: ShaderBuilder, scalar: Scalar, x: Vector) -> Value:
    return bit_formulas.insert_field(b, [b.resize(value, scalar.ir) for value in x])


def add_with_carry(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    return bit_formulas.add_with_carry(b, x[0], x[1])


def subtract_with_borrow(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    return bit_formulas.subtract_with_borrow(b, x[0], x[1])


def wide_product(b: ShaderBuilder, scalar: Scalar, x: Vector) -> tuple[Value, Value]:
    high = b.binary(ops.SMULHI if scalar.is_signed else ops.UMULHI, x[0], x[1])
    return high, b.binary(ops.MUL, x[0], x[1])


def outer_product(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [b.binary(ops.FMUL, x, y) for y in v[1] for x in v[0]]


def all_equal(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [bit_formulas.reduce(b, ops.AND, [b.op(ops.WAVE_ALL_EQUAL, ir.BOOL, [x]) for x in v[0]])]


def wide_ballot(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return bit_formulas.reinterpret(b, b.multi(ops.WAVE_BALLOT, ir.I32, 4, [v[0][0]])[:2], ir.I64)


def ballot_bit(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    return [wave_formulas.ballot_bit(b, v[0], v[1][0] if len(v) > 1 else wave_formulas.own_lane(b))]


def rotate(b: ShaderBuilder, scalar: Scalar, v: list[Vector]) -> Vector:
    lane = wave_formulas.rotated_lane(b, v[1][0], _cluster_size(b, v[2]) if len(v) > 2 else None)
    return [b.op(ops.WAVE_READ_LANE, x.type, [x, lane]) for x in v[0]]
