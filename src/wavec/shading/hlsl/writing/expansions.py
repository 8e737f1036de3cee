"""The operations that HLSL lacks, or has only for other types, in terms of those that it has."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import ops
from wavec.ir.access import image_of
from wavec.ir.images import image_operands
from wavec.ir.nodes import FALSE, Const, Op, Value, constant, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, F32, F64, I32, I64, INTEGERS
from wavec.passes import expand_math, expand_waves
from wavec.passes import expand_ops as expand
from wavec.shading.hlsl.writing.vocabulary import BITWISE
from wavec.shading.printing import expansions

_EXPONENT_BIAS: Final = 1023
_HIGH_FRACTION_BITS: Final = 20  # of a double, in its high word
_FRACTION_BITS: Final = 52


def compound_expansions(is_model_6: bool) -> expand.ExpansionTable:
    """Those that build ops which `final_expansions` must see."""
    table: expand.ExpansionTable = {
        ops.FREM: (expand.of_double, expansions.truncated_remainder),
        ops.FRACT: (expand.of_double, expand_math.fraction),
        ops.WAVE_CLUSTER: (expand.always, expand_waves.lane_by_lane),
        ops.FIND_SMSB: (expand.always, _highest_unlike_sign),
    }
    if is_model_6:  # which has all the types, and is compiled by dxc
        for info in [ops.U2F, ops.S2F, ops.F2U, ops.F2S]:
            table[info] = (_narrows, _converted_then_narrowed)
    return table


def final_expansions(has_partitions: bool) -> expand.ExpansionTable:
    """`has_partitions` is whether `WaveMatch` and `WaveMultiPrefix*` may be used."""
    table = expansions.common_expansions()
    table[ops.BITCAST] = (_of_64_bits, _bitcast_by_words)
    table[ops.FMA] = (_is_not_double, _unfused)
    table[ops.DOT] = (expand.of_double, expand_math.dot_product)
    table[ops.IS_INF] = (expand.of_double, _is_infinite)
    for info in [ops.FTRUNC, ops.FLOOR, ops.CEIL, ops.ROUND]:
        table[info] = (expand.of_double, _whole_double)
    for info in [ops.SQRT, ops.RSQRT]:
        table[info] = (expand.of_double, expand.in_single_precision)
    table[ops.WAVE_REDUCE] = (_is_on_few_bits, expansions.as_word)
    table[ops.WAVE_PREFIX] = (expansions.lacks_scan, expansions.scan)
    table[ops.WAVE_INCLUSIVE] = (expand.always, expansions.scan)
    for info in [ops.SHL, ops.LSHR, ops.ASHR]:
        table[info] = (_masks_its_count, _without_count_mask)
    for info in [ops.IMAGE_LOAD, ops.SAMPLE, ops.SAMPLE_LOD]:
        table[info] = (_lacks_channels, _with_default_channels)
    if has_partitions:
        del table[ops.WAVE_MATCH]
        table[ops.WAVE_MULTI_PREFIX] = (_lacks_multi_prefix, expand.wave_multi_prefix)
    return table


def _highest_unlike_sign(b: SsaBuilder, op: Op) -> list[Value]:
    """In dxc's SPIR-V, `firstbithigh` takes every integer for unsigned."""
    x = op.args[0]
    unlike = b.binary(ops.XOR, x, b.binary_bits(ops.ASHR, x, x.type.bits - 1))
    return [b.op(ops.FIND_UMSB, I32, [unlike])]


def _narrows(op: Op) -> bool:
    return op.type.bits < op.args[0].type.bits


def _converted_then_narrowed(b: SsaBuilder, op: Op) -> list[Value]:
    """In dxc's SPIR-V, a cast narrows first, so `(half)70000u` would convert 4464."""
    x = op.args[0]
    if not op.type.is_float:
        return [b.resize(b.convert(op.info, INTEGERS[x.type.bits], x), op.type)]
    single = _float_of_64_bits(b, op) if x.type is I64 else b.convert(op.info, F32, x)
    return [b.convert(ops.FCONVERT, op.type, single)]


def _float_of_64_bits(b: SsaBuilder, op: Op) -> Value:
    """Convert the highest 32 bits that matter, with a sticky bit for the rest, and scale them."""
    x, zero = op.args[0], constant(I64, 0)
    is_negative = b.compare(ops.SLT, x, zero) if op.info is ops.S2F else FALSE
    x = b.select(is_negative, b.binary(ops.SUB, zero, x), x)
    highest = b.unary(ops.FIND_UMSB, b.resize(b.binary_bits(ops.LSHR, x, 32), I32))
    excess = b.binary_bits(ops.ADD, highest, 1)
    top = b.binary(ops.LSHR, x, b.resize(excess, I64))
    sticky = b.compare(ops.NE, b.binary(ops.SHL, top, b.resize(excess, I64)), x)
    rounded = b.convert(ops.U2F, F32, b.binary(ops.OR, b.resize(top, I32), b.resize(sticky, I32)))
    scale = b.binary_bits(ops.ADD, b.binary_bits(ops.SHL, excess, 23), constant(F32, 1).bits)
    size = b.binary(ops.FMUL, rounded, b.convert(ops.BITCAST, F32, scale))
    return b.select(is_negative, b.unary(ops.FNEG, size), size)


