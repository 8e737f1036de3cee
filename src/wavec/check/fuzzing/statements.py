"""Random statements. Every loop ends, and threads share memory only by atomics that commute."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Final

from wavec.check.fuzzing.expressions import SCRATCH, Expressions, Scope
from wavec.check.fuzzing.features import Feature

# Each has two words of `Sums` to itself, so their order never matters.
ATOMICS: Final = ("Add", "Or", "Xor", "Max")

_MOST_DEPTH: Final = 4
_MOST_LOOPS: Final = 2

Lines = list[str]


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


class Statements:
    """With `is_portable`, no wave operation is in an arm that several selector values reach:
    which lanes run it together is defined by wavec, but not by Vulkan or Direct3D."""

    def __init__(self, random: Random, is_portable: bool, features: list[Feature]) -> None:
        self.fill = Expressions(random, features).fill
        self.functions: list[str] = []  # each is `uint NAME(uint t, uint, inout uint)`
        self.left = 0  # how many more statements there is room for
        self._random = random
        self._is_portable = is_portable
        self._names = 0
        self._featured = [form for feature in features for form in feature.statements]
        simple = {self._assign: 4, self._wave: 4, self._flag: 1, self._atomic: 1, self._call: 2}
        nesting = {self._if: 4, self._loop: 3, self._waterfall: 1, self._switch: 1}
        # Each program favours a few kinds, which reaches further than an even mix.
        self._simple = {make: n * random.choice((1, 1, 3)) for make, n in simple.items()}
        self._simple[self._feature] = 3 * len(features)
        self._all = {make: n * random.choice((0, 1, 2, 4)) for make, n in nesting.items()}
        self._all |= {**self._simple, self._guarded_jump: random.choice((0, 2, 4))}

    def statement(self, scope: Scope) -> Lines:
        self.left -= 1
        kinds = self._all if self.left > 0 and scope.depth < _MOST_DEPTH else self._simple
        make: Callable[[Scope], Lines] = self._random.choices([*kinds], [*kinds.values()])[0]
        return make(scope)

    def _body(self, scope: Scope, may_jump: bool = False) -> Lines:
        """The indented contents of a block."""
        scope, lines = replace(scope, depth=scope.depth + 1), []
        if self._chance(0.15):
            name = self._name("x")
            lines.append(self.fill(f"uint {name} = $u;", scope))
            scope = replace(scope, places=(*scope.places, name))
        for _ in range(self._random.choice((1, 1, 2, 2, 3))):
            lines += self.statement(scope)
            if self.left <= 0:
                break
        return indented(lines + (self._jump(scope) if may_jump and self._chance(0.35) else []))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def _one_of(self, scope: Scope, *forms: str) -> Lines:
        return [self.fill(self._random.choice(forms), scope)]

    def _assign(self, scope: Scope) -> Lines:
        return self._one_of(scope, "$p = $u;", "$p = $u;", "$p += $u;", "$p ^= $u;", "$p++;")

    def _wave(self, scope: Scope) -> Lines:
        return self._one_of(scope, "$p = $w;", "$p += $w;", "h = h * 31u + $w;")

    def _feature(self, scope: Scope) -> Lines:
        return self._one_of(scope, *self._featured)

    def _flag(self, scope: Scope) -> Lines:
        flag = self._random.choice(scope.flags)
        return self._one_of(scope, *(f"{flag} = {value};" for value in ("$b", "true", "false")))

    def _atomic(self, scope: Scope) -> Lines:
        number = self._random.randrange(len(ATOMICS))
        atomic = f"Interlocked{ATOMICS[number]}(Sums[{2 * number}u + ($l & 1u)], $u);"
        by_one_lane = [f"if (WaveIsFirstLane()) {{ {atomic} }}"] * scope.has_waves
        # The result of an atomic is certain only on a word of the thread's own.
        own = self._random.choice(("Min({}, $u, c);", "CompareExchange({}, $l, $u, a);"))
        return self._one_of(scope, atomic, *by_one_lane, "Interlocked" + own.format(SCRATCH[1]))

    def _call(self, scope: Scope) -> Lines:
        """It stands alone, as the order of its effects within an expression would be open."""
        if not self.functions or not scope.has_waves or scope.loops >= _MOST_LOOPS:
            return self._assign(scope)
        result, changed = self._random.sample("abc", 2)
        function = self._random.choice(self.functions)
        return self._one_of(scope, f"{result} = {function}(t, $u + 1u, {changed});")

    def _jump(self, scope: Scope) -> Lines:
        jumps = ["break;"] * 3 * scope.may_break + ["continue;"] * 2 * scope.may_continue
        if scope.leave and (jumps or self._chance(0.5)):
            jumps.append(scope.leave)
        return self._one_of(scope, *jumps) if jumps else []

    def _guarded_jump(self, scope: Scope) -> Lines:
        jump = self._jump(scope)
        if not jump:
            return self._wave(scope)
        before = self._wave(scope) if self._chance(0.5) else []
        return [self.fill("if ($b) {", scope), *indented(before + jump), "}"]

    def _if(self, scope: Scope) -> Lines:
        hint = "[branch] " * self._chance(0.1)
        lines = [self.fill(hint + "if ($b) {", scope), *self._body(scope, may_jump=True)]
        if self._chance(0.15):
            lines += [self.fill("} else if ($b) {", scope), *self._body(scope, may_jump=True)]
        if self._chance(0.4):
            lines += ["} else {", *self._body(scope, may_jump=True)]
        return [*lines, "}"]

    def _loop(self, scope: Scope) -> Lines:
        if scope.loops >= _MOST_LOOPS:
            return self._if(scope)
        i, count = self._name("i"), self._random.choice((1, 2, 3, 4))
        inner = replace(scope, loops=scope.loops + 1, may_break=True, may_continue=True)
        inner = replace(inner, constants=(*scope.constants, i, i))
        hint = self._random.choice(("", "", "[loop] ", "[unroll] "))
        start, flag = f"uint {i} = 0u;", self._random.choice(scope.flags)
        head, tail = self._random.choice(
            (
                ([f"{hint}for ({start} {i} < {count}u; {i}++) {{"], "}"),
                ([f"for ({start} {i} < ($u & 3u); {i}++) {{"], "}"),
                ([f"for ({start} {i} < {count}u && $b; {i}++) {{"], "}"),
                ([f"for (uint {i} = $u & 7u; {i} < 8u; {i} += 3u) {{"], "}"),
                ([f"uint {i} = $u & 3u;", f"while ({i} != 0u) {{", f"  {i}--;"], "}"),
                ([start, "do {", f"  {i}++;"], f"}} while ({i} < {count}u && $b);"),
                ([start, "do {", f"  {i}++;"], f"}} while ({flag} && {i} < {count}u);"),
                ([start, "while (true) {", f"  if ({i}++ > ($u & 2u)) {{ break; }}"], "}"),
                ([start, "do {"], "} while (false);"),
            )
        )
        head = [self.fill(line, scope) for line in head]
        lines = [*head, *self._body(inner, self._chance(0.2)), self.fill(tail, scope)]
        if head[0].startswith("uint") and self._chance(0.5):
            lines += self._one_of(scope, f"$p += {i};")
        return lines

    def _waterfall(self, scope: Scope) -> Lines:
        """A loop that serves the lanes of one key at a time, in the ways that people write it."""
        if not scope.has_waves or scope.loops >= _MOST_LOOPS:
            return self._if(scope)
        key, todo = self._name("key"), self._name("todo")
        inner = replace(scope, loops=scope.loops + 1, may_break=True, may_continue=False)
        inner = replace(inner, constants=(*scope.constants, key))
        work = [*indented(self._wave(inner)), *self._body(inner)]
        turn = f"if (WaveReadLaneFirst({key}) == {key}) {{"
        by_flag = indented([turn, *work, f"  {todo} = false;", "}"])
        skip = f"  if (WaveReadLaneFirst({key}) != {key}) {{ continue; }}"
        pending = f"bool {todo} = true;"
        guarded = indented([f"if ({todo}) {{", *by_flag, "}"])
        loop = self._random.choice(
            (
                ["for (;;) {", *indented([turn, *work, "  break;", "}"]), "}"],
                ["for (;;) {", skip, *work, "  break;", "}"],
                [pending, f"while ({todo}) {{", *by_flag, "}"],
                [pending, "do {", *guarded, f"}} while ({todo});"],
            )
        )
        return [self.fill(f"uint {key} = $u & 3u;", scope), *loop]

    def _switch(self, scope: Scope) -> Lines:
        count = self._random.choice((2, 3, 4))
        labels = [f"case {value}u:" for value in range(count)]
        if self._chance(0.7):
            labels[-1] = "default:"
        self._random.shuffle(labels)
        lines, is_shared = [self.fill(f"switch ($u % {count}u) {{", scope)], False
        for label in labels:
            is_last = label == labels[-1]
            if not is_last and self._chance(0.15):
                lines, is_shared = [*lines, label], True
                continue
            has_waves = scope.has_waves and not (is_shared and self._is_portable)
            body = self._body(replace(scope, may_break=True, has_waves=has_waves), may_jump=True)
            is_shared = not is_last and self._chance(0.2)
            lines += [f"{label} {{", *body, *["  break;"] * (not is_shared), "}"]
        return [*lines, "}"]
