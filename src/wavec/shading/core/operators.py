"""The IR operation behind each of C's operators, once both operands have one element type."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import constant
from wavec.ir.ops import OpInfo
from wavec.ir.types import Number
from wavec.shading.core import tree
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import BOOL, Numeric, Scalar
from wavec.support.source import Location


class ByKind:
    """An operation on floats, on signed integers and on the rest."""

    def __init__(self, floating: OpInfo | None, signed: OpInfo, unsigned: OpInfo) -> None:
        self.floating = floating
        self.signed = signed
        self.unsigned = unsigned

    def of(self, scalar: Scalar) -> OpInfo:
        if scalar.is_float:
            assert self.floating is not None, "the front end rejects floats here"
            return self.floating
        return self.signed if scalar.is_signed else self.unsigned


ADD: Final = ByKind(ops.FADD, ops.ADD, ops.ADD)
SUBTRACT: Final = ByKind(ops.FSUB, ops.SUB, ops.SUB)
MULTIPLY: Final = ByKind(ops.FMUL, ops.MUL, ops.MUL)
MINIMUM: Final = ByKind(ops.FMIN, ops.SMIN, ops.UMIN)
MAXIMUM: Final = ByKind(ops.FMAX, ops.SMAX, ops.UMAX)
LESS: Final = ByKind(ops.FLT, ops.SLT, ops.ULT)
AND: Final = ByKind(None, ops.AND, ops.AND)
OR: Final = ByKind(None, ops.OR, ops.OR)
XOR: Final = ByKind(None, ops.XOR, ops.XOR)
_AT_MOST: Final = ByKind(ops.FLE, ops.SLE, ops.ULE)

ARITHMETIC: Final = {
    "+": ADD,
    "-": SUBTRACT,
    "*": MULTIPLY,
    "/": ByKind(ops.FDIV, ops.SDIV, ops.UDIV),
    "%": ByKind(ops.FREM, ops.SREM, ops.UREM),
    "&": AND,
    "|": OR,
    "^": XOR,
    "<<": ByKind(None, ops.SHL, ops.SHL),
    ">>": ByKind(None, ops.ASHR, ops.LSHR),
}
COMPARISONS: Final = {
    "==": ByKind(ops.FEQ, ops.EQ, ops.EQ),
    "!=": ByKind(ops.FNE, ops.NE, ops.NE),
    "<": LESS,
    ">": LESS,
    "<=": _AT_MOST,
    ">=": _AT_MOST,
}


def across(family: OpInfo, kinds: ByKind) -> ByKind:
    """The variants of a wave or atomic family that combine values as `kinds` does."""
    floating = None if kinds.floating is None else family.variants[kinds.floating]
    return ByKind(floating, family.variants[kinds.signed], family.variants[kinds.unsigned])


def splat(type: Numeric, location: Location, number: Number) -> tree.Constant:
    return tree.Constant(type, location, [constant(type.scalar.ir, number)] * type.count)


def binary(location: Location, operator: str, type: Numeric, left: Expr, right: Expr) -> Expr:
    """Each operand has `type`, or is one scalar of it."""
    kinds = ARITHMETIC.get(operator)
    if kinds is not None:
        return tree.Elementwise(type, location, kinds.of(type.scalar), [left, right])
    info = COMPARISONS[operator].of(type.scalar)
    comparison = tree.Elementwise(type.of(BOOL), location, info, [left, right])
    comparison.swapped = operator[0] == ">"
    return comparison


def negate(location: Location, type: Numeric, operand: Expr) -> Expr:
    if type.scalar.is_float:
        return tree.Elementwise(type, location, ops.FNEG, [operand])
    return binary(location, "-", type, splat(type.scalar.type, location, 0), operand)


def invert(location: Location, type: Numeric, operand: Expr) -> Expr:
    return binary(location, "^", type, operand, splat(type.scalar.type, location, -1))
