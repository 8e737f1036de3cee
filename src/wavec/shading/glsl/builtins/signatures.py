"""The signatures of built-in functions, and matching arguments to them.

A signature reads `class: parameters -> result`. A parameter is a type's name, after `>` if it is
an output, or an element and then a shape. The element is a scalar's name, or `T`: the least type
of the class that all its arguments convert to. These shapes are one throughout a call:

    *  a scalar or a vector      ?  the same, or else a scalar      ^  a vector
    #  a matrix                  @  a square matrix

A `T` has no shape if it is a scalar, and a digit if it is a vector of that length.
"""

from __future__ import annotations

from typing import Final

from wavec.shading.core import types as core
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar, Type
from wavec.shading.glsl.sema.context import Context
from wavec.shading.glsl.sema.conversions import IMPOSSIBLE, converts, cost
from wavec.shading.glsl.type_names import numeric_named

_SIGNED: Final = [core.INT8, core.INT16, core.INT, core.INT64]
_INTEGERS: Final = [
    core.INT8, core.UINT8, core.INT16, core.UINT16, core.INT, core.UINT, core.INT64, core.UINT64,
]  # fmt: skip
_FLOATS: Final = [core.FLOAT16, core.FLOAT32, core.FLOAT64]
_CLASSES: Final[dict[str, list[Scalar]]] = {
    "": [core.FLOAT32],
    "real": _FLOATS[:2],  # what has transcendental functions
    "floating": _FLOATS,
    "signed": _SIGNED,
    "word": [core.INT, core.UINT],
    "integer": _INTEGERS,
    "wide": _INTEGERS[4:],
    "number": _INTEGERS + _FLOATS,
    "bits": [core.BOOL, *_INTEGERS],
    "any": [core.BOOL, *_INTEGERS, *_FLOATS],
}
_SHARED_SHAPES: Final = "*?^#@"


class Slot:
    """A parameter or a result."""

    def __init__(self, text: str) -> None:
        self.is_output = text.startswith(">")
        text = text.removeprefix(">")
        self.shape = text[-1] if text[-1] in _SHARED_SHAPES else ""
        text = text.removesuffix(self.shape)
        self.is_generic = text[0] == "T"
        self.fixed = (
            core.BOOL.vector(int(text[1:] or "1")) if self.is_generic else numeric_named(text)
        )

    def type(self, scalar: Scalar, shape: Numeric) -> Numeric:
        return (shape if self.shape else self.fixed).of(
            scalar if self.is_generic else self.fixed.scalar
        )

    def admits(self, shape: Numeric) -> bool:
        if self.shape in ("#", "@"):
            return shape.rows == shape.columns > 0 if self.shape == "@" else shape.rows > 0
        return not shape.rows and (self.shape != "^" or shape.count > 1)


class Signature:
    def __init__(self, text: str) -> None:
        name, _, rest = text.rpartition(":")
        parameters, _, result = rest.partition("->")
        self.candidates = _CLASSES[name]
        self.parameters = [Slot(word) for word in parameters.split()]
        self.result = Slot(result.strip()) if result.strip() else None


class Match:
    def __init__(self, scalar: Scalar, parameters: list[Numeric], result: Type) -> None:
        self.scalar = scalar
        self.parameters = parameters
        self.result = result
        self.cost = 0


def match(ctx: Context, signature: Signature, args: list[Expr]) -> Match | None:
    slots = signature.parameters
    if len(args) != len(slots):
        return None
    shape = core.BOOL.type
    generic: list[Scalar] = []
    for position, slot in enumerate(slots):
        given = args[position].type
        if not isinstance(given, Numeric):
            return None
        if slot.shape and slot.shape != "?":
            if not slot.admits(given):
                return None
            shape = given
        if slot.is_generic and not slot.is_output:
            generic.append(given.scalar)
    scalar = _least(ctx, signature.candidates, generic)
    if scalar is None:
        return None
    result = core.VOID if signature.result is None else signature.result.type(scalar, shape)
    found = Match(scalar, [], result)
    for position, slot in enumerate(slots):
        type = args[position].type
        is_lone = slot.shape == "?" and type.count == 1
        wanted = slot.type(scalar, core.BOOL.type if is_lone else shape)
        price = cost(ctx, wanted, type) if slot.is_output else cost(ctx, type, wanted)
        if price == IMPOSSIBLE:
            return None
        found.cost += price
        found.parameters.append(wanted)
    return found


def _least(ctx: Context, candidates: list[Scalar], given: list[Scalar]) -> Scalar | None:
    for candidate in candidates:
        if candidate.ir.bits < 32 and candidate not in given:
            continue  # a promotion to 32 bits is better than any other conversion
        for scalar in given:
            if not converts(ctx, scalar, candidate):
                break
        else:
            return candidate
    return None
