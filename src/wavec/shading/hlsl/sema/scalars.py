"""HLSL's element types, and the type of an expression that mixes them."""

from __future__ import annotations

from typing import Final

from wavec.ir import types as ir
from wavec.ir.layout import FLOAT, SIGNED, UNSIGNED
from wavec.ir.types import Number
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.types import Numeric, Scalar
from wavec.support.source import Location


def _literal(name: str, kind: str, type: ir.Type, rank: int) -> Scalar:
    scalar = Scalar(name, kind, type, rank)
    scalar.is_literal = True
    return scalar


LITERAL_INT: Final = _literal("literal int", SIGNED, ir.I64, 1)
LITERAL_FLOAT: Final = _literal("literal float", FLOAT, ir.F64, 50)

_ALWAYS: Final = {
    "bool": core.BOOL,
    "int": core.INT,
    "uint": core.UINT,
    "int64_t": core.INT64,
    "uint64_t": core.UINT64,
    "float": core.FLOAT32,
    "double": core.FLOAT64,
}


def _min_precisions(floating: ir.Type, integer: ir.Type) -> dict[str, Scalar]:
    """They have 32 bits, or 16 where 16-bit types are on, but overload apart from any other."""
    scalars = [
        Scalar("min12int", SIGNED, integer, 16),
        Scalar("min16int", SIGNED, integer, 18),
        Scalar("min16uint", UNSIGNED, integer, 19),
        Scalar("min10float", FLOAT, floating, 58),
        Scalar("min16float", FLOAT, floating, 59),
    ]
    for scalar in scalars:
        scalar.min_precision = integer is ir.I32
    return {scalar.name: scalar for scalar in scalars}


WITHOUT_16_BITS: Final = (
    _ALWAYS | _min_precisions(ir.F32, ir.I32) | {"half": Scalar("half", FLOAT, ir.F32, 62)}
)
WITH_16_BITS: Final = (
    _ALWAYS
    | _min_precisions(ir.F16, ir.I16)
    | {"half": core.FLOAT16, "float16_t": core.FLOAT16}
    | {"int16_t": core.INT16, "uint16_t": core.UINT16}
)


class Literal(tree.Expr):
    """A number with no suffix, before HLSL 202x. It takes the type of what it meets."""

    def __init__(self, type: Numeric, location: Location, number: Number) -> None:
        super().__init__(type, location, tree.CONSTANT)
        self.number = number


def arithmetic_scalar(scalar: Scalar) -> Scalar:
    """An enum computes as its underlying type."""
    return scalar if scalar.underlying is None else scalar.underlying


def common_scalar(a: Scalar, b: Scalar) -> Scalar:
    if a is b:
        return a
    a, b = arithmetic_scalar(a), arithmetic_scalar(b)
    high, low = (a, b) if a.rank > b.rank else (b, a)
    if high.is_literal and not low.is_literal:
        return core.FLOAT32 if high.is_float else core.INT
    return high


def common_shape(a: Numeric, b: Numeric) -> Numeric | None:
    """A type of the shape that two operands share: one scalar is copied, a longer one is cut."""
    if b.count == 1:
        return a if a.columns else b
    if a.count == 1:
        return b
    if bool(a.rows) == bool(b.rows):
        return a.scalar.shaped(min(a.rows, b.rows), min(a.columns, b.columns))
    matrix, vector = (a, b) if a.rows else (b, a)
    if matrix.count == vector.count:
        return a
    if matrix.rows == 1 or matrix.columns == 1:
        return a if a.count < b.count else b
    return None
