"""Which constants fit in a source field, and which need a literal word."""

from __future__ import annotations

from functools import cache, lru_cache

from wavec.amdgpu.isa.model import Instruction
from wavec.amdgpu.isa.targets import Target, bit_width
from wavec.ir.numerics import float_to_bits
from wavec.ir.types import FLOATS

LITERAL = 255
FIELD_KINDS = ("label", "imm", "counters", "depctr", "hwreg", "indexing")

_INLINE_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0)
_INVERSE_TWO_PI = {16: 0x3118, 32: 0x3E22F983, 64: 0x3FC45F306DC9C882}


def float_bits(value: float, width: int) -> int:
    return float_to_bits(FLOATS[width], value)


def signed(bits: int, width: int) -> int:
    sign = 1 << width - 1
    return (bits & 2 * sign - 1 ^ sign) - sign


def constant_width(instruction: Instruction, kind: str, target: Target) -> int:
    """The width of a `Constant` in an operand of this kind. Packed operands take both halves."""
    if kind in FIELD_KINDS:
        return 16
    if instruction.opcode.format == "VOP3P":
        return 32
    return target.wave_size if kind == "mask" else min(bit_width(kind) or 32, 64)


def float_width(kind: str, width: int) -> int:
    """The format in which an operand reads a constant such as 1.0."""
    return 16 if kind in ("f16", "k16") else max(width, 32)


@cache
def _inline_floats(width: int) -> dict[int, int]:
    codes = {float_bits(value, width): 240 + index for index, value in enumerate(_INLINE_FLOATS)}
    return {**codes, _INVERSE_TWO_PI[width]: 248}


@lru_cache(maxsize=4096)
def source_code(bits: int, kind: str, width: int) -> int:
    """The source field for a constant: `LITERAL` if it is not an inline one."""
    value = signed(bits, width)
    if kind[0] == "k":
        return LITERAL
    if -16 <= value <= 64:
        return 128 + value if value >= 0 else 192 - value
    return _inline_floats(float_width(kind, width)).get(bits, LITERAL)


def literal_word(bits: int, kind: str) -> int | None:
    """The word that holds a constant, or None if 32 bits cannot."""
    if kind == "f64":
        return None if bits & 0xFFFFFFFF else bits >> 32
    return bits & 0xFFFFFFFF if -(1 << 31) <= signed(bits, 64) < 1 << 32 else None
