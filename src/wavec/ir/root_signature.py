"""The syntax of a Direct3D root signature: clauses such as `SRV(t0, space = 1)`, which nest."""

from __future__ import annotations

import re
from typing import Final

from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import Location

_MAX_DEPTH: Final = 2  # a table holds ranges


class Clause:
    """Keywords ignore case, so all of this is in lower case. Flags stay joined by `|`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.words: list[str] = []  # the arguments without a name, such as the register
        self.settings: dict[str, str] = {}
        self.children: list[Clause] = []


def parse_root_signature(text: str, location: Location | None = None) -> list[Clause]:
    """The clauses in order. What their names and settings may be is for the caller to check."""
    pieces = [piece.strip() for piece in re.split(r"([(),])", text.lower())]
    root = Clause("")
    inside = [root]
    for index in range(0, len(pieces), 2):
        word, mark = pieces[index], pieces[index + 1] if index + 1 < len(pieces) else ""
        clause = inside[-1]
        if mark == "(":
            if not word.isalnum() or len(inside) > _MAX_DEPTH:
                raise _unexpected(f"{word}(", location)
            clause.children.append(Clause(word))
            inside.append(clause.children[-1])
            continue
        if clause is root and (word or mark == ")"):
            raise _unexpected(word or mark, location)
        name, equals, value = word.partition("=")
        if equals:
            clause.settings[name.strip()] = "".join(value.split())
        elif word:
            clause.words.append("".join(word.split()))
        if mark == ")":
            inside.pop()
    if len(inside) > 1:
        raise error_at(location, f"'{inside[-1].name}(' is not closed in the root signature")
    return root.children


def _unexpected(text: str, location: Location | None) -> CompileError:
    return error_at(location, f"unexpected '{text}' in the root signature")
