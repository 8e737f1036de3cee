"""Operations that the op table evaluates, and how undefined values spread through them."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.folding import evaluate
from wavec.ir.nodes import Op
from wavec.ir.ops import OpInfo
from wavec.ir.types import F32, Number, Type
from wavec.run.interpreter.program import Step
from wavec.run.interpreter.state import Wave
from wavec.run.values import Lane, Undefined, float_of, integer_of, number_of

_LEAST_NORMAL: Final = 2.0**-126
_MOVES: Final = (ops.FNEG, ops.FABS, ops.BITCAST)


def run_arithmetic(wave: Wave, step: Step) -> None:
    """A lane with the very operands of the lane before shares its result, which keeps uniform
    values cheap."""
    op, args = step.op, wave.operands(step)
    function = op.info.evaluate
    assert function is not None
    source = op.args[0].type
    flushes = wave.run.dispatch.flushes_denormals and is_flushed(op)
    if flushes:
        args = [_flushed(register[: wave.width]) for register in args]
    out = wave.new_register()
    first = args[0]
    last_a: Lane | None = None
    last_b: Lane | None = None
    result: Lane = 0
    known: Number | None
    if len(args) == 2:
        second = args[1]
        for lane in wave.active:
            a, b = first[lane], second[lane]
            if a is not last_a or b is not last_b:
                last_a, last_b = a, b
                in_doubt = isinstance(a, Undefined) or isinstance(b, Undefined)
                known = None if in_doubt else function(source, a, b)
                result = _apply(op, op.info, [a, b]) if known is None else known
            out[lane] = result
    elif len(args) == 1:
        converts = op.info.flags & ops.CONVERTS != 0
        for lane in wave.active:
            a = first[lane]
            if a is not last_a:
                last_a = a
                if isinstance(a, Undefined):
                    known = None
                else:
                    known = function(source, op.type, a) if converts else function(source, a)
                result = _apply(op, op.info, [a]) if known is None else known
            out[lane] = result
    elif op.info is ops.SELECT:
        if_true, if_false = args[1], args[2]
        for lane in wave.active:
            out[lane] = select(first[lane], if_true[lane], if_false[lane])
    else:
        for lane in wave.active:
            operands = [operand[lane] for operand in args]
            known = function(source, *operands) if first_undefined(operands) is None else None
            out[lane] = _apply(op, op.info, operands) if known is None else known
    wave.registers[step.results[0]] = _flushed(out) if flushes and op.type is F32 else out


def is_flushed(op: Op) -> bool:
    """Whether it takes denormals as zero, in a dispatch that flushes them."""
    return op.args[0].type is F32 and op.info not in _MOVES


def _flushed(register: list[Lane]) -> list[Lane]:
    for lane, value in enumerate(register):
        if isinstance(value, float) and 0.0 < abs(value) < _LEAST_NORMAL:
            register[lane] = value * 0.0
    return register


def select(condition: Lane, if_true: Lane, if_false: Lane) -> Lane:
    chosen = if_true if integer_of(condition) else if_false
    if isinstance(condition, Undefined) and if_true != if_false:
        return condition.spread(number_of(chosen))
    return chosen


def first_undefined(values: list[Lane]) -> Undefined | None:
    for value in values:
        if isinstance(value, Undefined):
            return value
    return None


def tainted(value: Lane, doubt: Undefined | None) -> Lane:
    """`value`, made undefined if it depends on an undefined value."""
    return value if doubt is None else doubt.spread(number_of(value))


def combine(op: Op, combiner: OpInfo, a: Lane, b: Lane) -> Lane:
    """One step of an atomic, a reduction or a scan."""
    function = combiner.evaluate
    if function is not None and not isinstance(a, Undefined) and not isinstance(b, Undefined):
        known = function(op.type, a, b)
        if known is not None:
            return known
    return _apply(op, combiner, [a, b])


def _apply(op: Op, info: OpInfo, operands: list[Lane]) -> Lane:
    """One lane's result of `info`, which is the operation of `op` or its combiner."""
    type = op.type
    source = op.args[0].type if info is op.info else type
    known = evaluate(info, type, source, [number_of(operand) for operand in operands])
    doubt = first_undefined(operands)
    if known is None:
        without_result = _without_result(op, info, operands)
        return without_result if doubt is None else doubt.spread(without_result.guess)
    if doubt is None:
        return known
    if type.is_float:
        return doubt.spread(known)
    unknown = _unknown_bits(info, type, source, operands) & type.mask
    return Undefined(doubt.reason, doubt.op, known, unknown) if unknown else known


def _unknown(value: Lane) -> int:
    return value.unknown if isinstance(value, Undefined) else 0


def _unknown_bits(info: OpInfo, type: Type, source: Type, operands: list[Lane]) -> int:
    """Which bits of an integer result depend on undefined bits of the operands."""
    if source.is_float:
        return -1
    a, b = operands[0], operands[-1]
    in_a, in_b = _unknown(a) & source.mask, _unknown(b) & source.mask
    if info is ops.AND:
        return (in_a | in_b) & (in_a | integer_of(a)) & (in_b | integer_of(b))
    if info is ops.OR:
        return (in_a | in_b) & (in_a | ~integer_of(a)) & (in_b | ~integer_of(b))
    if info is ops.XOR:
        return in_a | in_b
    if info is ops.MUL:
        return 0 if a == 0 or b == 0 else -1
    if info is ops.TRUNC or info is ops.ZEXT or info is ops.SEXT:
        return int(evaluate(info, type, source, [in_a]) or 0)
    if (info is ops.SHL or info is ops.LSHR or info is ops.ASHR) and not in_b:
        return int(evaluate(info, type, source, [in_a, integer_of(b)]) or 0)
    return -1


def _without_result(op: Op, info: OpInfo, operands: list[Lane]) -> Undefined:
    """The guesses are the results that Direct3D gives."""
    type = op.type
    if info is ops.F2U or info is ops.F2S:
        real = float_of(operands[0])
        lowest = type.sign_bit if info is ops.F2S else 0
        limit = 0 if real != real else lowest if real < 0 else lowest - 1 & type.mask
        return Undefined("a float that does not fit the integer type", op, limit)
    a, b = integer_of(operands[0]), integer_of(operands[1])
    if info is ops.SHL or info is ops.LSHR or info is ops.ASHR:
        shifted = evaluate(info, type, type, [a, b % type.bits]) or 0
        return Undefined("a shift by the width of the type or more", op, shifted)
    if b == 0:
        return Undefined("a division by zero", op, type.mask)
    return Undefined("a division that overflows", op, a if info is ops.SDIV else 0)
