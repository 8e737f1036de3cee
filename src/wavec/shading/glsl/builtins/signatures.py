"""Matching arguments to the signatures of built-in functions. `core.signatures` has the notation.

Here `T` is the least type of the class that all its arguments convert to, and `*` is a scalar or
a vector.
"""

from __future__ import annotations

from typing import Final

from wavec.shading.core import signatures
from wavec.shading.core import types as core
from wavec.shading.core.signatures import Match
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar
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


class Signature(signatures.Signature):
    def __init__(self, text: str) -> None:
        super().__init__(text, numeric_named)
        self.candidates = _CLASSES[self.element_class]


def _has_form(shape: Numeric, form: str) -> bool:
    if form in ("#", "@"):
        return shape.rows == shape.columns > 0 if form == "@" else shape.rows > 0
    return not shape.rows and (form != "^" or shape.count > 1)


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
            if not _has_form(given, slot.shape):
                return None
            shape = given
        if slot.is_generic and not slot.is_output:
            generic.append(given.scalar)
    scalar = _least(ctx, signature.candidates, generic)
    if scalar is None:
        return None
    found = Match(scalar, [], signature.result_type(scalar, shape))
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
