"""A shader's `printf`: C's conversions, and Vulkan's `%v3f` for vectors."""

from __future__ import annotations

import math
import re
from typing import Final

from wavec.ir.types import Number, Type

_CONVERSION: Final = re.compile(
    r"%([-+ #0]*\d{0,3}(?:\.\d{0,3})?)(?:v([234]))?(?:hh?|ll?)?([diuoxXeEfFgGaAc%])(?:(?<=u)l)?"
)


def format_print(format: str, types: list[Type], numbers: list[Number]) -> str:
    """A conversion that has no argument left stays as it is written."""
    pending = list(zip(types, numbers, strict=True))[::-1]

    def convert(match: re.Match[str]) -> str:
        modifiers, count, letter = match[1], int(match[2] or 1), match[3]
        if letter == "%":
            return "%"
        if len(pending) < count:
            return match[0]
        return ", ".join(_format(modifiers, letter, *pending.pop()) for _ in range(count))

    return _CONVERSION.sub(convert, format)


def _format(modifiers: str, letter: str, type: Type, number: Number) -> str:
    if letter in "aA":
        text = float(number).hex()
        return text.upper() if letter == "A" else text
    if letter in "eEfFgG":
        return f"%{modifiers}{letter}" % number
    if isinstance(number, float):
        return f"%{modifiers}d" % number if math.isfinite(number) else str(number)
    if letter == "c":
        return chr(number & 0x7F)
    is_signed = letter in "di" and type.bits > 1
    return f"%{modifiers}{letter}" % (type.signed(number) if is_signed else number)
