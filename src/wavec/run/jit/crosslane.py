"""Wave operations, quad operations and derivatives."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.nodes import Op
from wavec.ir.ops import OpInfo
from wavec.run.dispatch import QUAD
from wavec.run.interpreter.lanes import identity
from wavec.run.jit.arithmetic import compute
from wavec.run.jit.code import Operand, element_of, literal
from wavec.run.jit.memory import gather
from wavec.run.jit.wave import WaveCode, size_of
from wavec.run.values import bits_of


def across_lanes(wave: WaveCode, op: Op) -> list[Operand]:
    code, info = wave.code, op.info
    if info.flags & ops.HELPERS:
        return [_in_quads(wave, op)]
    mask = _taking_part(wave)
    if info is ops.WAVE_IS_FIRST:
        return [code.compare("eq", wave.lane_indices, wave.first_lane(mask))]
    source = wave.operand(op.args[0])
    if info is ops.WAVE_READ_FIRST:
        return [wave.first_of(source, mask)]
    if info is ops.WAVE_READ_LANE:
        return [_read_lane(wave, source, wave.operand(op.args[1]), mask)]
    source = code.splat(source, wave.size)
    if info is ops.WAVE_MATCH:
        return _match(wave, source, mask)
    if info is ops.WAVE_PREFIX_COUNT_BITS:
        ones = code.binary("and", code.resize(source, "i32"), mask)
        return [code.binary("sub", _inclusive(wave, ops.ADD, ones, ones.like(0)), ones)]
    if info.combiner is not None:
        return [_combine(wave, op, info.combiner, source, mask)]
    if info is ops.WAVE_ALL_EQUAL:
        differs = ops.FNE if op.args[0].type.is_float else ops.NE
        source = compute(code, differs, [source, wave.first_of(source, mask)])
        source = code.binary(
            "and", source, code.compare("ne", wave.lane_indices, wave.first_lane(mask))
        )
    elif info is ops.WAVE_ALL:
        source = code.invert(source)
    votes = wave.bits(code.binary("and", wave.as_mask(source), mask))
    if info is ops.WAVE_COUNT_BITS:
        return [compute(code, ops.BIT_COUNT, [votes])]
    if info is ops.WAVE_BALLOT:
        return _words(wave, votes)
    return [code.compare("ne" if info is ops.WAVE_ANY else "eq", votes, 0)]


def _taking_part(wave: WaveCode) -> Operand:
    """Helpers stand in where no other lane is active, so that they too leave a waterfall loop."""
    if not wave.has_helpers or wave.program.module.helpers_in_waves:
        return wave.mask
    real = wave.real_lanes()
    return wave.code.select(wave.any(real), real, wave.mask)


def _words(wave: WaveCode, bits: Operand) -> list[Operand]:
    code = wave.code
    shifts = range(0, wave.size, 32)
    words = [code.resize(code.binary("lshr", bits, shift), "i32") for shift in shifts]
    return words + [literal("i32", 0)] * (4 - len(words))


def _read_lane(wave: WaveCode, source: Operand, lane: Operand, mask: Operand) -> Operand:
    code = wave.code
    if not source.lanes:
        return source
    source = code.select(wave.flags(mask), source, 0)
    lane = code.binary("and", lane, wave.size - 1)
    if not lane.lanes:
        return code.extract(source, lane)
    offsets = code.binary("mul", lane, size_of(source.element))
    return gather(wave, source.element, code.row(source), offsets)


def _match(wave: WaveCode, source: Operand, mask: Operand) -> list[Operand]:
    code, source = wave.code, wave.code.bits_of(source)
    peers = [code.variable(literal("i32", 0, wave.size)) for _ in range(0, wave.size, 32)]
    with wave.each_lane(mask, [source]) as (lane, (value,)):
        is_peer = wave.as_mask(code.compare("eq", source, value))
        wide = f"i{max(wave.size, 32)}"
        bit = code.binary("shl", literal(wide, 1), code.resize(lane, wide))
        for slot, word in zip(peers, _words(wave, bit), strict=False):
            code.set(slot, code.binary("or", code.get(slot), code.binary("and", is_peer, word)))
    return [code.get(slot) for slot in peers] + [literal("i32", 0)] * (4 - len(peers))


def _shifted_up(wave: WaveCode, vector: Operand, distance: int, filler: Operand) -> Operand:
    picks = [lane - distance if lane >= distance else wave.size for lane in range(wave.size)]
    return wave.code.shuffle(vector, filler, picks)


def _inclusive(wave: WaveCode, combiner: OpInfo, totals: Operand, neutral: Operand) -> Operand:
    for power in range(wave.size.bit_length() - 1):
        totals = compute(
            wave.code, combiner, [totals, _shifted_up(wave, totals, 1 << power, neutral)]
        )
    return totals


def _combine(wave: WaveCode, op: Op, combiner: OpInfo, source: Operand, mask: Operand) -> Operand:
    code, family = wave.code, op.info.family
    neutral = literal(element_of(op.type), bits_of(op.type, identity(combiner, op.type)), wave.size)
    if op.type.is_float or family is ops.WAVE_CLUSTER or family is ops.WAVE_MULTI_PREFIX:
        return _combine_in_order(wave, op, combiner, source, neutral, mask)
    source = code.select(wave.flags(mask), source, neutral)
    if family is ops.WAVE_REDUCE:
        return code.call(source.element, 0, f"@llvm.vector.reduce.{combiner.name}", source)
    totals = _inclusive(wave, combiner, source, neutral)
    if family is ops.WAVE_INCLUSIVE:
        return totals
    if combiner is ops.ADD:
        return code.binary("sub", totals, source)
    return _shifted_up(wave, totals, 1, neutral)


def _combine_in_order(
    wave: WaveCode, op: Op, combiner: OpInfo, source: Operand, neutral: Operand, mask: Operand
) -> Operand:
    """Lane by lane, so that floats round as they do in the interpreter."""
    code, others = wave.code, [wave.operand(arg) for arg in op.args[1:]]
    lanes = 0 if op.info.family is ops.WAVE_REDUCE else wave.size
    totals = code.variable(neutral if lanes else code.extract(neutral, 0))
    has_begun = code.variable(literal("i1", 0, lanes))
    with wave.each_lane(mask, [source]) as (lane, (value,)):
        takes, total, begun = _takers(wave, op, lane, others), code.get(totals), code.get(has_begun)
        combined = code.select(begun, compute(code, combiner, [total, value]), value)
        code.set(totals, code.select(takes, combined, total))
        code.set(has_begun, code.binary("or", begun, takes))
    return code.get(totals)


def _takers(wave: WaveCode, op: Op, lane: Operand, operands: list[Operand]) -> Operand:
    """The lanes whose result includes the value of `lane`."""
    code, family = wave.code, op.info.family
    if family is ops.WAVE_REDUCE:
        return literal("i1", 1)
    if family is ops.WAVE_CLUSTER:
        size = code.intrinsic("umax", operands[0], 1)
        clusters = code.binary("udiv", wave.lane_indices, size)
        return code.compare("eq", clusters, code.binary("udiv", lane, size))
    above = code.compare("sge" if family is ops.WAVE_INCLUSIVE else "sgt", wave.lane_indices, lane)
    if family is not ops.WAVE_MULTI_PREFIX:
        return above
    word = operands[0]
    for position in range(1, wave.size // 32):
        word = code.select(code.compare("uge", lane, 32 * position), operands[position], word)
    is_named = code.cast("trunc", compute(code, ops.LSHR, [word, lane]), "i1")
    return code.binary("and", above, is_named)


def _in_quads(wave: WaveCode, op: Op) -> Operand:
    code, info, lanes = wave.code, op.info, range(wave.size)
    source = wave.vector(op.args[0])
    if info is ops.QUAD_READ_LANE:
        corner = code.binary("and", wave.lane_indices, -QUAD)
        within = code.binary("and", wave.operand(op.args[1]), QUAD - 1)
        return _read_lane(wave, source, code.binary("or", corner, within), wave.mask)
    source = code.select(wave.flags(wave.mask), source, int(info is ops.QUAD_ALL))
    if info in ops.QUAD_SWAP_MASKS:
        return code.shuffle(source, source, [lane ^ ops.QUAD_SWAP_MASKS[info] for lane in lanes])
    if info.flags & ops.DERIVATIVE:
        axis = 1 if info is ops.DDX_COARSE or info is ops.DDX_FINE else 2
        dropped = axis if info is ops.DDX_FINE or info is ops.DDY_FINE else QUAD - 1
        low = code.shuffle(source, source, [lane & ~dropped for lane in lanes])
        high = code.shuffle(source, source, [lane & ~dropped | axis for lane in lanes])
        return code.binary("fsub", high, low)
    for distance in (1, 2):
        across = code.shuffle(source, source, [lane ^ distance for lane in lanes])
        source = code.binary("and" if info is ops.QUAD_ALL else "or", source, across)
    return source
