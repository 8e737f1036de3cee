"""Matching arguments to the signatures of intrinsics. `core.signatures` has the notation.

Here `T` and the shared shape are those that the arguments would meet in as operands, and `*` is
any shape at all.
"""

from __future__ import annotations

from wavec.shading.core import types as core
from wavec.shading.core.signatures import Match, Signature
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar
from wavec.shading.hlsl.sema.conversions import natural_scalar
from wavec.shading.hlsl.sema.scalars import (
    WITH_16_BITS,
    arithmetic_scalar,
    common_scalar,
    common_shape,
)
from wavec.shading.hlsl.type_names import NUMERIC_TYPES


def numeric_named(name: str) -> Numeric:
    scalar, rows, columns = NUMERIC_TYPES[name]
    return WITH_16_BITS[scalar].shaped(rows, columns)


def match(signature: Signature, args: list[Expr]) -> Match | None:
    if len(args) != len(signature.parameters):
        return None
    common: Scalar | None = None
    shape: Numeric | None = core.BOOL.type
    form = ""
    for position, slot in enumerate(signature.parameters):
        type = args[position].type
        if not isinstance(type, Numeric) or shape is None:
            return None
        if slot.is_output:
            continue
        if slot.is_generic:
            common = type.scalar if common is None else common_scalar(common, type.scalar)
        if slot.shape:
            shape, form = common_shape(shape, type), slot.shape
    scalar = core.FLOAT32 if common is None else _in_class(signature.element_class, common, args)
    if scalar is None or shape is None or not _has_form(shape, form):
        return None
    if form == "^":
        if shape.count > core.MAX_SHORT and signature.element_class == "real":
            return None  # of the geometric functions, only `dot` takes long vectors
        shape = scalar.vector(shape.count)
    parameters = [slot.type(scalar, shape) for slot in signature.parameters]
    return Match(scalar, parameters, signature.result_type(scalar, shape))


def _has_form(shape: Numeric, form: str) -> bool:
    if form == "^":
        return shape.rows <= 1 or shape.columns == 1
    return form != "@" or shape.rows == shape.columns


def _in_class(name: str, scalar: Scalar, args: list[Expr]) -> Scalar | None:
    """The member of a class that arguments of this type are converted to."""
    scalar = natural_scalar(arithmetic_scalar(scalar), args)
    if name == "any":
        return scalar
    if scalar is core.BOOL:
        scalar = core.INT
    if name == "real":  # what has transcendental functions
        return scalar if scalar.is_float and scalar is not core.FLOAT64 else core.FLOAT32
    if name == "floating":
        return scalar if scalar.is_float else core.FLOAT32
    if name == "integer":
        return core.UINT if scalar.is_float else scalar
    if name.startswith("bits"):
        return scalar if scalar.ir.bits == int(name.removeprefix("bits")) else None
    assert name == "number"
    return scalar
