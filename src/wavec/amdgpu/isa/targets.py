"""The processors, and the instructions that each has."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

from wavec.amdgpu.isa.table import TABLE

PROCESSORS = ("gfx900", "gfx1010", "gfx1030")

_SHORT_ONLY = (
    "v_readfirstlane", "v_swap", "v_nop", "v_madak", "v_madmk", "v_fmaak", "v_fmamk", "v_dot2c",
    "v_dot4c",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Opcode:
    """An instruction of one processor. `table.py` explains the operand kinds."""

    name: str
    format: str
    code: int
    results: tuple[str, ...]
    sources: tuple[str, ...]
    short_format: str  # VOP1, VOP2 or VOPC, for a VALU instruction with a 32-bit form

    @cached_property
    def is_valu(self) -> bool:
        return self.format in ("VALU", "VOP3P")

    @cached_property
    def is_salu(self) -> bool:
        return self.format.startswith("SOP")

    @cached_property
    def is_short_only(self) -> bool:
        return self.name.startswith(_SHORT_ONLY)


@dataclass(frozen=True)
class Target:
    """A processor and the wave size that code for it assumes."""

    processor: str
    wave_size: int

    @cached_property
    def is_gfx9(self) -> bool:
        return self.processor == "gfx900"

    @property
    def may_replay(self) -> bool:
        """Whether XNACK can be on, so that memory instructions run again after a page fault."""
        return self.processor != "gfx1030"

    @property
    def sgpr_count(self) -> int:
        return 102 if self.is_gfx9 else 106

    @cached_property
    def opcodes(self) -> dict[str, Opcode]:
        return _opcodes(self.processor)

    def words(self, kind: str) -> int:
        """How many registers an operand of this kind takes; 0 if that varies or it takes none."""
        if kind == "mask":
            return self.wave_size // 32
        return (bit_width(kind) + 31) // 32


@cache
def bit_width(kind: str) -> int:
    """The width that an operand kind names, or 0."""
    return int(kind[1:]) if kind[1:].isdigit() else 0


def _short_format(code: int, is_gfx9: bool) -> str:
    if code < 0x140:
        return "VOPC" if code < 0x100 else "VOP2"
    first = 0x140 if is_gfx9 else 0x180
    return "VOP1" if first <= code < first + 0x80 else ""


@cache
def _opcodes(processor: str) -> dict[str, Opcode]:
    column = PROCESSORS.index(processor)
    opcodes = {}
    for line in TABLE.replace("\n    ", " ").splitlines():
        head, entries = line.split(":")
        left, right = head.split("<")
        encoding, *results = left.split()
        sources = tuple(right.split())
        for entry in entries.split():
            name, codes = entry.split("=")
            digits = codes.split("/")[: column + 1][-1]
            if digits != "-":
                code = int(digits, 16)
                short = _short_format(code, column == 0) if encoding == "VALU" else ""
                opcodes[name] = Opcode(name, encoding, code, tuple(results), sources, short)
    return opcodes
