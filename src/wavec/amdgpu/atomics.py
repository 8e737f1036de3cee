"""Expansions of atomics that have no instruction: on floats, narrow values or private memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir import ops
from wavec.ir.access import byte_address, path_indices, path_operands, variable_of
from wavec.ir.module import PRIVATE
from wavec.ir.nodes import Op, Value
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import I32, INTEGERS
from wavec.passes.lower_to_words import offset_of

WHOLE_WORD: Final = 1 << 9  # in the flags of an access: it is to the word that its path leads into


def lacks_instruction(op: Op) -> bool:
    is_float_arithmetic = op.type.is_float and op.info.combiner is not None
    return is_float_arithmetic or op.type.bits < 32 or variable_of(op.args[0]).space == PRIVATE


def expand_atomic(b: SsaBuilder, op: Op) -> list[Value]:
    ref, path = op.args[0], path_indices(op)
    if variable_of(ref).space == PRIVATE:  # which no other thread can reach
        (old,) = b.load(ref, path, op.type)
        b.store(ref, path, [_updated(b, op, old)])
        return [old]
    if op.type.bits < 32:
        return [_within_its_word(b, op)]

    def change(bits: Value) -> Value:
        return _bits(b, _updated(b, op, b.convert(ops.BITCAST, op.type, bits)))

    return [b.convert(ops.BITCAST, op.type, _compare_exchange_loop(b, op, change))]


def _bits(b: SsaBuilder, value: Value) -> Value:
    return b.convert(ops.BITCAST, INTEGERS[value.type.bits], value)


def _updated(b: SsaBuilder, op: Op, old: Value) -> Value:
    """What the atomic leaves in place of `old`."""
    operands = path_operands(op)
    if op.info.combiner is not None:
        return b.binary(op.info.combiner, old, operands[0])
    if op.info is ops.ATOMIC_EXCHANGE:
        return operands[0]
    return b.select(b.compare(ops.EQ, _bits(b, old), _bits(b, operands[0])), operands[1], old)


def _within_its_word(b: SsaBuilder, op: Op) -> Value:
    """Variables start at multiples of four bytes, so the path says where in a word it ends."""
    byte, narrow = offset_of(b, byte_address(op)), INTEGERS[op.type.bits]
    shift = b.binary_bits(ops.SHL, b.binary_bits(ops.AND, byte, 3), 3)

    def part_of(whole: Value) -> Value:
        return b.convert(ops.BITCAST, op.type, b.resize(b.binary(ops.LSHR, whole, shift), narrow))

    def change(whole: Value) -> Value:
        old = part_of(whole)
        flipped = b.binary(ops.XOR, _bits(b, old), _bits(b, _updated(b, op, old)))
        return b.binary(ops.XOR, whole, b.binary(ops.SHL, b.resize(flipped, I32), shift))

    b.flags |= WHOLE_WORD
    return part_of(_compare_exchange_loop(b, op, change))


def _compare_exchange_loop(b: SsaBuilder, op: Op, change: Callable[[Value], Value]) -> Value:
    """Change the word or the pair of words at the path, and give what it held."""
    ref, path = op.args[0], path_indices(op)
    expected = b.slot(b.load(ref, path, INTEGERS[max(op.type.bits, 32)])[0])
    loop = b.open_loop([expected])
    before = expected.value
    b.write(expected, b.atomic(ops.ATOMIC_COMPARE_EXCHANGE, ref, path, [before, change(before)]))
    done = b.open_if(b.compare(ops.EQ, before, expected.value))
    b.exit(loop)
    b.close(done)
    b.close(loop)
    return expected.value
