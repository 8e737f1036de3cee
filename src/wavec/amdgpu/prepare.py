"""Rewrites a module until every operation left has a machine instruction or a short sequence."""

from __future__ import annotations

import math
from typing import Final

from wavec.amdgpu import atomics
from wavec.amdgpu.isa.targets import Target
from wavec.analysis.uniformity import Uniformity
from wavec.ir import ops
from wavec.ir.access import accessed_type, byte_address
from wavec.ir.builder import Builder
from wavec.ir.editing import walk
from wavec.ir.layout import ArrayType
from wavec.ir.module import Module
from wavec.ir.nodes import (
    FALSE,
    PRECISE,
    Const,
    Construct,
    Jump,
    Op,
    Region,
    Value,
    const_bits,
    constant,
    word,
)
from wavec.ir.ops import OpInfo
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, F16, F32, F64, I32, I64, REF
from wavec.passes import expand_integers as integers
from wavec.passes import expand_math, expand_waves
from wavec.passes import expand_ops as common
from wavec.passes.expand_ops import Condition, Expansion, always, expand_ops

_Rule = tuple[list[OpInfo], Condition, Expansion]


def prepare(module: Module, target: Target, flushes_denormals: bool) -> None:
    for op in walk(module.entry.body):
        if isinstance(op, Construct) and op.info is ops.SWITCH:
            _switch_to_tests(op)
    found = walk(module.entry.body)
    chosen = _for_divergent_operands(module, target, found)
    while True:  # an expansion may build what needs another
        for op in found:
            if flushes_denormals and op.info is ops.FDIV and op.type is F32 and op.flags & PRECISE:
                chosen[op] = _in_double_precision  # as an exact division's steps need denormals
            for applies, expansion in _RULES.get(op.info.family, ()):
                if applies(op):
                    chosen.setdefault(op, expansion)
                    break
        if not chosen:
            return
        rule = (chosen.__contains__, lambda b, op: chosen[op](b, op))
        expand_ops(module, {op.info.family: rule for op in chosen})
        chosen.clear()
        found = walk(module.entry.body)


def _for_divergent_operands(module: Module, target: Target, found: list[Op]) -> dict[Op, Expansion]:
    """The expansions of ops whose instruction takes one operand for the whole wave."""
    permutes_halves = target.wave_size == 64 and not target.is_gfx9  # as `ds_bpermute` does there
    candidates: list[tuple[Op, Value, Expansion]] = []
    for op in found:
        ref = op.args[0] if op.args else None
        if isinstance(ref, Op) and ref.info is ops.HANDLE and not isinstance(ref.args[1], Const):
            candidates.append((op, ref, _waterfall))
        elif op.info is ops.WAVE_READ_LANE and permutes_halves:
            candidates.append((op, op.args[1], expand_waves.lane_by_lane))
    divergent = Uniformity(module.entry, module.group_size).divergent if candidates else set()
    return {op: expansion for op, operand, expansion in candidates if operand in divergent}


def _switch_to_tests(switch: Construct) -> None:
    """A block in which one `if` after another takes its arm's lanes away."""
    body, selector = Region(), switch.args[0]
    b = Builder(body.ops)
    b.location = switch.location
    for cases, arm in zip(switch.cases, switch.regions, strict=False):
        taken: Value = FALSE
        for bits in cases:
            matches = b.compare(ops.EQ, selector, const_bits(selector.type, bits))
            taken = b.binary(ops.OR, taken, matches)
        test = Construct(ops.IF, [taken], switch.location)
        test.regions = [arm, Region()]
        test.regions[1].ops.append(Jump(ops.EXIT, test, [], switch.location))
        b.append(test)
    body.ops += switch.regions[-1].ops
    switch.info, switch.args, switch.cases, switch.regions = ops.BLOCK, [], [], [body]


