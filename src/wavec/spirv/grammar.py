"""The names and operands of instructions, for listings and error messages.

`grammar.txt` holds them, one kind of name to a paragraph: the kind, then `number=name` entries. An
instruction's name is followed by a colon and its operands: `t` is the result's type, `r` the
result, `i` an id, `n` a number, `c` a number of the result's type, `s` a string, and any other
word an enumeration. The last operand repeats. An enumerant may have operands of its own.
"""

from __future__ import annotations

import os
from typing import Final


class Entry:
    def __init__(self, name: str, operands: list[str]) -> None:
        self.name = name
        self.operands = operands


_KINDS: Final[dict[str, dict[int, Entry]]] = {}


def entries(kind: str) -> dict[int, Entry]:
    if not _KINDS:
        from wavec import spirv

        with open(os.path.join(spirv.__path__[0], "grammar.txt"), encoding="ascii") as file:
            for paragraph in file.read().split("\n\n"):
                heading, *rows = paragraph.split()
                table = _KINDS[heading] = {}
                for row in rows:
                    number, _, rest = row.partition("=")
                    name, _, operands = rest.partition(":")
                    table[int(number)] = Entry(name, operands.split(",") if operands else [])
    return _KINDS[kind]


def name_of(kind: str, number: int) -> str:
    entry = entries(kind).get(number)
    return str(number) if entry is None else entry.name


def opcode_name(opcode: int) -> str:
    return f"Op{name_of('Op', opcode)}" if opcode in entries("Op") else f"opcode {opcode}"
