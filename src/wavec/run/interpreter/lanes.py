"""Wave operations, quad operations and derivatives."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Op
from wavec.ir.numerics import rounded
from wavec.ir.ops import OpInfo
from wavec.ir.types import I32, Number, Type
from wavec.run.interpreter.arithmetic import combine, first_undefined, tainted
from wavec.run.interpreter.program import Step
from wavec.run.interpreter.state import Wave
from wavec.run.values import Lane, Undefined, bits_of, float_of, integer_of, number_of, zero

_INACTIVE: Final = "a lane that is not active"


def run_across_lanes(wave: Wave, step: Step) -> None:
    op = step.op
    operands = wave.operands(step)
    results = wave.define(step)
    lanes = wave.active
    if op.info.flags & ops.HELPERS:
        _quad_operation(op, lanes, operands, results[0])
    else:
        if wave.helpers and not wave.run.program.module.helpers_in_waves:
            lanes = wave.real_lanes()
            for value, result in zip(op.values(), results, strict=True):
                absent = Undefined("a wave operation in a helper lane", op, zero(value.type))
                _fill(result, wave.active, absent)
        if not lanes:
            return
        if op.info.combiner is None:
            _wave_operation(op, lanes, operands, results)
        else:
            _reduce_or_scan(op, op.info.combiner, lanes, operands, results[0])
    observer = wave.run.observer
    if observer is not None:
        observer.wave_operation(wave, op, lanes, operands, results)


def _fill(out: list[Lane], lanes: list[int], value: Lane) -> None:
    for lane in lanes:
        out[lane] = value


def _wave_operation(
    op: Op, lanes: list[int], operands: list[list[Lane]], results: list[list[Lane]]
) -> None:
    info, out = op.info, results[0]
    if info is ops.WAVE_IS_FIRST:
        out[lanes[0]] = 1
        _fill(out, lanes[1:], 0)
        return
    source = operands[0]
    values = [source[lane] for lane in lanes]
    doubt = first_undefined(values)
    if info is ops.WAVE_READ_FIRST:
        _fill(out, lanes, values[0])
    elif info is ops.WAVE_READ_LANE:
        present = set(lanes)
        for lane in lanes:
            which = operands[1][lane]
            value = _read(op, source, integer_of(which), present)
            out[lane] = tainted(value, first_undefined([which]))
    elif info is ops.WAVE_ANY or info is ops.WAVE_ALL:
        _fill(out, lanes, _vote(op, info is ops.WAVE_ANY, values))
    elif info is ops.WAVE_ALL_EQUAL:
        numbers = [number_of(value) for value in values]
        equal = all(number == numbers[0] for number in numbers[1:])
        _fill(out, lanes, tainted(int(equal), doubt))
    elif info is ops.WAVE_COUNT_BITS:
        _fill(out, lanes, tainted(sum([integer_of(value) for value in values]), doubt))
    elif info is ops.WAVE_PREFIX_COUNT_BITS:
        count: Lane = 0
        for lane in lanes:
            out[lane] = count
            total = integer_of(count) + integer_of(source[lane])
            count = tainted(total, first_undefined([count, source[lane]]))
    elif info is ops.WAVE_BALLOT:
        mask = sum([integer_of(source[lane]) << lane for lane in lanes])
        unknown = sum([1 << lane for lane in lanes if isinstance(source[lane], Undefined)])
        _give_mask(results, lanes, mask, doubt, unknown)
    else:
        assert info is ops.WAVE_MATCH, f"{info.name} has no meaning"
        alike: dict[int, list[int]] = {}
        for lane in lanes:
            alike.setdefault(bits_of(op.args[0].type, source[lane]), []).append(lane)
        unknown = sum([1 << lane for lane in lanes])
        for peers in alike.values():
            _give_mask(results, peers, sum([1 << lane for lane in peers]), doubt, unknown)


def _read(op: Op, source: list[Lane], lane: int, present: set[int]) -> Lane:
    return source[lane] if lane in present else Undefined(_INACTIVE, op, zero(op.type))


def _vote(op: Op, any_suffices: bool, values: list[Lane]) -> Lane:
    verdict = values[0]
    for value in values[1:]:
        verdict = combine(op, ops.OR if any_suffices else ops.AND, verdict, value)
    return verdict


def _give_mask(
    results: list[list[Lane]], lanes: list[int], mask: int, doubt: Undefined | None, unknown: int
) -> None:
    for position, out in enumerate(results):
        word = mask >> 32 * position & I32.mask
        in_doubt = unknown >> 32 * position & I32.mask
        if doubt is not None and in_doubt:
            _fill(out, lanes, Undefined(doubt.reason, doubt.op, word, in_doubt))
        else:
            _fill(out, lanes, word)


def identity(combiner: OpInfo, type: Type) -> Number:
    """What a scan gives to a lane that has none before it."""
    if combiner is ops.AND or combiner is ops.UMIN:
        return type.mask
    if combiner is ops.SMIN:
        return type.sign_bit - 1
    if combiner is ops.SMAX:
        return type.sign_bit
    if combiner is ops.FMIN or combiner is ops.FMAX:
        return math.inf if combiner is ops.FMIN else -math.inf
    if combiner is ops.FMUL:
        return 1.0
    if combiner is ops.MUL:
        return 1
    return zero(type)


def _scan(op: Op, combiner: OpInfo, source: list[Lane], lanes: list[int]) -> list[Lane]:
    """The identity, and then the total after each of `lanes`, taken from the lowest."""
    totals: list[Lane] = [identity(combiner, op.type)]
    for lane in lanes:
        value = source[lane]
        totals.append(value if len(totals) == 1 else combine(op, combiner, totals[-1], value))
    return totals


def _reduce_or_scan(
    op: Op, combiner: OpInfo, lanes: list[int], operands: list[list[Lane]], out: list[Lane]
) -> None:
    family, source = op.info.family, operands[0]
    if family is ops.WAVE_REDUCE:
        _fill(out, lanes, _scan(op, combiner, source, lanes)[-1])
    elif family is ops.WAVE_CLUSTER:
        size = max(integer_of(operands[1][lanes[0]]), 1)
        clusters: dict[int, list[int]] = {}
        for lane in lanes:
            clusters.setdefault(lane // size, []).append(lane)
        for cluster in clusters.values():
            _fill(out, cluster, _scan(op, combiner, source, cluster)[-1])
    elif family is ops.WAVE_MULTI_PREFIX:
        for position, lane in enumerate(lanes):
            words = [operand[lane] for operand in operands[1:]]
            below = [i for i in lanes[:position] if integer_of(words[i >> 5]) >> (i & 31) & 1]
            doubt = first_undefined(words[: (lane >> 5) + 1])
            out[lane] = tainted(_scan(op, combiner, source, below)[-1], doubt)
    else:
        totals = _scan(op, combiner, source, lanes)
        for position, lane in enumerate(lanes):
            out[lane] = totals[position + 1 if family is ops.WAVE_INCLUSIVE else position]


def _quad_operation(op: Op, lanes: list[int], operands: list[list[Lane]], out: list[Lane]) -> None:
    info, source = op.info, operands[0]
    present = set(lanes)
    for lane in lanes:
        corner = lane & ~3
        if info.flags & ops.DERIVATIVE:
            axis = 1 if info is ops.DDX_COARSE or info is ops.DDX_FINE else 2
            fine = info is ops.DDX_FINE or info is ops.DDY_FINE
            change = difference(op, source, lane if fine else corner, axis, present)
            out[lane] = tainted(rounded(op.type, float_of(change)), first_undefined([change]))
        elif info is ops.QUAD_READ_LANE:
            which = operands[1][lane]
            other = corner + integer_of(which) if integer_of(which) < 4 else -1
            out[lane] = tainted(_read(op, source, other, present), first_undefined([which]))
        elif info is ops.QUAD_ANY or info is ops.QUAD_ALL:
            votes = [source[other] for other in range(corner, corner + 4) if other in present]
            out[lane] = _vote(op, info is ops.QUAD_ANY, votes)
        else:
            out[lane] = _read(op, source, lane ^ ops.QUAD_SWAP_MASKS[info], present)


def difference(op: Op, source: list[Lane], lane: int, axis: int, present: set[int]) -> Lane:
    """The change along the row (`axis` 1) or the column (2) of a quad that `lane` is in."""
    low, high = lane & ~axis, lane | axis
    if low not in present or high not in present:
        return Undefined("a derivative in a quad that is not whole", op, 0.0)
    change = float_of(source[high]) - float_of(source[low])
    return tainted(change, first_undefined([source[low], source[high]]))
