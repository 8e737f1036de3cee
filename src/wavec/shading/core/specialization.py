"""Specialization constants: expressions of them, and arrays whose length is one."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.folding import specialized, usable_length
from wavec.ir.nodes import Const, Op, SpecConstant, SpecExpression, Value, word
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.places import Place
from wavec.shading.core.types import Array, Struct, Type
from wavec.shading.core.variables import zeros
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_LENGTH_TERMS
from wavec.support.source import Location


class SpecializedArrays:
    """Makes array types, of which two are the same if their lengths are computed alike."""

    def __init__(self) -> None:
        self._numbers: dict[SpecConstant, int] = {}
        self._types: dict[tuple[Type, str], Array] = {}
        self._terms: list[str] = []

    def array(self, location: Location, element: Type, length: Value) -> Array:
        """`length` is made of ops on constants, which belong to no function."""
        self._terms = []
        symbolic = self._symbolic(location, length)
        key = (element, " ".join(self._terms))
        if key not in self._types:
            symbolic = usable_length(symbolic)
            array = self._types[key] = Array(element, specialized(symbolic, {}).bits)
            array.spec_length, array.is_specialized = symbolic, True
        return self._types[key]

    def _symbolic(self, location: Location, value: Value) -> Value:
        if len(self._terms) > MAX_LENGTH_TERMS:
            raise fatal_at(
                location, f"an array's size has more than the limit of {MAX_LENGTH_TERMS} terms"
            )
        if isinstance(value, Op):
            self._terms.append(f"{value.info.name}:{value.type.name}")
            args = [self._symbolic(location, arg) for arg in value.args]
            return SpecExpression(value.info, value.type, args)
        if isinstance(value, SpecConstant):
            self._terms.append(f"@{self._numbers.setdefault(value, len(self._numbers))}")
        elif isinstance(value, Const):
            self._terms.append(f"{value.bits}:{value.type.name}")
        else:
            raise error_at(location, "the size of this array is undefined")
        return value


def computed(b: ShaderBuilder, value: Value) -> Value:
    """A specialized length as an operand."""
    if not isinstance(value, SpecExpression):
        return value
    return b.op(value.info, value.type, [computed(b, arg) for arg in value.args])


def copy_specialized(b: ShaderBuilder, source: Place | None, target: Place) -> None:
    """Copy, or with no source clear, in loops: the number of scalars is not known yet."""
    type = target.type
    if not type.is_specialized:
        target.store(b, zeros(type) if source is None else source.load(b))
    elif isinstance(type, Struct):
        for index in range(len(type.fields)):
            copy_specialized(
                b, None if source is None else source.member(index), target.member(index)
            )
    else:
        assert isinstance(type, Array)
        length = word(type.length) if type.spec_length is None else computed(b, type.spec_length)
        counter = b.slot(word(0))
        loop = b.open_loop([counter])
        position = counter.value
        finished = b.open_if(b.compare(ops.ULE, length, position))
        b.exit(loop)
        b.close(finished)
        element = None if source is None else source.element(b, position)
        copy_specialized(b, element, target.element(b, position))
        b.write(counter, b.binary_bits(ops.ADD, position, 1))
        b.close(loop)
