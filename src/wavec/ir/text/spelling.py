"""The words and literals that the printer and the parser share."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import layout, module, nodes, ops
from wavec.ir.nodes import Const
from wavec.ir.numerics import float_to_bits
from wavec.ir.types import BOOL, F32, FLOATS, I32, INTEGERS, REF
from wavec.support.source import Location

VERSION: Final = 1

VALUE_TYPES: Final = {type.name: type for type in [*INTEGERS.values(), *FLOATS.values(), REF]}
SCALAR_PREFIXES: Final = {
    layout.BOOLEAN: "b",
    layout.SIGNED: "s",
    layout.UNSIGNED: "u",
    layout.FLOAT: "f",
    layout.SNORM: "snorm",
    layout.UNORM: "unorm",
}
OP_FLAGS: Final = {"precise": nodes.PRECISE, "non_uniform": nodes.NON_UNIFORM}
HINTS: Final = {
    "unroll": nodes.UNROLL,
    "dont_unroll": nodes.DONT_UNROLL,
    "flatten": nodes.FLATTEN,
    "dont_flatten": nodes.DONT_FLATTEN,
}
MEMORIES: Final = {
    "group_memory": ops.GROUP_MEMORY,
    "device_memory": ops.DEVICE_MEMORY,
    "device_memory_in_group": ops.DEVICE_MEMORY_IN_GROUP,
}
TRAITS: Final = {
    "writable": module.WRITABLE,
    "coherent": module.COHERENT,
    "ordered": module.ORDERED,
    "anonymous": module.ANONYMOUS,
    "append": module.APPEND,
    "consume": module.CONSUME,
    "heap": module.HEAP,
    "interior": module.INTERIOR,
    "read_only": module.READ_ONLY,
    "write_only": module.WRITE_ONLY,
    "restrict": module.RESTRICT,
}
QUALIFIERS: Final = {
    "flat": module.FLAT,
    "no_perspective": module.NO_PERSPECTIVE,
    "centroid": module.CENTROID,
    "per_sample": module.PER_SAMPLE,
    "invariant": module.INVARIANT,
}

PLAIN_NAME: Final = r"[A-Za-z_][A-Za-z0-9_.]*"


class TextLocation(Location):
    """A place in `.wir` text. It locates errors, but is not printed as an op's origin."""


def quoted(text: str) -> str:
    """A string literal, in ASCII. `\\{1f}` is the character with that hexadecimal code."""
    characters = [c if " " <= c <= "~" and c not in '"\\' else f"\\{{{ord(c):x}}}" for c in text]
    return '"' + "".join(characters) + '"'


def constant_text(value: Const) -> str:
    """A bare integer is an i32 and a bare real an f32; other types follow a colon."""
    type = value.type
    if type is BOOL:
        return "true" if value.bits else "false"
    if not type.is_float:
        small = abs(value.signed()) < 0x7F0000
        digits = str(value.signed()) if small else hex(value.bits)
        return digits if type is I32 else f"{digits}:{type.name}"
    number = float(value.number())
    if math.isnan(number):
        return f"{value.bits:#x}:{type.name}"  # the encoding, so that the payload survives
    digits = repr(number)
    for precision in range(1, 10):
        shorter = float(f"{number:.{precision}g}")
        if float_to_bits(type, shorter) == value.bits:
            digits = repr(shorter)
            break
    return digits if type is F32 else f"{digits}:{type.name}"
