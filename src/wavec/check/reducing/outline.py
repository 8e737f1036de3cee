"""Just enough of the syntax of C-like text to cut it up: tokens, brackets and statements.

It takes any text, since what a compiler crashes on need not be valid.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

Span = tuple[int, int]  # of tokens: the first, and one past the last

_TOKEN: Final = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
    |(?P<directive>\#(?:\\\n|[^\n])*)
    |"(?:\\.|[^"\\\n])*"
    |\.?\d(?:[eE][-+]|[\w.])*|\w+
    |<<=?|>>=?|\+\+|--|&&|\|\||::|[-+*/%&|^<>=!]=|\S""",
    re.DOTALL | re.VERBOSE,
)
_STRAY_SPACE: Final = re.compile(r"(?<=[ (\[]) +| +(?=[;,)\]])")
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}
_CONTINUES_A_BLOCK: Final = ("else", ";", ",", ")")


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        matches = [match for match in _TOKEN.finditer(text) if not match["comment"]]
        self.tokens = [match[0] for match in matches]
        self._places = [match.span() for match in matches]
        self.closer: dict[int, int] = {}
        open_brackets: list[int] = []
        for position, token in enumerate(self.tokens):
            if token in _CLOSERS:
                open_brackets.append(position)
            elif open_brackets and token == _CLOSERS[self.tokens[open_brackets[-1]]]:
                self.closer[open_brackets.pop()] = position

    def text_of(self, span: Span) -> str:
        start, end = span
        return self.text[self._places[start][0] : self._places[end - 1][1]] if start < end else ""

    def replaced(self, span: Span, new: str) -> str:
        return (
            self.text[: self._places[span[0]][0]] + new + self.text[self._places[span[1] - 1][1] :]
        )

    def top_level(self, span: Span) -> Iterator[Span]:
        """Its tokens, with everything between two brackets as one."""
        position, end = span
        while position < end:
            following = self.closer.get(position, position) + 1
            yield position, following
            position = following

    def insides(self, bracket: str) -> list[Span]:
        """Outer ones first."""
        return [
            (at + 1, end) for at, end in sorted(self.closer.items()) if self.tokens[at] == bracket
        ]

    def statement_lists(self) -> list[list[Span]]:
        return [self.statements(span) for span in [(0, len(self.tokens)), *self.insides("{")]]

    def statements(self, span: Span) -> list[Span]:
        """Declarations and directives count as statements."""
        found, start, is_do = [], span[0], False
        for first, end in self.top_level(span):
            token, following = self.tokens[first], "".join(self.tokens[end : end + 1])
            is_do = token == "do" or (is_do and token != "while")
            ends_block = token == "{" and following not in _CONTINUES_A_BLOCK
            ends = ends_block or (token == ";" and following != "else")
            if (ends and not is_do) or token[0] == "#" or end == span[1]:
                found.append((start, end))
                start = end
        return found


def without_comments(text: str) -> str:
    return _TOKEN.sub(lambda match: " " if match["comment"] else match[0], text)


def tidied(text: str) -> str:
    """Indented by its braces, with blank lines only between declarations."""
    lines: list[str] = []
    depth = 0
    for line in map(str.strip, text.splitlines()):
        tokens = Outline(line).tokens
        if line and not set(line) & set('#"'):
            line = _STRAY_SPACE.sub("", line)
        if line:
            lines.append("  " * (depth - (tokens[:1] == ["}"])) + line)
        elif not depth and lines and lines[-1]:
            lines.append("")
        depth = max(depth + tokens.count("{") - tokens.count("}"), 0)
    return "\n".join(lines).rstrip() + "\n"