def _waterfall(b: SsaBuilder, op: Op) -> list[Value]:
    """A buffer's address must be in scalar registers, so lanes that differ take turns."""
    handle = op.args[0]
    assert isinstance(handle, Op)
    variable, index = handle.args
    loop = b.open_loop([])
    results: list[Value] = [loop.construct.add_result(value.type) for value in op.values()]
    first = b.unary(ops.WAVE_READ_FIRST, index)
    turn = b.open_if(b.compare(ops.EQ, index, first))
    ref = b.emit(ops.HANDLE, REF, [variable, first])
    access = b.emit(op.info, op.type, [ref, *op.args[1:]], op.imm)
    for result in op.results:
        access.add_result(result.type)
    b.exit(loop, access.values())
    b.close(turn)
    b.close(loop)
    return results


def _in_double_precision(b: SsaBuilder, op: Op) -> list[Value]:
    args = [b.convert(ops.FCONVERT, F64, arg) for arg in op.args]
    return [b.convert(ops.FCONVERT, op.type, b.op(op.info, F64, args))]


def _counts_elements(op: Op) -> bool:
    return not op.flags & _IN_BYTES and isinstance(accessed_type(op), ArrayType)


def _length_from_bytes(b: SsaBuilder, op: Op) -> list[Value]:
    array = accessed_type(op)
    assert isinstance(array, ArrayType)
    if array.length:
        return [word(array.length)]
    size = b.emit(ops.ARRAY_LENGTH, I32, op.args[:1])
    size.flags = _IN_BYTES
    offset = byte_address(op).offset
    room = b.binary_bits(ops.SUB, b.binary_bits(ops.UMAX, size, offset), offset)
    return [b.binary_bits(ops.UDIV, room, array.stride)]


def _by_powers_of_two(b: SsaBuilder, op: Op) -> list[Value]:
    x = op.args[0]
    if op.info is ops.LOG:
        return [b.binary(ops.FMUL, b.unary(ops.LOG2, x), constant(F32, math.log(2)))]
    if op.info is ops.EXP:
        return [b.unary(ops.EXP2, b.binary(ops.FMUL, x, constant(F32, math.log2(math.e))))]
    return [b.unary(ops.EXP2, b.binary(ops.FMUL, op.args[1], b.unary(ops.LOG2, x)))]


def _float_remainder(b: SsaBuilder, op: Op) -> list[Value]:
    x, y = op.args
    b.flags = PRECISE
    quotient = b.unary(ops.FTRUNC, b.binary(ops.FDIV, x, y))
    rest = b.op(ops.FMA, op.type, [b.unary(ops.FNEG, quotient), y, x])
    return [b.select(b.compare(ops.FEQ, quotient, constant(op.type, 0.0)), x, rest)]


def _is_narrow(op: Op) -> bool:
    return op.args[0].type.bits < 32 and not op.args[0].type.is_float


def _is_narrow_integer(op: Op) -> bool:
    return _is_narrow(op) and op.args[0].type is not BOOL


def _is_wide_or_narrow(op: Op) -> bool:
    return op.args[0].type is not I32


def _has_no_conversion(op: Op) -> bool:
    return not {op.type, op.args[0].type} <= {I32, F32, F64}


def _has_no_dpp_form(op: Op) -> bool:
    combiner = op.info.combiner
    if op.info.family is ops.WAVE_PREFIX and op.type.bits < 32 and combiner in (ops.SMIN, ops.SMAX):
        return True  # a word's identity would not survive truncation
    return op.type.bits == 64 or combiner is ops.MUL


def _of(*types: object) -> Condition:
    return lambda op: op.args[0].type in types


