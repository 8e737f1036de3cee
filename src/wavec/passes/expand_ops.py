"""Operations that a target lacks, in terms of simpler ones.

A writer gives a table from each such op to one of the expansions here, with the condition under
which it is needed.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from wavec.ir import ops
from wavec.ir.module import Module
from wavec.ir.nodes import TRUE, Const, Op, Value, const_bits, constant, word
from wavec.ir.ops import OpInfo
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, F32, F64, I32, I64, INTEGERS, Type
from wavec.passes.lowering import Lowering

Condition = Callable[[Op], bool]
Expansion = Callable[[SsaBuilder, Op], list[Value]]
ExpansionTable = dict[OpInfo, tuple[Condition, Expansion]]


def expand_ops(module: Module, table: ExpansionTable) -> None:
    """`table` is keyed by family. What an expansion builds is not expanded again."""
    _Expander(table).run(module)


def common_expansions() -> ExpansionTable:
    """For what SPIR-V and the shading languages all lack."""
    table: ExpansionTable = {
        ops.SEXT: (of_bool, bool_conversion),
        ops.QUAD_ANY: (always, quad_vote),
        ops.QUAD_ALL: (always, quad_vote),
        ops.QUAD_READ_LANE: (with_variable_lane, quad_read_by_constants),
        ops.WAVE_MATCH: (always, wave_match),
        ops.WAVE_MULTI_PREFIX: (always, wave_multi_prefix),
    }
    for info in [ops.BIT_REVERSE, ops.BIT_COUNT, ops.FIND_LSB, ops.FIND_UMSB, ops.FIND_SMSB]:
        table[info] = (not_of_32_bits, bits_by_words)
    for info in [ops.DDX_COARSE, ops.DDY_COARSE, ops.DDX_FINE, ops.DDY_FINE]:
        table[info] = (not_of_32_bits, in_single_precision)
    for info in [
        ops.EXP, ops.EXP2, ops.LOG, ops.LOG2, ops.POW, ops.SIN, ops.COS, ops.TAN, ops.ASIN,
        ops.ACOS, ops.ATAN, ops.ATAN2, ops.SINH, ops.COSH, ops.TANH,
    ]:  # fmt: skip
        table[info] = (of_double, in_single_precision)
    return table


class _Expander(Lowering):
    def __init__(self, table: ExpansionTable) -> None:
        super().__init__()
        self.table = table

    def applies_to(self, op: Op) -> bool:
        family = op.info.family
        return family in self.table and self.table[family][0](op)

    def lower(self, op: Op) -> list[Value]:
        return self.table[op.info.family][1](self.builder, op)


def always(op: Op) -> bool:
    return True


def of_bool(op: Op) -> bool:
    return op.args[0].type is BOOL


def of_double(op: Op) -> bool:
    return op.args[0].type is F64


def not_of_32_bits(op: Op) -> bool:
    return op.args[0].type.bits != 32


def with_variable_lane(op: Op) -> bool:
    return not isinstance(op.args[1], Const)


def bool_conversion(b: SsaBuilder, op: Op) -> list[Value]:
    """`zext`, `sext` or `u2f` of a boolean, as a `select`."""
    one = constant(op.type, -1 if op.info is ops.SEXT else 1)
    return [b.select(op.args[0], one, constant(op.type, 0))]


def signed_remainder(b: SsaBuilder, op: Op) -> list[Value]:
    """Vulkan and GLSL leave a remainder undefined for negative operands, but not a quotient."""
    dividend, divisor = op.args
    product = b.binary(ops.MUL, b.binary(ops.SDIV, dividend, divisor), divisor)
    return [b.binary(ops.SUB, dividend, product)]


def in_single_precision(b: SsaBuilder, op: Op) -> list[Value]:
    args = [b.convert(ops.FCONVERT, F32, arg) for arg in op.args]
    return [b.convert(ops.FCONVERT, op.type, b.op(op.info, F32, args))]


def bits_by_words(b: SsaBuilder, op: Op) -> list[Value]:
    """`bit_reverse`, `bit_count` or a `find_*` of any width, from the 32-bit operation."""
    info, value = op.info, op.args[0]
    type = value.type
    if type is not I64:
        result = b.unary(info, b.resize(value, I32, info is ops.FIND_SMSB))
        if info is ops.BIT_REVERSE:
            return [b.resize(b.binary_bits(ops.LSHR, result, 32 - type.bits), type)]
        return [result]
    if info is ops.FIND_SMSB:
        info, value = ops.FIND_UMSB, b.binary(ops.XOR, value, b.binary_bits(ops.ASHR, value, 63))
    low = b.unary(info, b.resize(value, I32))
    high = b.unary(info, b.resize(b.binary_bits(ops.LSHR, value, 32), I32))
    if info is ops.BIT_REVERSE:
        upper = b.binary_bits(ops.SHL, b.resize(low, I64), 32)
        return [b.binary(ops.OR, upper, b.resize(high, I64))]
    if info is ops.BIT_COUNT:
        return [b.binary(ops.ADD, low, high)]
    # "No such bit" is all ones, which `or 32` keeps. It loses both of these choices.
    pick = ops.UMIN if info is ops.FIND_LSB else ops.SMAX
    return [b.binary(pick, low, b.binary_bits(ops.OR, high, 32))]


def quad_vote(b: SsaBuilder, op: Op) -> list[Value]:
    combine = ops.OR if op.info is ops.QUAD_ANY else ops.AND
    row = b.binary(combine, op.args[0], b.unary(ops.QUAD_SWAP_X, op.args[0]))
    return [b.binary(combine, row, b.unary(ops.QUAD_SWAP_Y, row))]


def quad_read_by_constants(b: SsaBuilder, op: Op) -> list[Value]:
    value, lane = op.args
    result = b.op(ops.QUAD_READ_LANE, op.type, [value, word(0)])
    for index in range(1, 4):
        other = b.op(ops.QUAD_READ_LANE, op.type, [value, word(index)])
        result = b.select(b.compare(ops.EQ, lane, word(index)), other, result)
    return [result]


def wave_match(b: SsaBuilder, op: Op) -> list[Value]:
    """A waterfall loop. The ballot comes before the branch, so it needs no reconvergence rule."""
    value = op.args[0]
    if value.type is F64:
        parts = [b.op(half, I32, [value]) for half in (ops.DOUBLE_LOW, ops.DOUBLE_HIGH)]
    else:
        parts = [b.convert(ops.BITCAST, INTEGERS[value.type.bits], value)]
    loop = b.open_loop([])
    results: list[Value] = [loop.construct.add_result(I32) for _ in range(4)]
    matches: Value = TRUE
    for part in parts:
        same = b.compare(ops.EQ, part, b.unary(ops.WAVE_READ_FIRST, part))
        matches = b.binary(ops.AND, matches, same)
    mask = b.multi(ops.WAVE_BALLOT, I32, 4, [matches])
    found = b.open_if(matches)
    b.exit(loop, mask)
    b.close(found)
    b.close(loop)
    return results


def wave_multi_prefix(b: SsaBuilder, op: Op) -> list[Value]:
    """All lanes read each lane in turn, and keep the values of those that their mask names."""
    combiner = op.info.combiner
    assert combiner is not None
    active = b.multi(ops.WAVE_BALLOT, I32, 4, [TRUE])
    mask = [b.binary(ops.AND, active[index], op.args[1 + index]) for index in range(4)]
    own_lane = b.op(ops.LANE_INDEX, I32, [])
    total, lane = b.slot(identity_of(combiner, op.type)), b.slot(word(0))
    loop = b.open_loop([total, lane])
    done = b.open_if(b.compare(ops.EQ, lane.value, b.op(ops.WAVE_SIZE, I32, [])))
    b.exit(loop)
    b.close(done)
    bits = mask[0]
    for index in range(1, 4):
        bits = b.select(b.compare(ops.ULE, word(32 * index), lane.value), mask[index], bits)
    bit = b.binary(ops.LSHR, bits, b.binary_bits(ops.AND, lane.value, 31))
    named = b.compare(ops.NE, b.binary_bits(ops.AND, bit, 1), word(0))
    counts = b.binary(ops.AND, named, b.compare(ops.ULT, lane.value, own_lane))
    other = b.op(ops.WAVE_READ_LANE, op.type, [op.args[0], lane.value])
    b.write(total, b.select(counts, b.binary(combiner, total.value, other), total.value))
    b.write(lane, b.binary_bits(ops.ADD, lane.value, 1))
    b.close(loop)
    return [total.value]


def identity_of(combiner: OpInfo, type: Type) -> Const:
    if combiner is ops.AND or combiner is ops.UMIN:
        return const_bits(type, -1)
    if combiner is ops.SMIN or combiner is ops.SMAX:
        return const_bits(type, type.sign_bit - int(combiner is ops.SMIN))
    if combiner is ops.FMIN or combiner is ops.FMAX:
        return constant(type, math.inf if combiner is ops.FMIN else -math.inf)
    return constant(type, int(combiner is ops.MUL or combiner is ops.FMUL))
