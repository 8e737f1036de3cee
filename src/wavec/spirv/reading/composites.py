"""Reads the instructions that only move scalars about."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Const, Undef, Value, word
from wavec.spirv import opcodes as o
from wavec.spirv.reading.context import Context, Expression

_NO_COMPONENT: Final = 0xFFFFFFFF


def construct(c: Context) -> list[Value]:
    return [scalar for index in range(2, c.operand_count()) for scalar in c.scalars(index)]


def replicate(c: Context) -> list[Value]:
    type = c.value_type()
    c.require(type.length > 0, "its result is not a composite")
    return c.exactly(2, type.count // type.length) * type.length


def _span(c: Context, composite: int) -> tuple[int, int]:
    """The scalars that the literals after an operand choose from it."""
    type, start = c.data(composite).type, 0
    for index in c.instruction.operands[composite + 1 :]:
        c.require(index < type.length, "an index is out of range")
        c.charge(len(type.parts))
        start += type.first_scalar_of(index)
        type = type.part(index)
    return start, start + type.count


def _extract(c: Context) -> list[Value]:
    start, end = _span(c, 2)
    return [c.usable(scalar) for scalar in c.data(2).scalars[start:end]]


def _insert(c: Context) -> list[Value]:
    start, end = _span(c, 3)
    scalars = c.scalars(3)
    scalars[start:end] = c.exactly(2, end - start)
    return scalars


def _shuffle(c: Context) -> list[Value]:
    both = c.scalars(2) + c.scalars(3)
    scalars: list[Value] = []
    for index in c.instruction.operands[4:]:
        c.require(index < len(both) or index == _NO_COMPONENT, "an index is out of range")
        scalars.append(both[index] if index < len(both) else Undef(c.value_type().scalar))
    return scalars


def choose(c: Context, values: list[Value], index: Value) -> Value:
    c.require(bool(values), "there is nothing to choose from")
    if isinstance(index, Const):
        return values[index.bits] if index.bits < len(values) else Undef(values[0].type)
    chosen = values[0]
    for position in range(1, len(values)):
        matches = c.builder.compare(ops.EQ, index, word(position))
        chosen = c.builder.select(matches, values[position], chosen)
    return chosen


def _extract_dynamic(c: Context) -> list[Value]:
    return [choose(c, c.scalars(2), c.as_word(c.scalar(3)))]


def _insert_dynamic(c: Context) -> list[Value]:
    b, new, index = c.builder, c.scalar(3), c.as_word(c.scalar(4))
    return [
        b.select(b.compare(ops.EQ, index, word(position)), new, old)
        for position, old in enumerate(c.scalars(2))
    ]


def columns(c: Context, operand: int) -> list[list[Value]]:
    type, scalars = c.data(operand).type, c.scalars(operand)
    c.require(type.opcode == o.TypeMatrix, "a matrix is needed")
    rows = type.parts[0].count
    return [scalars[start : start + rows] for start in range(0, type.count, rows)]


def transposed(vectors: list[list[Value]]) -> list[list[Value]]:
    return [[vector[index] for vector in vectors] for index in range(len(vectors[0]))]


def _transpose(c: Context) -> list[Value]:
    return [scalar for row in transposed(columns(c, 2)) for scalar in row]


def _copy(c: Context) -> list[Value]:
    return c.scalars(2)


def _select(c: Context) -> list[Value]:
    count = c.value_type().count
    conditions = c.exactly(2, count) if c.data(2).type.count > 1 else [c.scalar(2)] * count
    if_true, if_false = c.like_result(3), c.like_result(4)
    return [c.builder.select(conditions[i], if_true[i], if_false[i]) for i in range(count)]


EXPRESSIONS: Final[dict[int, Expression]] = {
    o.CompositeConstruct: construct,
    o.CompositeConstructReplicateEXT: replicate,
    o.CompositeExtract: _extract,
    o.CompositeInsert: _insert,
    o.VectorShuffle: _shuffle,
    o.VectorExtractDynamic: _extract_dynamic,
    o.VectorInsertDynamic: _insert_dynamic,
    o.Transpose: _transpose,
    o.CopyLogical: _copy,
    o.ExpectKHR: _copy,
    o.Select: _select,
}