_IN_BYTES: Final = 1 << 8  # in the flags of an `array_length`: it is the buffer's size
_ATOMICS: Final = [ops.ATOMIC, ops.ATOMIC_EXCHANGE, ops.ATOMIC_COMPARE_EXCHANGE]
_SCANS: Final = [ops.WAVE_REDUCE, ops.WAVE_PREFIX, ops.WAVE_INCLUSIVE]
_EXTREMA: Final = [ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX]
_DIVISIONS: Final = [ops.UDIV, ops.UREM, ops.SDIV, ops.SREM]
_TESTS: Final = [ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE]
_LANE_READS: Final = [
    ops.WAVE_READ_FIRST, ops.WAVE_READ_LANE, ops.QUAD_READ_LANE, ops.QUAD_SWAP_X, ops.QUAD_SWAP_Y,
    ops.QUAD_SWAP_DIAGONAL,
]  # fmt: skip
_TRANSCENDENTALS: Final = [ops.SIN, ops.COS, ops.EXP, ops.LOG, ops.POW]
_FROM_OTHERS: Final = [
    ops.TAN, ops.ASIN, ops.ACOS, ops.ATAN, ops.ATAN2, ops.SINH, ops.COSH, ops.TANH,
]  # fmt: skip
_DERIVATIVES: Final = [ops.DDX_COARSE, ops.DDY_COARSE, ops.DDX_FINE, ops.DDY_FINE]
_BIT_SEARCHES: Final = [ops.BIT_REVERSE, ops.FIND_LSB, ops.FIND_UMSB, ops.FIND_SMSB]

# The first rule that applies to an op is used.
_TABLE: Final[list[_Rule]] = [
    ([ops.ZEXT, ops.SEXT, ops.U2F], common.of_bool, common.bool_conversion),
    ([*_EXTREMA, *_DIVISIONS, *_TESTS], _is_narrow_integer, integers.in_32_bits),
    ([ops.LSHR, ops.ASHR, ops.BIT_COUNT], _is_narrow, integers.in_32_bits),
    (_EXTREMA, _of(I64), integers.extremum),
    ([ops.SDIV, ops.SREM], always, integers.signed_division),
    ([ops.UDIV, ops.UREM], always, integers.unsigned_division),
    ([ops.UMULHI, ops.SMULHI], _is_wide_or_narrow, expand_math.high_product),
    (_BIT_SEARCHES, _is_wide_or_narrow, common.bits_by_words),
    ([ops.U2F, ops.S2F], _has_no_conversion, integers.to_float_by_words),
    ([ops.F2U, ops.F2S], _has_no_conversion, integers.from_float_by_words),
    ([ops.PACK_HALF, ops.UNPACK_HALF], always, expand_math.by_bitcast),
    ([ops.DOT], always, expand_math.dot_product),
    (_FROM_OTHERS, always, expand_math.trigonometry),
    (_TRANSCENDENTALS, _of(F16, F64), common.in_single_precision),
    ([ops.EXP2, ops.LOG2], _of(F64), common.in_single_precision),
    ([ops.FDIV, ops.FREM], _of(F16), common.in_single_precision),
    ([ops.EXP, ops.LOG, ops.POW], always, _by_powers_of_two),
    ([ops.RSQRT], _of(F64), expand_math.reciprocal_root),
    ([ops.FREM], always, _float_remainder),
    ([ops.ARRAY_LENGTH], _counts_elements, _length_from_bytes),
    (_ATOMICS, atomics.lacks_instruction, atomics.expand_atomic),
    ([ops.WAVE_ALL_EQUAL], always, expand_waves.by_ballot),
    ([ops.WAVE_MATCH], always, common.wave_match),
    ([ops.QUAD_ANY, ops.QUAD_ALL], always, common.quad_vote),
    ([ops.QUAD_READ_LANE], common.with_variable_lane, common.quad_read_by_constants),
    (_DERIVATIVES, always, expand_waves.derivative),
    (_LANE_READS, common.of_bool, integers.in_32_bits),
    (_SCANS, _has_no_dpp_form, expand_waves.lane_by_lane),
    (_SCANS, _is_narrow, integers.in_32_bits),
    ([ops.WAVE_CLUSTER, ops.WAVE_MULTI_PREFIX], always, expand_waves.lane_by_lane),
]
_RULES: Final[dict[OpInfo, list[tuple[Condition, Expansion]]]] = {
    info: [(applies, expansion) for infos, applies, expansion in _TABLE if info in infos]
    for infos, _, _ in _TABLE
    for info in infos
}
