"""Expansions for `expand_ops`: wave operations from ballots and reads of one lane.

They are for waves of up to 64 lanes, and need no lane to be active that was not.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.bit_formulas import reinterpret
from wavec.ir.nodes import TRUE, Op, Undef, Value, const_bits, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, I32, I64
from wavec.ir.wave_formulas import own_lane
from wavec.passes.expand_ops import identity_of


def _wide(b: SsaBuilder, words: list[Value]) -> Value:
    return reinterpret(b, words[:2], I64)[0]


def _lanes_where(b: SsaBuilder, condition: Value) -> Value:
    return _wide(b, b.multi(ops.WAVE_BALLOT, I32, 4, [condition]))


def by_ballot(b: SsaBuilder, op: Op) -> list[Value]:
    """The votes and the counts of bits."""
    info = op.info
    if info is ops.WAVE_IS_FIRST:
        lane = own_lane(b)
        return [b.compare(ops.EQ, lane, b.unary(ops.WAVE_READ_FIRST, lane))]
    condition = op.args[0]
    if info is ops.WAVE_ALL_EQUAL:
        differs = ops.FNE if condition.type.is_float else ops.NE
        condition = b.compare(differs, condition, b.unary(ops.WAVE_READ_FIRST, condition))
    elif info is ops.WAVE_ALL:
        condition = b.invert(condition)
    lanes = _lanes_where(b, condition)
    if op.type is BOOL:
        return [b.compare(ops.NE if info is ops.WAVE_ANY else ops.EQ, lanes, const_bits(I64, 0))]
    if info is ops.WAVE_PREFIX_COUNT_BITS:
        from_here = b.binary(ops.SHL, const_bits(I64, -1), b.resize(own_lane(b), I64))
        lanes = b.binary(ops.AND, lanes, b.invert(from_here))
    return [b.op(ops.BIT_COUNT, I32, [lanes])]


def lane_by_lane(b: SsaBuilder, op: Op) -> list[Value]:
    """A reduction, a scan, or a read of differing lanes. All lanes visit each active lane."""
    combiner = op.info.combiner
    total = b.slot(Undef(op.type) if combiner is None else identity_of(combiner, op.type))
    waiting = b.slot(_lanes_where(b, TRUE))
    loop = b.open_loop([total, waiting])
    lane = b.op(ops.FIND_LSB, I32, [waiting.value])
    value = b.op(ops.WAVE_READ_LANE, op.type, [op.args[0], lane])
    if combiner is not None:
        value = b.binary(combiner, total.value, value)
    b.write(total, b.select(_counts(b, op, lane), value, total.value))
    b.write(waiting, b.binary(ops.AND, waiting.value, b.binary_bits(ops.ADD, waiting.value, -1)))
    done = b.open_if(b.compare(ops.EQ, waiting.value, const_bits(I64, 0)))
    b.exit(loop)
    b.close(done)
    b.close(loop)
    return [total.value]


def _counts(b: SsaBuilder, op: Op, lane: Value) -> Value:
    """Whether the value of `lane` goes into this lane's result."""
    family = op.info.family
    if family is ops.WAVE_REDUCE:
        return TRUE
    if family is ops.WAVE_READ_LANE:
        return b.compare(ops.EQ, lane, op.args[1])
    if family is ops.WAVE_CLUSTER:
        return b.compare(ops.ULT, b.binary(ops.XOR, lane, own_lane(b)), op.args[1])
    below = b.compare(ops.ULE if family is ops.WAVE_INCLUSIVE else ops.ULT, lane, own_lane(b))
    if family is not ops.WAVE_MULTI_PREFIX:
        return below
    bits = b.resize(b.binary(ops.LSHR, _wide(b, op.args[1:3]), b.resize(lane, I64)), I32)
    return b.binary(ops.AND, below, b.compare(ops.NE, b.binary_bits(ops.AND, bits, 1), word(0)))


def derivative(b: SsaBuilder, op: Op) -> list[Value]:
    """A difference of two lanes of the quad."""
    step = 1 if op.info is ops.DDX_COARSE or op.info is ops.DDX_FINE else 2
    first: Value = word(0)
    if op.info is ops.DDX_FINE or op.info is ops.DDY_FINE:
        first = b.binary_bits(ops.AND, own_lane(b), 3 - step)
    second = b.op(ops.QUAD_READ_LANE, op.type, [op.args[0], b.binary_bits(ops.OR, first, step)])
    return [b.binary(ops.FSUB, second, b.op(ops.QUAD_READ_LANE, op.type, [op.args[0], first]))]
