"""Floating-point arithmetic and conversions. All of it runs on the vector unit."""

from __future__ import annotations

import math
from typing import Final

from wavec.amdgpu.isa.model import VCC
from wavec.amdgpu.machine import ONES, Instr, Ref, Word, bundle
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
    ops.RSQRT: "rsq", ops.SQRT: "sqrt", ops.EXP2: "exp", ops.LOG2: "log",
    ops.FEQ: "cmp_eq", ops.FNE: "cmp_neq", ops.FLT: "cmp_lt", ops.FLE: "cmp_le",
}  # fmt: skip
_CONVERSIONS: Final = {ops.U2F: "f_u", ops.S2F: "f_i", ops.F2U: "u_f", ops.F2S: "i_f"}
# The classes of `v_cmp_class`.
_NANS: Final = 0x3
_INFINITIES: Final = 0x204
_OWN_ROOTS: Final = 0x260  # the zeros and positive infinity
# A square root's operand below the first number is scaled by two to the power of the second, so
# that the error of an estimate is no denormal.
_ROOT_SCALING: Final = {F32: (2.0**-64, 96), F64: (2.0**-767, 256)}
_DENORMAL_SCALING: Final = 32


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


def _if_below(c: Context, type: Type, x: Word, limit: float, amount: int) -> Word:
    """`amount` in the lanes where `x` is below the limit, and 0 in the others."""
    is_below = c.valu(f"v_cmp_gt_{type.name}", constant(type, limit).bits, x)
    return c.valu("v_cndmask_b32", 0, amount, is_below)


def _square_root(c: Context, op: Op) -> list[Word]:
    type = op.type
    if type is F16 or (type is F32 and not op.flags & PRECISE):
        return _plain(c, op)
    x, ldexp = c.operand(op.args[0]), f"v_ldexp_{type.name}"
    scaling = _if_below(c, type, x, *_ROOT_SCALING[type])
    scaled = c.valu(ldexp, x, scaling)
    estimate = c.valu(f"v_sqrt_{type.name}", scaled)
    root = (_nearest_root if type is F32 else _refined_root)(c, scaled, estimate)
    is_exact = c.valu(f"v_cmp_class_{type.name}", scaled, _OWN_ROOTS)
    pairs = zip(root.words(), scaled.words(), strict=True)
    chosen: list[Word] = [c.valu("v_cndmask_b32", *pair, is_exact) for pair in pairs]
    unscaling = c.word_op(ops.SUB, 0, c.word_op(ops.LSHR, scaling, 1))
    return c.valu(ldexp, c.joined(chosen), unscaling).words()


def _nearest_root(c: Context, x: Ref, estimate: Ref) -> Ref:
    """The estimate or a neighbour. Their product is all but the square of the point between."""
    root = estimate
    for step, is_nearer in ((ONES, "v_cmp_ge_f32"), (1, "v_cmp_lt_f32")):
        neighbour = c.word_op(ops.ADD, estimate, step)
        error = c.valu("v_fma_f32", neighbour, estimate, x, neg=1)
        root = c.valu("v_cndmask_b32", root, neighbour, c.valu(is_nearer, 0, error))
    return root


def _refined_root(c: Context, x: Ref, estimate: Ref) -> Ref:
    """The instructions give under half of a double's digits, and each step adds as many."""
    half_inverse = c.valu("v_mul_f64", c.valu("v_rcp_f64", estimate), constant(F64, 0.5).bits)
    root = estimate
    for _ in range(2):
        root = c.valu("v_fma_f64", c.valu("v_fma_f64", root, root, x, neg=1), half_inverse, root)
    return root


def _of_base_two(c: Context, op: Op) -> list[Word]:
    """The 32-bit instructions neither take nor give denormals, so a precise op scales them."""
    if op.type is not F32 or not op.flags & PRECISE:
        return _plain(c, op)
    x = c.word(op.args[0])
    limit = 2.0**-126 if op.info is ops.LOG2 else -126.0
    scaling = _if_below(c, F32, x, limit, _DENORMAL_SCALING)
    offset = c.valu("v_cvt_f32_u32", scaling)
    if op.info is ops.LOG2:
        return [c.valu("v_sub_f32", c.valu("v_log_f32", c.valu("v_ldexp_f32", x, scaling)), offset)]
    power = c.valu("v_exp_f32", c.valu("v_add_f32", x, offset))
    return [c.valu("v_ldexp_f32", power, c.word_op(ops.SUB, 0, scaling))]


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
    **dict.fromkeys([ops.EXP2, ops.LOG2], _of_base_two),
    ops.FMAD: _multiply_add,
    ops.SATURATE: _saturate,
    ops.FDIV: _divide,
    ops.SQRT: _square_root,
}
