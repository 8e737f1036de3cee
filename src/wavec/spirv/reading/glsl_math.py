"""Reads the extended instruction set GLSL.std.450."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir import bit_formulas, formulas, ops
from wavec.ir.builder import Builder
from wavec.ir.formulas import Vector
from wavec.ir.nodes import Const, Value, const_bits
from wavec.ir.types import I32
from wavec.spirv import glsl_std as g
from wavec.spirv import opcodes as o
from wavec.spirv.grammar import name_of
from wavec.spirv.reading.arithmetic import componentwise, numeric_type, reinterpret
from wavec.spirv.reading.composites import transposed
from wavec.spirv.reading.context import Context
from wavec.spirv.reading.memory import access, store_through
from wavec.spirv.vocabulary import GLSL_INSTRUCTIONS, INTERPOLATIONS

_FIRST: Final = 4  # the number of the first operand


def _integer_abs(b: Builder, x: Vector) -> Value:
    return b.binary(ops.SMAX, x[0], b.binary(ops.SUB, const_bits(x[0].type, 0), x[0]))


# fmt: off
_DIRECT: Final = {
    **{number: info for info, number in GLSL_INSTRUCTIONS.items()},
    g.FMin: ops.FMIN, g.FMax: ops.FMAX, g.Round: ops.ROUND,
}
_CLAMPS: Final = {
    g.FClamp: (ops.FMAX, ops.FMIN), g.NClamp: (ops.FMAX, ops.FMIN),
    g.UClamp: (ops.UMAX, ops.UMIN), g.SClamp: (ops.SMAX, ops.SMIN),
}
# Each function, and how many operands it has.
_OF_SCALARS: Final[dict[int, tuple[Callable[[Builder, Vector], Value], int]]] = {
    g.SAbs: (_integer_abs, 1), g.SSign: (bit_formulas.signum, 1), g.FSign: (formulas.sign, 1),
    g.Radians: (formulas.radians, 1), g.Degrees: (formulas.degrees, 1),
    g.Asinh: (formulas.asinh, 1), g.Acosh: (formulas.acosh, 1), g.Atanh: (formulas.atanh, 1),
    g.FMix: (formulas.mix, 3), g.Step: (formulas.step, 2), g.SmoothStep: (formulas.smoothstep, 3),
    g.Ldexp: (formulas.ldexp, 2),
}
_OF_VECTORS: Final[dict[int, tuple[Callable[[Builder, list[Vector]], Vector], int]]] = {
    g.Length: (formulas.length, 1), g.Distance: (formulas.distance, 2),
    g.Cross: (formulas.cross, 2), g.Normalize: (formulas.normalize, 1),
    g.FaceForward: (formulas.face_forward, 3), g.Reflect: (formulas.reflect, 2),
    g.Refract: (formulas.refract, 2), g.Determinant: (formulas.determinant, 1),
    g.MatrixInverse: (formulas.inverse, 1),
}
# How many components, and whether they are signed.
_PACKS: Final = {
    g.PackSnorm4x8: (4, True), g.PackUnorm4x8: (4, False),
    g.PackSnorm2x16: (2, True), g.PackUnorm2x16: (2, False),
}
_UNPACKS: Final = {
    g.UnpackSnorm4x8: (4, True), g.UnpackUnorm4x8: (4, False),
    g.UnpackSnorm2x16: (2, True), g.UnpackUnorm2x16: (2, False),
}
_INTERPOLATIONS: Final = {number: info for info, number in INTERPOLATIONS.items()}
# fmt: on


def read_glsl_instruction(c: Context) -> list[Value]:
    b, number = c.builder, c.literal(3)
    if number == g.Fma and b.flags:
        return componentwise(c, ops.FMA, _FIRST)
    if number in _DIRECT:
        return componentwise(c, _DIRECT[number], _FIRST)
    if number in _CLAMPS:
        return [_clamp(b, number, x) for x in _components(c, 3)]
    if number in _OF_SCALARS:
        function, count = _OF_SCALARS[number]
        return [function(b, x) for x in _components(c, count)]
    if number in _OF_VECTORS:
        return _OF_VECTORS[number][0](b, _vectors(c, number))
    if number in (g.Modf, g.ModfStruct, g.Frexp, g.FrexpStruct):
        return _split(c, number)
    if number in _INTERPOLATIONS:
        at = access(c, c.pointer(_FIRST))
        where = c.scalars(_FIRST + 1) if number != g.InterpolateAtCentroid else []
        args, count = [at.ref, *at.indices, *where], c.value_type().count
        return b.multi(_INTERPOLATIONS[number], numeric_type(c), count, args, len(at.indices))
    return _packing(c, number)


def _components(c: Context, count: int) -> list[Vector]:
    numeric_type(c)
    return transposed([c.like_result(_FIRST + index) for index in range(count)])


def _clamp(b: Builder, number: int, x: Vector) -> Value:
    raising, lowering = _CLAMPS[number]
    if raising is ops.FMAX and [v.number() for v in x[1:] if isinstance(v, Const)] == [0, 1]:
        return b.unary(ops.SATURATE, x[0])
    return b.binary(lowering, b.binary(raising, x[0], x[1]), x[2])


def _vectors(c: Context, number: int) -> list[Vector]:
    type = c.data(_FIRST).type
    if number in (g.Determinant, g.MatrixInverse):
        fits = type.opcode == o.TypeMatrix and type.count == type.length**2
    else:
        fits = type.count == 3 if number == g.Cross else 1 <= type.count <= 4
    c.require(fits, "an operand has the wrong shape")
    vectors = [c.exactly(_FIRST + index, type.count) for index in range(_OF_VECTORS[number][1])]
    return [*vectors, [c.scalar(_FIRST + 2)]] if number == g.Refract else vectors


def _split(c: Context, number: int) -> list[Value]:
    """The second results follow the first, or go through a pointer."""
    b = c.builder
    is_modf = number in (g.Modf, g.ModfStruct)
    pairs = [formulas.modf(b, x) if is_modf else formulas.frexp(b, x) for x in c.scalars(_FIRST)]
    pointer = c.pointer(_FIRST + 1) if number in (g.Modf, g.Frexp) else None
    types = c.value_type().scalars() if pointer is None else [pointer.type.scalar]
    firsts = [pair[0] for pair in pairs]
    seconds = [
        pair[1] if is_modf else b.resize(pair[1], (types or [I32])[-1], True) for pair in pairs
    ]
    if pointer is None:
        return firsts + seconds
    store_through(c, pointer, seconds)
    return firsts


def _packing(c: Context, number: int) -> list[Value]:
    b = c.builder
    if number in _PACKS:
        count, signed = _PACKS[number]
        return [formulas.pack_normalized(b, c.exactly(_FIRST, count), signed)]
    if number in _UNPACKS:
        count, signed = _UNPACKS[number]
        return formulas.unpack_normalized(b, c.scalar(_FIRST), count, signed)
    if number == g.PackHalf2x16:
        return bit_formulas.pack_halves(b, [c.exactly(_FIRST, 2)])
    if number == g.UnpackHalf2x16:
        return bit_formulas.unpack_halves(b, [[c.scalar(_FIRST)]])
    if number in (g.PackDouble2x32, g.UnpackDouble2x32):
        return reinterpret(c, c.scalars(_FIRST), numeric_type(c))
    raise c.error(f"GLSL.std.450 {name_of('GLSLstd450', number)} is not supported")
