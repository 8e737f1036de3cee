"""Filling the holes of forms at random, from what is in scope."""

from __future__ import annotations

import re
from dataclasses import dataclass
from random import Random
from typing import Final

from wavec.check.fuzzing import forms
from wavec.check.fuzzing.features import Feature

INPUT_WORDS: Final = 32
OWN_WORDS: Final = 8  # of the output, for each thread. The first half is scratch.
SCRATCH: Final = (f"Out[t * {OWN_WORDS}u]", f"Out[t * {OWN_WORDS}u + ($l & 3u)]")

_HOLE: Final = re.compile(r"\$([a-zA-Z])")
_SMALL: Final = (0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 31)
_LARGE: Final = (0xFF, 0xFFFF, 0x1000000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x9E3779B9)


@dataclass(frozen=True)
class Scope:
    """What code may use and do at one place."""

    places: tuple[str, ...]  # of type uint, with holes for their indices; they are the thread's own
    flags: tuple[str, ...]
    constants: tuple[str, ...]  # of type uint, and not to be changed
    leave: str  # the statement that returns, or "" where none may
    depth: int = 0
    loops: int = 0
    may_break: bool = False
    may_continue: bool = False
    has_waves: bool = True


class Expressions:
    def __init__(self, random: Random, features: list[Feature]) -> None:
        self._random = random
        self._arithmetic = _merged([forms.ARITHMETIC, *(each.arithmetic for each in features)])
        self._waves = _merged([forms.WAVE, *(each.waves for each in features)])
        self._wave_share = random.choice((0.05, 0.15, 0.3))
        self._depth = random.choice((1, 1, 1, 2, 2, 3))
        self._constant_share = random.choice((0.1, 0.1, 0.1, 0.5))
        self._earlier: list[tuple[Scope, str, str]] = []

    def fill(self, form: str, scope: Scope, depth: int | None = None) -> str:
        """Besides the holes of `forms`, `$p` is a place, `$w` a wave operation and `$l` a leaf."""
        left = self._depth if depth is None else depth
        return _HOLE.sub(lambda hole: self._make(hole[1], scope, left), form)

    def _make(self, hole: str, scope: Scope, depth: int) -> str:
        choice = self._random.choice
        if hole == "k":
            return f"{choice(_SMALL)}u"
        if hole == "p":
            return self.fill(choice(scope.places), scope, 0)
        if hole == "l":
            return choice([name for name in (*scope.places, *scope.constants) if "$" not in name])
        if hole == "w":
            table = self._waves if scope.has_waves else self._arithmetic
            return self._compound("u", table, scope, 1)
        if depth <= 0 or self._random.random() < 0.2:
            return self._leaf(hole, scope)
        is_wave = scope.has_waves and self._random.random() < self._wave_share
        return self._compound(hole, self._waves if is_wave else self._arithmetic, scope, depth)

    def _compound(self, type: str, table: forms.Forms, scope: Scope, depth: int) -> str:
        """Sometimes an earlier one again, which tempts a compiler to reuse its value."""
        if self._earlier and self._random.random() < 0.3:
            other, other_type, text = self._random.choice(self._earlier)
            if other_type == type and _sees(scope, other):
                return text
        form = self._random.choice(table[type])
        is_cast = form.startswith(("uint($", "int($", "($v)"))
        is_free = is_cast and self._random.random() < 0.7
        text = self.fill(form, scope, depth if is_free else depth - 1)
        self._earlier = [*self._earlier[-7:], (scope, type, text)]
        return text

    def _leaf(self, type: str, scope: Scope) -> str:
        choice, share = self._random.choice, self._random.random()
        if type == "b" and share < 0.3:
            return choice(scope.flags)
        if type != "u":
            return self.fill(choice(forms.CONVERSIONS[type]), scope, 0)
        if self._random.random() < self._constant_share:
            return f"{choice(_SMALL if share < 0.7 else _LARGE)}u"
        if share < 0.1:
            return self.fill(f"In[$l & {INPUT_WORDS - 1}u]", scope)
        return self.fill("$p" if share < 0.6 else "$l", scope)


def _merged(tables: list[forms.Forms]) -> forms.Forms:
    """Those after the first count twice, or they would be lost among its many forms."""
    merged = dict(tables[0])
    for table in tables[1:]:
        for type, more in table.items():
            merged[type] = merged.get(type, ()) + 2 * more
    return merged


def _sees(scope: Scope, other: Scope) -> bool:
    """Whether an expression of `other` is allowed in `scope` too."""
    names = {*scope.places, *scope.flags, *scope.constants}
    is_visible = names.issuperset((*other.places, *other.flags, *other.constants))
    return is_visible and (scope.has_waves or not other.has_waves)
