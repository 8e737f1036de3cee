"""Matching output against a test's CHECK lines, by FileCheck's rules."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Final

from wavec.support.diagnostics import error_at
from wavec.support.source import Location, Source

_PIECES: Final = re.compile(r"\{\{(.*?)\}\}(?!\})|\[\[(\w+):(.*?)\]\](?!\])|\[\[(.*?)\]\]")
_CLASSES: Final = {"[:digit:]": "0-9", "[:alpha:]": "a-zA-Z", "[:alnum:]": "0-9a-zA-Z",
                   "[:xdigit:]": "0-9a-fA-F", "[:space:]": r"\s"}  # fmt: skip


# FileCheck's options that take a value, and those that change no verdict.
_VALUED: Final = ("check-prefix", "check-prefixes", "implicit-check-not", "D", "dump-input")
_IDLE: Final = ("v", "vv", "allow-unused-prefixes", "allow-empty", "color")


@dataclass
class CheckOptions:
    prefixes: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    forbidden: list[str] = field(default_factory=list)  # wherever no line matches
    full_lines: bool = False


def check_options(command: list[str]) -> CheckOptions | None:
    """Of `FileCheck %s ...`; None for any other command, or an option that is not known."""
    if command[:1] != ["FileCheck"] or "%s" not in command:
        return None
    options, words = CheckOptions(), iter(word for word in command[1:] if word != "%s")
    for word in words:
        name, equals, value = re.sub(r"^-D(?=.)", "-D=", word).lstrip("-").partition("=")
        value = next(words, "") if name in _VALUED and not equals else value
        if name.startswith("check-prefix"):
            options.prefixes += value.split(",")
        elif name == "implicit-check-not":
            options.forbidden.append(value)
        elif name == "D":
            variable, _, text = value.partition("=")
            options.variables[variable] = text
        elif name == "match-full-lines":
            options.full_lines = True
        elif name not in (*_VALUED, *_IDLE):
            return None
    return options


@dataclass
class _Check:
    kind: str  # "" for a plain one
    pattern: str
    location: Location


def _squeezed(text: str) -> str:
    return re.sub(r"[ \t]+", " ", text)


def match_checks(source: Source, options: CheckOptions, output: str) -> None:
    """Raises CompileError at the first line that does not hold."""
    prefixes = options.prefixes or ["CHECK"]
    names = "|".join(map(re.escape, prefixes))
    directive = (
        rf"(?<![\w-])(?:{names})(?:-(NEXT|SAME|NOT|DAG|LABEL|EMPTY)|-COUNT-(\d{{1,5}}))?:(.*)"
    )
    checks = []
    for found in re.finditer(directive, source.text):
        check = _Check(found[1] or "", _squeezed(found[3]).strip(), Location(source, found.start()))
        checks += [check] * int(found[2] or 1)
    if not checks:
        raise error_at(Location(source, 0), f"no line starts with {' or '.join(prefixes)}:")
    implicit = [_Check("NOT", _squeezed(text), Location(source, 0)) for text in options.forbidden]
    matcher = _Matcher(_squeezed(output), options, implicit)
    # Labels are found first, and confine the lines between them.
    start, block = 0, []
    for check in checks:
        block.append(check)
        if check.kind == "LABEL":
            end = matcher.find(check, start, len(matcher.text)).end()
            matcher.match_block(block, start, end)
            start, block = end, []
    matcher.match_block(block, start, len(matcher.text))


class _Matcher:
    def __init__(self, text: str, options: CheckOptions, implicit: list[_Check]) -> None:
        self.text = text
        self._variables = dict(options.variables)
        self._full_lines = options.full_lines
        self._implicit = implicit

    def match_block(self, checks: list[_Check], position: int, end: int) -> None:
        forbidden: list[_Check] = []
        unordered: list[re.Match[str]] = []  # the matches of a run of DAG lines
        for check in checks:
            if check.kind != "DAG" and unordered:
                self._forbid(forbidden, position, min(match.start() for match in unordered))
                position = max(match.end() for match in unordered)
                forbidden, unordered = [], []
            if check.kind == "NOT":
                forbidden.append(check)
            elif check.kind == "DAG":
                unordered.append(self._find_apart(check, position, end, unordered))
            else:
                match = self.find(check, position, end)
                breaks = self.text.count("\n", position, match.start())
                if breaks != {"NEXT": 1, "EMPTY": 1, "SAME": 0}.get(check.kind, breaks):
                    line = "same" if check.kind == "SAME" else "next"
                    raise error_at(check.location, f"the match is not on the {line} line")
                self._forbid(forbidden, position, match.start())
                position, forbidden = match.end(), []
        self._forbid(forbidden, position, min((m.start() for m in unordered), default=end))

    def find(self, check: _Check, start: int, end: int) -> re.Match[str]:
        skipped = int(check.kind == "EMPTY")  # past the end of the line that was matched last
        match = self._compile(check).search(self.text, start + skipped, end)
        if match is None:
            following = " ".join(self.text[start:end].split())[:160]
            raise error_at(check.location, f"no match in the output, which goes on: {following}")
        self._variables.update(match.groupdict())
        return match

    def _find_apart(
        self, check: _Check, start: int, end: int, others: list[re.Match[str]]
    ) -> re.Match[str]:
        while True:
            match = self.find(check, start, end)
            overlaps = [
                o.end() for o in others if o.start() < match.end() and match.start() < o.end()
            ]
            if not overlaps:
                return match
            start = max(overlaps)

    def _forbid(self, checks: list[_Check], start: int, end: int) -> None:
        for check in (*checks, *self._implicit):
            if match := self._compile(check).search(self.text, start, end):
                raise error_at(check.location, f"the output has '{match[0]}'")

    def _compile(self, check: _Check) -> re.Pattern[str]:
        if check.kind == "EMPTY":
            return re.compile("^$", re.MULTILINE)
        if not check.pattern:
            raise error_at(check.location, "the pattern is empty")
        expression, position, defined = "", 0, set()
        for piece in _PIECES.finditer(check.pattern):
            expression += re.escape(check.pattern[position : piece.start()])
            position = piece.end()
            if piece[1] is not None:
                expression += f"(?:{_from_posix(piece[1])})"
            elif piece[2] is not None:
                expression += f"(?P<{piece[2]}>{_from_posix(piece[3])})"
                defined.add(piece[2])
            elif piece[4] in defined:
                expression += f"(?P={piece[4]})"
            elif piece[4] in self._variables:
                expression += re.escape(self._variables[piece[4]])
            else:
                raise error_at(check.location, f"'{piece[0]}' is not a variable that has been set")
        expression += re.escape(check.pattern[position:])
        if self._full_lines and check.kind != "NOT":
            expression = f"^ *{expression} *$"
        try:
            return re.compile(expression, re.MULTILINE)
        except re.error as error:
            raise error_at(check.location, f"not a regular expression: {error.msg}") from None


def _from_posix(expression: str) -> str:
    for name, members in _CLASSES.items():
        expression = expression.replace(name, members)
    return expression
