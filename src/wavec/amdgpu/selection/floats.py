"""Floating-point arithmetic and conversions. All of it runs on the vector unit."""

from __future__ import annotations

import math
from typing import Final

from wavec.amdgpu.isa.model import VCC
from wavec.amdgpu.machine import Instr, Ref, Word, bundle
from wavec.amdgpu.selection.builder import result
from wavec.amdgpu.selection.context import Context
from wavec.amdgpu.selection.integers import Selector
from wavec.ir import ops
from wavec.ir.nodes import PRECISE, Const, Op, Value, constant
from wavec.ir.ops import OpInfo
from wavec.ir.types import F16, F32, F64, Type

_STEMS: Final = {
    ops.FMUL: "mul", ops.FMIN: "min", ops.FMAX: "max", ops.FMA: "fma", ops.FLOOR: "floor",
    ops.CEIL: "ceil", ops.FTRUNC: "trunc", ops.ROUND: "rndne", ops.FRACT: "fract",
    ops.RSQRT: "rsq", ops.EXP2: "exp", ops.LOG2: "log",
    ops.FEQ: "cmp_eq", ops.FNE: "cmp_neq", ops.FLT: "cmp_lt", ops.FLE: "cmp_le",
}  # fmt: skip
_CONVERSIONS: Final = {ops.U2F: "f_u", ops.S2F: "f_i", ops.F2U: "u_f", ops.F2S: "i_f"}
# The classes of `v_cmp_class`.
_NANS: Final = 0x3
_INFINITIES: Final = 0x204
_ZEROS: Final = 0x60


def _emit(c: Context, name: str, sources: list[Value], negated: int = 0, **more: int) -> Ref:
    """Negations and absolute values of the sources become modifiers."""
    words, absolute = [], 0
    for index, value in enumerate(sources):
        if isinstance(value, Op) and value.info is ops.FNEG:
            value, negated = value.args[0], negated ^ 1 << index
        if isinstance(value, Op) and value.info is ops.FABS:
            value, absolute = value.args[0], absolute | 1 << index
        if isinstance(value, Const) and negated >> index & 1 and not absolute >> index & 1:
            value, negated = (
                Const(value.type, value.bits ^ value.type.sign_bit),
                negated ^ 1 << index,
            )
        words.append(c.operand(value))
    modifiers = {key: bits for key, bits in (("neg", negated), ("abs", absolute)) if bits}
    return c.valu(name, *words, **modifiers, **more)


def _plain(c: Context, op: Op) -> list[Word]:
    sources = op.args
    if op.info.flags & ops.COMMUTES and c.is_scalar(sources[1]):
        sources = sources[::-1]
    return _emit(c, f"v_{_STEMS[op.info]}_{sources[0].type.name}", sources).words()


def _sum(c: Context, op: Op) -> list[Word]:
    x, y = op.args
    type, subtracts = op.type.name, op.info is ops.FSUB
    if not op.flags & PRECISE:
        for inner, other, sign in ((x, y, 4), (y, x, 1)):
            if product := c.fusable(inner, ops.FMUL):
                return _emit(c, f"v_fma_{type}", [*product.args, other], sign * subtracts).words()
    if op.type is F64:
        return _emit(c, "v_add_f64", [x, y], 2 * subtracts).words()
    if c.is_scalar(y):
        return [_emit(c, f"v_{'subrev' if subtracts else 'add'}_{type}", [y, x])]
    return [_emit(c, f"v_{'sub' if subtracts else 'add'}_{type}", [x, y])]


def _multiply_add(c: Context, op: Op) -> list[Word]:
    type = op.type.name
    if not op.flags & PRECISE:
        return _emit(c, f"v_fma_{type}", op.args).words()
    product = _emit(c, f"v_mul_{type}", op.args[:2])
    return c.valu(f"v_add_{type}", c.operand(op.args[2]), product).words()


def _sign(c: Context, op: Op) -> list[Word]:
    *low, high = c.words(op.args[0])
    bit = 1 << (op.type.bits - 1) % 32
    if op.info is ops.FNEG:
        return [*low, c.word_op(ops.XOR, high, bit)]
    return [*low, c.word_op(ops.AND, high, bit - 1)]


def _saturate(c: Context, op: Op) -> list[Word]:
    return _emit(c, f"v_max_{op.type.name}", op.args * 2, clamp=1).words()


def _divide(c: Context, op: Op) -> list[Word]:
    x, y = op.args
    if op.flags & PRECISE or op.type is F64:
        return _exact_quotient(c, op.type, c.vector(c.words(x)), c.vector(c.words(y))).words()
    reciprocal = _emit(c, "v_rcp_f32", [y])
    if isinstance(x, Const) and x.number() == 1.0:
        return [reciprocal]
    return [c.valu("v_mul_f32", c.word(x), reciprocal)]


