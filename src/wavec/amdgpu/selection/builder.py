"""Appending machine instructions, with their operands in the registers that they can read."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.isa.constants import LITERAL, literal_word, source_code
from wavec.amdgpu.isa.targets import bit_width
from wavec.amdgpu.machine import (
    COPY,
    ONES,
    SCALAR,
    VECTOR,
    Block,
    Instr,
    MachineFunction,
    Operand,
    Ref,
    Scope,
    Word,
    is_vector,
)
from wavec.ir import ops
from wavec.ir.ops import OpInfo
from wavec.ir.types import I32

# The scalar and the vector instruction of each operation on words.
WORD_OPS: Final = {
    ops.ADD: ("s_add_i32", "v_add_u32"),
    ops.SUB: ("s_sub_i32", "v_sub_u32"),
    ops.MUL: ("s_mul_i32", "v_mul_lo_u32"),
    ops.UMULHI: ("s_mul_hi_u32", "v_mul_hi_u32"),
    ops.SMULHI: ("s_mul_hi_i32", "v_mul_hi_i32"),
    ops.AND: ("s_and_b32", "v_and_b32"),
    ops.OR: ("s_or_b32", "v_or_b32"),
    ops.XOR: ("s_xor_b32", "v_xor_b32"),
    ops.SHL: ("s_lshl_b32", "v_lshlrev_b32"),
    ops.LSHR: ("s_lshr_b32", "v_lshrrev_b32"),
    ops.ASHR: ("s_ashr_i32", "v_ashrrev_i32"),
    ops.UMIN: ("s_min_u32", "v_min_u32"),
    ops.UMAX: ("s_max_u32", "v_max_u32"),
    ops.SMIN: ("s_min_i32", "v_min_i32"),
    ops.SMAX: ("s_max_i32", "v_max_i32"),
}
SHIFTS: Final = (ops.SHL, ops.LSHR, ops.ASHR)
_GFX10_NAMES: Final = {
    "v_add_u32": "v_add_nc_u32",
    "v_sub_u32": "v_sub_nc_u32",
    "v_subrev_u32": "v_subrev_nc_u32",
    "v_addc_co_u32": "v_add_co_ci_u32",
    "v_subb_co_u32": "v_sub_co_ci_u32",
}
_RIGHT_IDENTITIES: Final = {
    **dict.fromkeys([ops.ADD, ops.SUB, ops.OR, ops.XOR, *SHIFTS], 0),
    ops.MUL: 1,
    ops.AND: ONES,
}


def is_inline(bits: int, kind: str = "u32") -> bool:
    return source_code(bits, kind, bit_width(kind) or 32) != LITERAL


class Builder:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.target = function.target
        self.opcodes = function.target.opcodes
        self.exec = function.exec
        self.scope = Scope(None)
        self.block = Block(self.scope)
        self.start(self.block)

    def start(self, block: Block) -> None:
        block.number, block.scope = len(self.function.blocks), self.scope
        self.function.blocks.append(block)
        self.block = block

    def branch(self, instr: Instr, lanes: Block | None) -> None:
        """End the block with a conditional branch. Some lanes may go on at `lanes`."""
        following = Block(self.scope)
        self.block.instrs.append(instr)
        self.block.lanes_to = [following] if lanes is None else [lanes, following]
        self.start(following)

    def leave(self, target: Block, lanes: Block | None) -> None:
        """End the block. The wave goes to `target`, and its active lanes will go on at `lanes`."""
        self.block.instrs.append(jump("s_branch", target))
        self.block.lanes_to = [] if lanes is None else [lanes]

    def add(self, instr: Instr) -> None:
        self.block.instrs.append(instr)

    def new(self, bank: str, size: int = 1) -> Ref:
        return self.function.new(bank, size, self.scope)

    def merged(self, bank: str, size: int = 1) -> Ref:
        ref = self.new(bank, size)
        ref.temp.is_merged = True
        return ref

    def new_mask(self) -> Ref:
        ref = self.new(SCALAR, self.function.mask_size)
        ref.temp.is_mask = True
        return ref

    def name(self, gfx9_name: str) -> str:
        return gfx9_name if self.target.is_gfx9 else _GFX10_NAMES.get(gfx9_name, gfx9_name)

    def for_masks(self, stem: str) -> str:
        return f"{stem}_b{self.target.wave_size}"

    def copy(self, bank: str, words: list[Word]) -> Ref:
        result = self.new(bank, len(words))
        self.add(Instr(COPY, [result], list(words)))
        return result

    def joined(self, words: list[Word]) -> Word:
        """One operand for all the words."""
        first = words[0]
        if len(words) == 1:
            return first
        if len(words) == 2 and isinstance(first, int) and isinstance(words[1], int):
            return first | words[1] << 32
        if isinstance(first, Ref):
            whole = first.part(0, len(words))
            is_aligned = is_vector(first) or first.offset % min(len(words), 4) == 0
            if is_aligned and words == whole.words():
                return whole
        return self.copy(VECTOR if any(map(is_vector, words)) else SCALAR, words)

    def vector(self, words: list[Word]) -> Ref:
        joined = self.joined(words) if any(map(is_vector, words)) else None
        return joined if isinstance(joined, Ref) else self.copy(VECTOR, words)

    def scalar(self, word: Word) -> Word:
        """The word of a uniform value, or of the first active lane, outside the vector bank."""
        if not is_vector(word):
            return word
        result = self.new(SCALAR)
        self.add(Instr("v_readfirstlane_b32", [result], [word, self.exec]))
        return result

    def salu_instr(self, name: str, *sources: Operand) -> Instr:
        opcode = self.opcodes[name]
        uses = list(sources)
        literal = None
        for index, kind in enumerate(opcode.sources):
            bits = uses[index]
            if isinstance(bits, int) and not is_inline(bits, kind):
                if literal not in (None, bits) or (bits >> 31 and kind == "s64"):
                    uses[index] = self.copy(SCALAR, split(bits, self.target.words(kind)))
                else:
                    literal = bits
        results = [self.new(SCALAR, self.target.words(kind)) for kind in opcode.results]
        return Instr(name, list(results), uses)

    def salu(self, name: str, *sources: Operand) -> Ref:
        return self.result_of(self.salu_instr(name, *sources))

    def valu_instr(self, name: str, *sources: Word, **modifiers: int) -> Instr:
        """Sources that exceed the limits on scalars and literals are copied to registers."""
        opcode = self.opcodes[self.name(name)]
        kinds, is_gfx9 = opcode.sources, self.target.is_gfx9
        is_short = opcode.short_format in ("VOP1", "VOP2") and not modifiers
        is_short = is_short and "mask" not in kinds and "mask" not in opcode.results
        is_short = is_short and (len(sources) == 1 or is_vector(sources[1]))
        room = 1 if is_gfx9 or name.endswith(("rev_b64", "rev_i64")) else 2
        takes_literal = is_short or not is_gfx9
        uses: list[Operand] = list(sources)
        taken: list[Word] = []
        for index in range(len(sources) - 1, -1, -1):  # a mask is last, and has no other place
            source, kind = sources[index], kinds[index]
            if is_vector(source) or (source in taken and isinstance(source, Ref)):
                continue
            size = self.target.words(kind)
            if isinstance(source, int):
                if kind != "mask":
                    source = uses[index] = source & (1 << bit_width(kind)) - 1
                    if is_inline(source, kind):
                        continue
                fits = kind != "mask" and (size == 1 or _fits_a_literal(source, kind))
                if takes_literal and fits and len(taken) < room:
                    takes_literal = False
                    taken.append(source)
                    continue
                source = self.copy(SCALAR if len(taken) < room else VECTOR, split(source, size))
            elif len(taken) == room:
                source = self.copy(VECTOR, source.words())
            uses[index] = source
            if not is_vector(source):
                taken.append(source)
        results: list[Operand] = [
            self.new_mask() if kind == "mask" else self.new(VECTOR, self.target.words(kind))
            for kind in opcode.results
        ]
        return Instr(opcode.name, results, uses, modifiers)

    def valu(self, name: str, *sources: Word, **modifiers: int) -> Ref:
        return self.result_of(self.valu_instr(name, *sources, **modifiers))

    def result_of(self, instr: Instr) -> Ref:
        """Append the instruction, and give its first result."""
        self.add(instr)
        return result(instr)

    def word_op(self, info: OpInfo, x: Word, y: Word) -> Word:
        """A 32-bit operation, on the scalar unit if its operands allow."""
        if isinstance(x, int) and isinstance(y, int) and info.evaluate is not None:
            return int(info.evaluate(I32, x, y) or 0)
        if info.flags & ops.COMMUTES and isinstance(x, int):
            x, y = y, x
        if isinstance(y, int):
            if y == _RIGHT_IDENTITIES.get(info):
                return x
            if y == 0 and info in (ops.MUL, ops.AND, ops.UMULHI):
                return 0
            if info is ops.MUL and y.bit_count() == 1:
                return self.word_op(ops.SHL, x, y.bit_length() - 1)
        on_scalars, name = WORD_OPS[info]
        if not is_vector(x) and not is_vector(y):
            return self.salu(on_scalars, x, y)
        if info in SHIFTS or not is_vector(y):
            return self.valu("v_subrev_u32" if info is ops.SUB else name, y, x)
        return self.valu(name, x, y)

    def multiply_add(self, x: Word, y: Word, addend: Word, are_24_bits: bool = False) -> Word:
        if isinstance(x, int):
            x, y = y, x
        if (is_vector(x) or is_vector(y)) and y != 1:
            if isinstance(y, int) and y.bit_count() == 1:
                if addend != 0:
                    return self.valu("v_lshl_add_u32", x, y.bit_length() - 1, addend)
            elif are_24_bits and addend != 0:
                return self.valu("v_mad_u32_u24", x, y, addend)
            elif are_24_bits:
                return self.valu("v_mul_u32_u24", *((x, y) if is_vector(y) else (y, x)))
        return self.word_op(ops.ADD, self.word_op(ops.MUL, x, y), addend)


def result(instr: Instr, index: int = 0) -> Ref:
    ref = instr.defs[index]
    assert isinstance(ref, Ref)
    return ref


def jump(name: str, target: Block) -> Instr:
    instr = Instr(name, [], [], is_pinned=True)
    instr.target = target
    return instr


def split(bits: int, size: int) -> list[Word]:
    return [bits >> 32 * index & ONES for index in range(size)]


def _fits_a_literal(bits: int, kind: str) -> bool:
    """Whether it means the same whether the hardware extends the sign or not."""
    return literal_word(bits, kind) is not None if kind == "f64" else bits < 1 << 31
