"""The notation in which both languages' tables give the types of built-in functions.

A signature reads `class: parameters -> result`. A parameter is a type's name, after `>` if it is
an output, or an element and then a shape. The element is a scalar's name, or `T`: one type of the
class, which the language derives from the arguments. These shapes are one throughout a call:

    *  the language's usual shapes    ?  the same, or else a scalar    ^  a vector
    #  a matrix                       @  a square matrix

A `T` has no shape if it is a scalar, and a digit if it is a vector of that length.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.shading.core.types import BOOL, VOID, Numeric, Scalar, Type

_SHARED_SHAPES: Final = "*?^#@"


class Slot:
    """A parameter or a result."""

    def __init__(self, text: str, named: Callable[[str], Numeric]) -> None:
        self.is_output = text.startswith(">")
        text = text.removeprefix(">")
        self.shape = text[-1] if text[-1] in _SHARED_SHAPES else ""
        text = text.removesuffix(self.shape)
        self.is_generic = text[0] == "T"
        self._written = BOOL.vector(int(text[1:] or "1")) if self.is_generic else named(text)

    def type(self, scalar: Scalar, shape: Numeric) -> Numeric:
        """Its type in a call with this `T` and this shared shape."""
        written = self._written
        return (shape if self.shape else written).of(scalar if self.is_generic else written.scalar)


class Signature:
    """`named` gives the type that a name spells in the language."""

    def __init__(self, text: str, named: Callable[[str], Numeric]) -> None:
        self.element_class, _, rest = text.rpartition(":")
        parameters, _, result = rest.partition("->")
        self.parameters = [Slot(word, named) for word in parameters.split()]
        self._result = Slot(result.strip(), named) if result.strip() else None

    def result_type(self, scalar: Scalar, shape: Numeric) -> Type:
        return VOID if self._result is None else self._result.type(scalar, shape)


class Match:
    """The types of one call. `scalar` is its `T`."""

    def __init__(self, scalar: Scalar, parameters: list[Numeric], result: Type) -> None:
        self.scalar = scalar
        self.parameters = parameters
        self.result = result
        self.cost = 0  # of its conversions, where the language ranks signatures by that
