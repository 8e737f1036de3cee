"""Instructions as machine words."""

from __future__ import annotations

import struct
from collections.abc import Callable

from wavec.amdgpu.isa.constants import LITERAL, constant_width, literal_word, source_code
from wavec.amdgpu.isa.model import EXEC, NULL, V0, VCC, Constant, Instruction, Register, Symbol
from wavec.amdgpu.isa.targets import Target

_SDWA, _DPP, _DPP8 = 0xF9, 0xFA, 0xE9
_NO_ADDRESS = 0x7F


def encode(instruction: Instruction, target: Target, symbol_value: int = 0) -> bytes:
    """The bytes of a valid instruction. `symbol_value` stands for its `Symbol`, if it has one."""
    fields = _Fields(instruction, target, symbol_value)
    words = _FORMATS[instruction.form or instruction.opcode.format](fields)
    if fields.literal is not None:
        words.append(fields.literal)
    return struct.pack(f"<{len(words)}I", *words)


class _Fields:
    """The operands as field values, with zero for those that the instruction lacks."""

    def __init__(self, instruction: Instruction, target: Target, symbol_value: int) -> None:
        self.instruction = instruction
        self.opcode = instruction.opcode
        self.code = self.opcode.code
        self.target = target
        self.gfx9 = target.is_gfx9
        self.get = instruction.modifier
        self.literal: int | None = None
        self.immediate = 0
        codes = []
        for kind, operand in zip(instruction.kinds, instruction.operands, strict=True):
            if isinstance(operand, Register):
                codes.append(operand.number)
            elif operand is None:
                codes.append(0)
            else:
                codes += self._constant(kind, operand, symbol_value)
        count = len(instruction.result_kinds)
        self.result, self.carry = [code & 255 for code in (*codes[:count], 0, 0)][:2]
        self.sources = [*codes[count:], 0, 0, 0]

    def _constant(self, kind: str, operand: Constant | Symbol, symbol_value: int) -> list[int]:
        bits = operand.bits if isinstance(operand, Constant) else symbol_value & 0xFFFFFFFF
        if kind == "indexing":
            return [bits]
        if self.opcode.format == "SMEM" or (
            self.opcode.format in ("SOPK", "SOPP") and kind != "k32"
        ):
            self.immediate = bits
            return []
        code = source_code(bits, kind, constant_width(self.instruction, kind, self.target))
        if code != LITERAL and isinstance(operand, Constant):
            return [code]
        self.literal = literal_word(bits, kind)
        return [] if kind[0] == "k" else [LITERAL]

    def place(self, **shifts: int) -> int:
        """The named modifiers, each at its position."""
        return sum(self.get(name) << shift for name, shift in shifts.items())

    def spread(self, name: str, first: int, second: int) -> int:
        """The bits of a modifier for the first two sources, each at its position."""
        return (self.get(name) & 1) << first | (self.get(name) >> 1 & 1) << second


def _sop1(f: _Fields) -> list[int]:
    return [0x17D << 23 | f.result << 16 | f.code << 8 | f.sources[0]]


def _sop2(f: _Fields) -> list[int]:
    return [2 << 30 | f.code << 23 | f.result << 16 | f.sources[1] << 8 | f.sources[0]]


def _sopc(f: _Fields) -> list[int]:
    return [0x17E << 23 | f.code << 16 | f.sources[1] << 8 | f.sources[0]]


def _sopk(f: _Fields) -> list[int]:
    return [0xB << 28 | f.code << 23 | (f.result | f.sources[0]) << 16 | f.immediate]


def _sopp(f: _Fields) -> list[int]:
    return [0x17F << 23 | f.code << 16 | f.immediate & 0xFFFF]


def _smem(f: _Fields) -> list[int]:
    low = (0x30 if f.gfx9 else 0x3D) << 26 | f.code << 18 | f.place(glc=16, dlc=14)
    low |= f.result << 6 | f.sources[0] >> 1
    if not f.opcode.sources:
        return [low, 0]
    offset = (f.immediate | f.get("offset")) & 0x1FFFFF
    has_register = isinstance(f.instruction.sources[1], Register)
    if not f.gfx9:
        return [low, (f.sources[1] if has_register else NULL) << 25 | offset]
    if has_register and "offset" not in f.instruction.modifiers:
        return [low, f.sources[1]]
    return [low | 1 << 17 | has_register << 14, f.sources[1] << 25 | offset]


def _short_word(f: _Fields, first: int) -> int:
    second = (f.sources[1] & 255) << 9
    if f.opcode.short_format == "VOPC":
        return 0x3E << 25 | f.code << 17 | second | first
    if f.opcode.short_format == "VOP2":
        return f.code - 0x100 << 25 | f.result << 17 | second | first
    return 0x3F << 25 | f.result << 17 | f.code - (0x140 if f.gfx9 else 0x180) << 9 | first