def _exact_quotient(c: Context, type: Type, x: Ref, y: Ref) -> Ref:
    """Newton's method on scaled operands. The hardware undoes the scale and fixes special cases."""
    fma, one = f"v_fma_{type.name}", constant(type, 1.0).bits
    divisor = c.valu(f"v_div_scale_{type.name}", y, y, x)
    scaling = c.valu_instr(f"v_div_scale_{type.name}", x, y, x)
    dividend = c.result_of(scaling)
    inverse = c.valu(f"v_rcp_{type.name}", divisor)
    for _ in range(type.bits // 32):
        inverse = c.valu(fma, c.valu(fma, divisor, inverse, one, neg=1), inverse, inverse)
    quotient = c.valu(f"v_mul_{type.name}", dividend, inverse)
    if type is F32:
        quotient = c.valu(fma, c.valu(fma, divisor, quotient, dividend, neg=1), inverse, quotient)
    error = c.valu(fma, divisor, quotient, dividend, neg=1)
    was_scaled = c.new_mask()
    was_scaled.temp.fixed = VCC
    last = c.valu_instr(f"v_div_fmas_{type.name}", error, inverse, quotient)
    last.uses.append(was_scaled)
    c.add(bundle([Instr(c.for_masks("s_mov"), [was_scaled], [result(scaling, 1)]), last]))
    return c.valu(f"v_div_fixup_{type.name}", result(last), y, x)


def _square_root(c: Context, op: Op) -> list[Word]:
    root = _emit(c, f"v_sqrt_{op.type.name}", op.args)
    if op.type is not F64:
        return [root]
    # The instruction gives only half of a double's digits, and each step doubles them.
    x, better = c.operand(op.args[0]), root
    half_inverse = c.valu("v_mul_f64", c.valu("v_rcp_f64", root), constant(F64, 0.5).bits)
    for _ in range(2):
        error = c.valu("v_fma_f64", better, better, x, neg=1)
        better = c.valu("v_fma_f64", error, half_inverse, better)
    is_exact = c.valu("v_cmp_class_f64", root, _ZEROS | _INFINITIES)
    return [c.valu("v_cndmask_b32", better.part(i), root.part(i), is_exact) for i in range(2)]


def _sine(c: Context, op: Op) -> list[Word]:
    turns = _emit(c, "v_mul_f32", [constant(F32, 0.5 / math.pi), op.args[0]])
    if c.target.is_gfx9:  # which takes at most 256 turns
        turns = c.valu("v_fract_f32", turns)
    return [c.valu(f"v_{op.info.name}_f32", turns)]


def _classify(c: Context, op: Op) -> list[Word]:
    x = op.args[0]
    classes = _NANS if op.info is ops.IS_NAN else _INFINITIES
    return c.valu(f"v_cmp_class_{x.type.name}", c.operand(x), classes).words()


def _convert(c: Context, op: Op) -> list[Word]:
    x = op.args[0]
    if op.info is not ops.FCONVERT:
        to, source = _CONVERSIONS[op.info].split("_")
        return _emit(c, f"v_cvt_{to}{op.type.bits}_{source}{x.type.bits}", [x]).words()
    if F32 in (op.type, x.type):
        return _emit(c, f"v_cvt_{op.type.name}_{x.type.name}", [x]).words()
    single: Word = _emit(c, f"v_cvt_f32_{x.type.name}", [x])
    if op.type is F16:
        single = _rounded_to_odd(c, c.operand(x), single)
    return c.valu(f"v_cvt_{op.type.name}_f32", single).words()


def _rounded_to_odd(c: Context, double: Word, nearest: Word) -> Word:
    """A single from which a second rounding gives what one rounding of the double would."""
    back = c.valu("v_cvt_f64_f32", nearest)
    overshoots = c.valu("v_cmp_gt_f64", back, double, abs=3)
    truncated = c.word_op(ops.SUB, nearest, c.valu("v_cndmask_b32", 0, 1, overshoots))
    is_inexact = c.valu("v_cndmask_b32", 0, 1, c.valu("v_cmp_lg_f64", back, double))
    return c.word_op(ops.OR, truncated, is_inexact)


SELECTORS: Final[dict[OpInfo, Selector]] = {
    **dict.fromkeys(_STEMS, _plain),
    **dict.fromkeys([ops.FADD, ops.FSUB], _sum),
    **dict.fromkeys([ops.FNEG, ops.FABS], _sign),
    **dict.fromkeys([ops.SIN, ops.COS], _sine),
    **dict.fromkeys([ops.IS_NAN, ops.IS_INF], _classify),
    **dict.fromkeys([ops.FCONVERT, *_CONVERSIONS], _convert),
    ops.FMAD: _multiply_add,
    ops.SATURATE: _saturate,
    ops.FDIV: _divide,
    ops.SQRT: _square_root,
}
