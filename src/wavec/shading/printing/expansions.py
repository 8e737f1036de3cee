"""Expansions for `expand_ops`: what one shading language or another has no word for."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import accessed_type, path_indices, path_operands
from wavec.ir.layout import RawType
from wavec.ir.nodes import Op, Value, const_bits, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, I32
from wavec.passes import expand_ops as expand
from wavec.passes.expand_math import high_product
from wavec.shading.printing.signs import operand_sign, stored_sign


def common_expansions() -> expand.ExpansionTable:
    table = expand.common_expansions()
    table[ops.UMULHI] = table[ops.SMULHI] = (expand.always, high_product)
    table[ops.ATOMIC] = (_has_other_sign, _by_compare_exchange)
    return table


def _has_other_sign(op: Op) -> bool:
    """The languages take the sign of an atomic minimum or maximum from the memory's type."""
    type = accessed_type(op)
    return not isinstance(type, RawType) and operand_sign(op.info) == -stored_sign(type)


def _by_compare_exchange(b: SsaBuilder, op: Op) -> list[Value]:
    assert op.info.combiner is not None
    expected = b.slot(const_bits(op.type, 0), "expected")
    loop = b.open_loop([expected])
    operands = [expected.value, b.binary(op.info.combiner, expected.value, path_operands(op)[0])]
    found = b.atomic(ops.ATOMIC_COMPARE_EXCHANGE, op.args[0], path_indices(op), operands)
    done = b.open_if(b.compare(ops.EQ, found, expected.value))
    b.exit(loop)
    b.close(done)
    b.write(expected, found)
    b.close(loop)
    return [expected.value]


def truncated_remainder(b: SsaBuilder, op: Op) -> list[Value]:
    x, y = op.args
    quotient = b.unary(ops.FTRUNC, b.binary(ops.FDIV, x, y))
    return [b.binary(ops.FSUB, x, b.binary(ops.FMUL, y, quotient))]


def as_word(b: SsaBuilder, op: Op) -> list[Value]:
    """A wave operation on a boolean or a small integer, as the same operation on a word."""
    result = b.op(op.info, I32, [b.resize(op.args[0], I32), *op.args[1:]])
    if op.type is not BOOL:
        return [b.resize(result, op.type)]
    return [b.compare(ops.NE, b.binary_bits(ops.AND, result, 1), word(0))]


def all_or_none(b: SsaBuilder, op: Op) -> list[Value]:
    """Whether a boolean is equal in all lanes."""
    return [b.compare(ops.EQ, b.unary(ops.WAVE_ALL, op.args[0]), b.unary(ops.WAVE_ANY, op.args[0]))]


def lacks_scan(op: Op) -> bool:
    """HLSL and MSL have prefix sums and products only."""
    return op.info.combiner not in (ops.ADD, ops.FADD, ops.MUL, ops.FMUL)


def scan(b: SsaBuilder, op: Op) -> list[Value]:
    """An inclusive scan from an exclusive one, and that lane by lane if it must be."""
    combiner, value = op.info.combiner, op.args[0]
    assert combiner is not None
    if lacks_scan(op):
        masked = ops.WAVE_MULTI_PREFIX.variants[combiner]
        everyone: list[Value] = [word(-1)] * 4
        below = expand.wave_multi_prefix(b, Op(masked, op.type, [value, *everyone], op.location))[0]
    else:
        below = b.unary(ops.WAVE_PREFIX.variants[combiner], value)
    return [b.binary(combiner, below, value) if op.info.family is ops.WAVE_INCLUSIVE else below]