def _e32(f: _Fields) -> list[int]:
    return [_short_word(f, f.sources[0])]


def _three_sources(f: _Fields) -> int:
    return f.sources[0] | f.sources[1] << 9 | f.sources[2] << 18


def _e64(f: _Fields) -> list[int]:
    low = (0x34 if f.gfx9 else 0x35) << 26 | f.code << 16 | f.place(clamp=15, op_sel=11, abs=8)
    low |= f.carry << 8 | (f.result if f.opcode.results else EXEC)
    return [low, _three_sources(f) | f.place(omod=27, neg=29)]


def _vop3p(f: _Fields) -> list[int]:
    low = (0x1A7 << 23 if f.gfx9 else 0x33 << 26) | f.code << 16 | f.result
    low |= f.place(clamp=15, op_sel=11, neg_hi=8, abs=8)
    high_halves = f.get("op_sel_hi") | (4 if len(f.opcode.sources) == 2 else 0)
    high = _three_sources(f) | (high_halves & 3) << 27 | f.place(neg_lo=29, neg=29)
    return [low | high_halves >> 2 << 14, high]


def _dpp(f: _Fields) -> list[int]:
    first = f.sources[0] & 255
    if "dpp8" in f.instruction.modifiers:
        return [_short_word(f, _DPP8 + f.get("fi")), first | f.place(dpp8=8)]
    high = first | f.place(dpp_ctrl=8, fi=18, bound_ctrl=19, bank_mask=24, row_mask=28)
    return [_short_word(f, _DPP), high | f.spread("neg", 20, 22) | f.spread("abs", 21, 23)]


def _sdwa(f: _Fields) -> list[int]:
    high = f.sources[0] & 255 | (f.sources[0] < V0) << 23 | f.place(src0_sel=16)
    high |= f.spread("sext", 19, 27) | f.spread("neg", 20, 28) | f.spread("abs", 21, 29)
    if f.opcode.short_format != "VOP1":
        high |= (f.sources[1] < V0) << 31 | f.place(src1_sel=24)
    if f.opcode.short_format != "VOPC":
        high |= f.place(dst_sel=8, dst_unused=11, clamp=13, omod=14)
    elif f.opcode.results and f.result != VCC:
        high |= 1 << 15 | f.result << 8
    return [_short_word(f, _SDWA), high]


def _ds(f: _Fields) -> list[int]:
    low = 0x36 << 26 | f.code << (17 if f.gfx9 else 18) | f.place(offset=0, offset0=0, offset1=8)
    address, first, second = (code & 255 for code in f.sources[:3])
    return [low, address | first << 8 | second << 16 | f.result << 24]


def _flat(f: _Fields) -> list[int]:
    segment = ("flat", "scratch", "global").index(f.opcode.name.partition("_")[0])
    low = 0x37 << 26 | f.code << 18 | segment << 14 | f.place(slc=17, glc=16, dlc=12)
    low |= f.get("offset") & (0x1FFF if f.gfx9 else 0xFFF)
    sources = f.instruction.sources
    if segment and sources[-1] is not None:
        base = f.sources[len(sources) - 1]
    elif f.gfx9:
        base = _NO_ADDRESS if segment else 0
    else:
        base = _NO_ADDRESS if sources[0] is None else NULL
    data = 0 if "_load_" in f.opcode.name else f.sources[1] & 255
    return [low, f.sources[0] & 255 | data << 8 | base << 16 | f.result << 24]


def _mubuf(f: _Fields) -> list[int]:
    low = 0x38 << 26 | f.code << 18 | f.place(dlc=15, glc=14, idxen=13, offen=12, offset=0)
    data, address, resource, offset = (
        [f.result, *f.sources] if f.opcode.results else [*f.sources, 0]
    )[:4]
    high = address & 255 | (data & 255) << 8 | resource >> 2 << 16 | offset << 24
    return [low | f.place(slc=17), high] if f.gfx9 else [low, high | f.place(slc=22)]


_FORMATS: dict[str, Callable[[_Fields], list[int]]] = {
    "SOP1": _sop1,
    "SOP2": _sop2,
    "SOPC": _sopc,
    "SOPK": _sopk,
    "SOPP": _sopp,
    "SMEM": _smem,
    "e32": _e32,
    "e64": _e64,
    "dpp": _dpp,
    "sdwa": _sdwa,
    "VOP3P": _vop3p,
    "DS": _ds,
    "FLAT": _flat,
    "MUBUF": _mubuf,
}
