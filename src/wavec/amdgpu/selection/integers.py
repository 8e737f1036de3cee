"""Integer arithmetic, comparisons, booleans and `select`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.amdgpu.machine import ONES, Instr, Word, bundle, is_vector
from wavec.amdgpu.selection.builder import SHIFTS, WORD_OPS, result
from wavec.amdgpu.selection.context import Context
from wavec.ir import ops
from wavec.ir.nodes import TRUE, Const, Op, Value
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, I32, I64

Selector = Callable[[Context, Op], list[Word]]

_COMPARISONS: Final = {
    ops.EQ: "eq_u", ops.NE: "ne_u", ops.ULT: "lt_u", ops.ULE: "le_u", ops.SLT: "lt_i",
    ops.SLE: "le_i",
}  # fmt: skip
_MASK_OPS: Final = {
    ops.AND: "s_and", ops.OR: "s_or", ops.XOR: "s_xor", ops.NE: "s_xor", ops.EQ: "s_xnor",
}  # fmt: skip
_BIT_OPS: Final = {
    ops.BIT_REVERSE: ("s_brev_b32", "v_bfrev_b32"),
    ops.FIND_LSB: ("s_ff1_i32_b32", "v_ffbl_b32"),
    ops.FIND_UMSB: ("s_flbit_i32_b32", "v_ffbh_u32"),
    ops.FIND_SMSB: ("s_flbit_i32", "v_ffbh_i32"),
}
# An operation, one that feeds it, and the instruction that does both.
_FUSIONS: Final = {
    ops.ADD: ((ops.SHL, "v_lshl_add_u32"), (ops.ADD, "v_add3_u32"), (ops.XOR, "v_xad_u32")),
    ops.OR: ((ops.SHL, "v_lshl_or_b32"), (ops.AND, "v_and_or_b32"), (ops.OR, "v_or3_b32")),
}


def without_not(condition: Value) -> tuple[Value, bool]:
    """The boolean under any inversions, and whether their number is odd."""
    is_inverted = False
    while isinstance(condition, Op) and condition.info is ops.XOR and condition.args[1] is TRUE:
        condition, is_inverted = condition.args[0], not is_inverted
    return condition, is_inverted


def scalar_test(c: Context, condition: Value) -> Instr:
    """An instruction, not yet appended, that sets `scc` to a uniform boolean."""
    if isinstance(condition, Op) and (compare := _scalar_compare(c, condition)):
        return compare
    return c.salu_instr(c.for_masks("s_and"), c.operand(condition), c.exec)


def _scalar_compare(c: Context, op: Op) -> Instr | None:
    if op.info not in _COMPARISONS or op.args[0].type is BOOL or not c.is_scalar(*op.args):
        return None
    name = f"s_cmp_{_COMPARISONS[op.info].replace('ne', 'lg')}{op.args[0].type.bits}"
    return c.salu_instr(name, *map(c.operand, op.args)) if name in c.opcodes else None


def mask_of_scc(c: Context, test: Instr, wanted: bool = True) -> list[Word]:
    everyone = (1 << c.target.wave_size) - 1
    choice = c.salu_instr(c.for_masks("s_cselect"), everyone * wanted, everyone * (not wanted))
    c.add(bundle([test, choice]))
    return result(choice).words()


def _compare(c: Context, op: Op) -> list[Word]:
    x, y = op.args
    if x.type is BOOL:
        return _on_masks(c, op)
    if test := _scalar_compare(c, op):
        return mask_of_scc(c, test)
    name, first, second = _COMPARISONS[op.info], c.operand(x), c.operand(y)
    if not is_vector(second):
        name, first, second = name.replace("l", "g"), second, first
    return c.valu(f"v_cmp_{name}{x.type.bits}", first, second).words()


def _on_masks(c: Context, op: Op) -> list[Word]:
    stem = _MASK_OPS[op.info]
    x, y = op.args
    if op.info is ops.AND or op.info is ops.OR:
        for kept, other in ((x, y), (y, x)):
            plain, is_inverted = without_not(other)
            if is_inverted:
                return c.salu(c.for_masks(stem + "n2"), c.operand(kept), c.operand(plain)).words()
    return c.salu(c.for_masks(stem), c.operand(x), c.operand(y)).words()


def _select(c: Context, op: Op) -> list[Word]:
    condition, is_inverted = without_not(op.args[0])
    yes, no = op.args[:0:-1] if is_inverted else op.args[1:]
    pairs = list(zip(c.words(yes), c.words(no), strict=True))
    if not c.uniformity.is_divergent(condition) and c.is_scalar(yes, no):
        choices = [c.salu_instr("s_cselect_b32", a, b) for a, b in pairs]
        c.add(bundle([scalar_test(c, condition), *choices]))
        return [result(choice) for choice in choices]
    mask = c.operand(condition)
    if op.type is BOOL:
        taken = c.salu(c.for_masks("s_and"), c.operand(yes), mask)
        others = c.salu(c.for_masks("s_andn2"), c.operand(no), mask)
        return c.salu(c.for_masks("s_or"), taken, others).words()
    return [a if a == b else c.valu("v_cndmask_b32", b, a, mask) for a, b in pairs]


def _binary(c: Context, op: Op) -> list[Word]:
    if op.type is BOOL:
        return _on_masks(c, op)
    x, y = op.args
    if op.type is I64:
        return _wide_binary(c, op.info, c.words(x), c.words(y))
    fused = _fused(c, op) if op.type is I32 else None
    return [c.word_op(op.info, c.word(x), c.word(y)) if fused is None else fused]


def _fused(c: Context, op: Op) -> Word | None:
    x, y = op.args
    if op.info is ops.MUL:
        return c.multiply_add(c.word(x), c.word(y), 0, c.are_24_bits(x, y))
    if op.info is ops.AND and isinstance(y, Const) and (y.bits + 1).bit_count() == 1:
        shift = c.fusable(x, ops.LSHR)
        if shift is not None and y.bits != ONES:
            return c.valu("v_bfe_u32", *map(c.word, shift.args), y.bits.bit_length())
    for inner, other in ((x, y), (y, x)):
        if op.info is ops.ADD and (product := c.fusable(inner, ops.MUL)):
            a, b = product.args
            if c.are_24_bits(a, b) or (isinstance(b, Const) and b.bits.bit_count() == 1):
                return c.multiply_add(c.word(a), c.word(b), c.word(other), c.are_24_bits(a, b))
        for info, name in _FUSIONS.get(op.info, ()):
            if found := c.fusable(inner, info):
                return c.valu(name, *map(c.word, found.args), c.word(other))
    return None


def _wide_binary(c: Context, info: OpInfo, x: list[Word], y: list[Word]) -> list[Word]:
    if info is ops.ADD or info is ops.SUB:
        return wide_sum(c, info.name, x, y)
    if info in SHIFTS:
        return _wide_shift(c, info, x, y[0])
    if info is not ops.MUL:
        return [c.word_op(info, a, b) for a, b in zip(x, y, strict=True)]
    if is_vector(x[0]) or is_vector(y[0]):
        low, high = c.valu("v_mad_u64_u32", x[0], y[0], 0).words()
    else:
        low, high = c.word_op(ops.MUL, x[0], y[0]), c.word_op(ops.UMULHI, x[0], y[0])
    return [low, c.multiply_add(x[0], y[1], c.multiply_add(x[1], y[0], high))]


def wide_sum(c: Context, stem: str, x: list[Word], y: list[Word]) -> list[Word]:
    """`stem` is "add" or "sub"."""
    carrying = stem + ("c" if stem == "add" else "b")
    if any(map(is_vector, x + y)):
        low = c.valu_instr(f"v_{stem}_co_u32", x[0], y[0])
        c.add(low)
        return [result(low), c.valu(f"v_{carrying}_co_u32", x[1], y[1], result(low, 1))]
    parts = [c.salu_instr(f"s_{name}_u32", x[i], y[i]) for i, name in enumerate((stem, carrying))]
    c.add(bundle(parts))
    return [result(part) for part in parts]


def _wide_shift(c: Context, info: OpInfo, x: list[Word], count: Word) -> list[Word]:
    if isinstance(count, int) and count >= 32:
        if info is ops.SHL:
            return [0, c.word_op(info, x[0], count & 31)]
        fill = c.word_op(info, x[1], 31) if info is ops.ASHR else 0
        return [c.word_op(info, x[1], count & 31), fill]
    on_scalars, on_vectors = (name.replace("32", "64") for name in WORD_OPS[info])
    if any(map(is_vector, [*x, count])):
        return c.valu(on_vectors, count, c.joined(x)).words()
    return c.salu(on_scalars, c.joined(x), count).words()


def _bit_count(c: Context, op: Op) -> list[Word]:
    total: Word = 0
    for word in c.words(op.args[0]):
        if isinstance(word, int):
            total = c.word_op(ops.ADD, total, word.bit_count())
        elif is_vector(word):
            total = c.valu("v_bcnt_u32_b32", word, total)
        else:
            total = c.word_op(ops.ADD, total, c.salu("s_bcnt1_i32_b32", word))
    return [total]


def _bit_op(c: Context, op: Op) -> list[Word]:
    word = c.word(op.args[0])
    on_scalars, on_vectors = _BIT_OPS[op.info]
    found: Word = c.valu(on_vectors, word) if is_vector(word) else c.salu(on_scalars, word)
    if op.info is ops.FIND_UMSB or op.info is ops.FIND_SMSB:  # the hardware counts from the top
        found = c.word_op(ops.SMAX, c.word_op(ops.XOR, found, 31), ONES)
    return [found]


def _extend(c: Context, op: Op) -> list[Word]:
    type, word = op.args[0].type, c.word(op.args[0])
    if op.info is ops.ZEXT:
        return [c.word_op(ops.AND, word, type.mask), 0][: c.size_of(op.type)]
    if type.bits < 32 and is_vector(word):
        word = c.valu("v_bfe_i32", word, 0, type.bits)
    elif type.bits < 32:
        word = c.salu(f"s_sext_i32_i{type.bits}", word)
    return [word, c.word_op(ops.ASHR, word, 31)] if op.type is I64 else [word]


def _reinterpret(c: Context, op: Op) -> list[Word]:
    words = [word for arg in op.args for word in c.words(arg)]
    return words[1:] if op.info is ops.DOUBLE_HIGH else words[: c.size_of(op.type)]


SELECTORS: Final[dict[OpInfo, Selector]] = {
    **dict.fromkeys(WORD_OPS, _binary),
    **dict.fromkeys(_COMPARISONS, _compare),
    **dict.fromkeys(_BIT_OPS, _bit_op),
    **dict.fromkeys([ops.ZEXT, ops.SEXT], _extend),
    **dict.fromkeys([ops.TRUNC, ops.BITCAST, ops.MAKE_DOUBLE], _reinterpret),
    **dict.fromkeys([ops.DOUBLE_LOW, ops.DOUBLE_HIGH], _reinterpret),
    ops.BIT_COUNT: _bit_count,
    ops.SELECT: _select,
}
