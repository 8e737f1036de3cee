"""The functions of lanes and ballots that GLSL and SPIR-V share. A mask is four words."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.bit_formulas import reduce
from wavec.ir.builder import Builder
from wavec.ir.formulas import Vector
from wavec.ir.nodes import Value, word
from wavec.ir.ops import OpInfo
from wavec.ir.types import I32


def own_lane(b: Builder, step: int = 0) -> Value:
    lane = b.op(ops.LANE_INDEX, I32, [])
    return b.binary_bits(ops.ADD, lane, step) if step else lane


def _lanes_below(b: Builder, lane: Value) -> Vector:
    partial = b.invert(b.binary(ops.SHL, word(-1), b.binary_bits(ops.AND, lane, 31)))
    mask: Vector = []
    for start in range(0, 128, 32):
        some = (
            b.select(b.compare(ops.ULT, lane, word(start)), word(0), partial) if start else partial
        )
        mask.append(b.select(b.compare(ops.ULT, lane, word(start + 32)), some, word(-1)))
    return mask


def lane_mask(b: Builder, relation: str) -> Vector:
    """The lanes whose index is "Eq", "Ge", "Gt", "Le" or "Lt" this lane's."""
    below = _lanes_below(b, own_lane(b, int(relation in ("Le", "Gt"))))
    if relation in ("Le", "Lt"):
        return below
    end = own_lane(b, 1) if relation == "Eq" else b.op(ops.WAVE_SIZE, I32, [])
    return [b.binary(ops.XOR, x, below[index]) for index, x in enumerate(_lanes_below(b, end))]


def rotated_lane(b: Builder, delta: Value, cluster: Value | None) -> Value:
    size = b.op(ops.WAVE_SIZE, I32, []) if cluster is None else cluster
    own, within = own_lane(b), b.binary_bits(ops.SUB, size, 1)
    turned = b.binary(ops.AND, b.binary(ops.ADD, own, delta), within)
    return b.binary(ops.OR, b.binary(ops.AND, own, b.invert(within)), turned)


def ballot_bit(b: Builder, mask: Vector, lane: Value) -> Value:
    index, bits = b.binary_bits(ops.LSHR, lane, 5), mask[0]
    for number in range(1, 4):
        bits = b.select(b.compare(ops.EQ, index, word(number)), mask[number], bits)
    bit = b.binary_bits(ops.AND, b.binary(ops.LSHR, bits, b.binary_bits(ops.AND, lane, 31)), 1)
    return b.compare(ops.NE, bit, word(0))


def _masked(b: Builder, mask: Vector, end: Value) -> Vector:
    return [b.binary(ops.AND, mask[index], x) for index, x in enumerate(_lanes_below(b, end))]


def ballot_count(b: Builder, mask: Vector, family: OpInfo) -> Value:
    """Of the lanes that WAVE_REDUCE, WAVE_PREFIX or WAVE_INCLUSIVE would combine."""
    whole, inclusive = family is ops.WAVE_REDUCE, family is ops.WAVE_INCLUSIVE
    if b.ops and b.ops[-1].info is ops.WAVE_BALLOT and b.ops[-1].values() == mask and not inclusive:
        info = ops.WAVE_COUNT_BITS if whole else ops.WAVE_PREFIX_COUNT_BITS
        return b.op(info, I32, [b.ops[-1].args[0]])
    end = b.op(ops.WAVE_SIZE, I32, []) if whole else own_lane(b, int(inclusive))
    return reduce(b, ops.ADD, [b.unary(ops.BIT_COUNT, x) for x in _masked(b, mask, end)])


def ballot_find(b: Builder, mask: Vector, lowest: bool) -> Value:
    find = ops.FIND_LSB if lowest else ops.FIND_UMSB
    # An empty word gives all ones, which the `or` keeps, and which loses both choices.
    found = [
        b.binary_bits(ops.OR, b.unary(find, x), 32 * index)
        for index, x in enumerate(_masked(b, mask, b.op(ops.WAVE_SIZE, I32, [])))
    ]
    return reduce(b, ops.UMIN if lowest else ops.SMAX, found)


def matching_lanes(b: Builder, v: list[Vector]) -> Vector:
    masks = [b.multi(ops.WAVE_MATCH, I32, 4, [value]) for value in v[0]]
    return [reduce(b, ops.AND, [mask[n] for mask in masks]) for n in range(4)]
