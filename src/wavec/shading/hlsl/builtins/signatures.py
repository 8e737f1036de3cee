"""The signatures of intrinsics, and matching arguments to them.

A signature reads `class: parameters -> result`. Each type is an element and a shape. The element
is a scalar's name, or `T`: one type of the class, common to all its arguments. The shape is
nothing for a scalar, a digit for a vector, `*` for one shape common to all its arguments, `v`
for the same but a vector, or `m` for the same but a square matrix. `>` marks an output.
"""

from __future__ import annotations

from typing import Final

from wavec.shading.core import types as core
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar, Type
from wavec.shading.hlsl.sema.conversions import natural_scalar
from wavec.shading.hlsl.sema.scalars import (
    WITH_16_BITS,
    arithmetic_scalar,
    common_scalar,
    common_shape,
)

_SHAPES: Final = "*vm1234"


class Slot:
    """A parameter or a result."""

    def __init__(self, text: str) -> None:
        self.is_output = text.startswith(">")
        text = text.removeprefix(">")
        self.shape = text[-1] if text[-1] in _SHAPES else ""
        self.element = WITH_16_BITS.get(text.removesuffix(self.shape))  # None for `T`

    def type(self, scalar: Scalar, shape: Numeric) -> Numeric:
        scalar = self.element or scalar
        if self.shape.isdigit():
            return scalar.vector(int(self.shape))
        return shape.of(scalar) if self.shape else scalar.type


class Signature:
    def __init__(self, text: str) -> None:
        self.element_class, _, rest = text.rpartition(":")
        parameters, _, result = rest.partition("->")
        self.parameters = [Slot(word) for word in parameters.split()]
        self.result = Slot(result.strip()) if result.strip() else None


class Match:
    def __init__(self, scalar: Scalar, parameters: list[Numeric], result: Type) -> None:
        self.scalar = scalar
        self.parameters = parameters
        self.result = result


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
        if slot.element is None:
            common = type.scalar if common is None else common_scalar(common, type.scalar)
        if slot.shape and not slot.shape.isdigit():
            shape, form = common_shape(shape, type), slot.shape
    scalar = core.FLOAT32 if common is None else _in_class(signature.element_class, common, args)
    if scalar is None or shape is None or not _has_form(shape, form):
        return None
    if form == "v":
        shape = scalar.vector(shape.count)
    result = core.VOID if signature.result is None else signature.result.type(scalar, shape)
    return Match(scalar, [slot.type(scalar, shape) for slot in signature.parameters], result)


def _has_form(shape: Numeric, form: str) -> bool:
    if form == "v":
        return shape.rows <= 1 or shape.columns == 1
    return form != "m" or shape.rows == shape.columns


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