def _of_64_bits(op: Op) -> bool:
    return op.type.bits == 64


def _bitcast_by_words(b: SsaBuilder, op: Op) -> list[Value]:
    """Between a double and a 64-bit integer."""
    value = op.args[0]
    if op.type is F64:
        high = b.resize(b.binary_bits(ops.LSHR, value, 32), I32)
        return [b.op(ops.MAKE_DOUBLE, F64, [b.resize(value, I32), high])]
    low, high = [b.resize(b.op(x, I32, [value]), I64) for x in (ops.DOUBLE_LOW, ops.DOUBLE_HIGH)]
    return [b.binary(ops.OR, low, b.binary_bits(ops.SHL, high, 32))]


def _is_not_double(op: Op) -> bool:
    return op.type is not F64


def _unfused(b: SsaBuilder, op: Op) -> list[Value]:
    """HLSL has `fma` for doubles only. Vulkan and GLSL do not promise one rounding either."""
    return [b.op(ops.FMAD, op.type, list(op.args))]


def _is_infinite(b: SsaBuilder, op: Op) -> list[Value]:
    return [b.compare(ops.FEQ, b.unary(ops.FABS, op.args[0]), constant(F64, math.inf))]


def _whole_double(b: SsaBuilder, op: Op) -> list[Value]:
    """HLSL's `trunc`, `floor`, `ceil` and `round` would first make a float of it."""
    x = op.args[0]
    whole = _truncated(b, x)
    if op.info is ops.FTRUNC:
        return [whole]
    if op.info is ops.ROUND:
        half = constant(F64, 0.5)
        halved = b.binary(ops.FMUL, whole, half)
        is_odd = b.invert(b.compare(ops.FEQ, _truncated(b, halved), halved))
        rest = b.unary(ops.FABS, b.binary(ops.FSUB, x, whole))
        moves = b.select(is_odd, b.compare(ops.FLE, half, rest), b.compare(ops.FLT, half, rest))
    else:
        low, high = (x, whole) if op.info is ops.FLOOR else (whole, x)
        moves = b.compare(ops.FLT, low, high)
    away = b.select(b.compare(ops.FLT, x, whole), constant(F64, -1), constant(F64, 1))
    return [b.select(moves, b.binary(ops.FADD, whole, away), whole)]


def _truncated(b: SsaBuilder, x: Value) -> Value:
    """Clear the bits that are worth less than one."""
    low, high = [b.op(half, I32, [x]) for half in (ops.DOUBLE_LOW, ops.DOUBLE_HIGH)]
    biased = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, high, _HIGH_FRACTION_BITS), 0x7FF)
    exponent = b.binary_bits(ops.SUB, biased, _EXPONENT_BIAS)
    in_high = b.binary(ops.SUB, word(_HIGH_FRACTION_BITS), exponent)
    in_low = b.binary(ops.SUB, word(_FRACTION_BITS), exponent)
    is_fraction = b.compare(ops.SLT, exponent, word(0))
    high = _without_lowest_bits(b, high, b.select(is_fraction, word(31), in_high))
    low = b.select(
        b.compare(ops.SLT, in_low, word(32)), _without_lowest_bits(b, low, in_low), word(0)
    )
    return b.op(ops.MAKE_DOUBLE, F64, [low, high])


def _without_lowest_bits(b: SsaBuilder, bits: Value, count: Value) -> Value:
    return b.binary(ops.AND, bits, b.binary(ops.SHL, word(-1), b.binary(ops.SMAX, count, word(0))))


def _masks_its_count(op: Op) -> bool:
    count = op.args[1]
    if not isinstance(count, Op) or count.info is not ops.AND:
        return False
    mask = count.args[1]
    return isinstance(mask, Const) and mask.bits == op.type.bits - 1


def _without_count_mask(b: SsaBuilder, op: Op) -> list[Value]:
    """HLSL masks the count of a shift itself."""
    count = op.args[1]
    assert isinstance(count, Op)
    return [b.emit(op.info, op.type, [op.args[0], count.args[0]])]


def _is_on_few_bits(op: Op) -> bool:
    return op.info.combiner in BITWISE and op.type.bits < 32


def _lacks_multi_prefix(op: Op) -> bool:
    is_bitwise = op.info.combiner in BITWISE
    return op.type is BOOL or (expansions.lacks_scan(op) and not is_bitwise)


def _lacks_channels(op: Op) -> bool:
    return image_of(op.args[0]).components < 4 and not image_operands(op).compare


def _with_default_channels(b: SsaBuilder, op: Op) -> list[Value]:
    count, type = image_of(op.args[0]).components, op.results[0].type
    kept = [result.type for result in op.results[:count] + op.results[4:]]
    values = b.image(op.info, image_operands(op), kept)
    for index, value in enumerate(values[:count]):
        value.name = op.results[index].name
    values[count:count] = [constant(type, int(channel == 3)) for channel in range(count, 4)]
    return values
