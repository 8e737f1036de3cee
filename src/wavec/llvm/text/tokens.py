"""The tokens of LLVM text, and a cursor over them."""

from __future__ import annotations

import re
from typing import Final

from wavec.support.diagnostics import CompileError, error_at
from wavec.support.limits import MAX_NESTING, MAX_TOKENS
from wavec.support.source import Location, Source

_TOKEN: Final = r"""
    ;[^\n]* | /\*.*?(?:\*/|\Z)
  | ( [-\w$.]+: | "[^"]*": | [%@$!c]?"[^"]*" | [%@$!\#^][-\w$.\\]+
    | [-+]?\d+\.\d*(?:[eE][-+]?\d+)? | -?[\w.]+ | \S )
"""
_MAX_DIGITS: Final = 400
END: Final = "end of file"


def unquote(text: str) -> str:
    """A name or string without its quotes and escapes. Bytes that are not UTF-8 survive."""
    if text.startswith('"'):
        text = text[1:-1]
    if "\\" not in text:
        return text
    raw = re.sub(rb"\\(\\|[0-9a-fA-F]{2})", _unescape, text.encode("utf-8", "surrogateescape"))
    return raw.decode("utf-8", "surrogateescape")


def _unescape(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] == '"' and token[-1] == '"'


def is_word(token: str) -> bool:
    return token.isidentifier()


class Tokens:
    """A label keeps its colon and a name its sigil, so a token's text tells its kind."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.texts: list[str] = []
        self.offsets: list[int] = []
        self.position = 0
        self.depth = 0
        for found in re.finditer(_TOKEN, source.text, re.VERBOSE | re.DOTALL | re.ASCII):
            if found[1] is not None:
                if len(self.texts) == MAX_TOKENS:
                    raise error_at(Location(source, found.start()), "the module is too large")
                self.texts.append(found[1])
                self.offsets.append(found.start())
        self.count = len(self.texts)
        self.texts += [END, END]
        self.offsets += [len(source.text)] * 2

    def peek(self) -> str:
        return self.texts[self.position]

    def peek_second(self) -> str:
        return self.texts[self.position + 1]

    def take(self) -> str:
        if self.position >= self.count:
            raise self.error("unexpected end of file")
        self.position += 1
        return self.texts[self.position - 1]

    def accept(self, text: str) -> bool:
        if self.texts[self.position] != text:
            return False
        self.position += 1
        return True

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def more(self, closer: str, first: bool) -> bool:
        """Step through a comma-separated list: whether another item comes before `closer`."""
        if self.accept(closer):
            return False
        if not first and not self.accept(","):
            raise self.expected(f"',' or '{closer}'")
        return True

    def integer(self) -> int:
        digits = self.peek().removeprefix("-")
        if not (digits.isascii() and digits.isdigit()) or len(digits) > _MAX_DIGITS:
            raise self.expected("an integer")
        return int(self.take())

    def count_below(self, limit: int) -> int:
        where = self.location()
        number = self.integer()
        if not 0 <= number < limit:
            raise error_at(where, f"{number} is out of range")
        return number

    def string(self) -> str:
        if not is_string(self.peek()):
            raise self.expected("a string")
        return unquote(self.take())

    def skip_parentheses(self) -> None:
        self.expect("(")
        open_count = 1
        while open_count:
            token = self.take()
            open_count += int(token == "(") - int(token == ")")

    def text_since(self, start: int) -> str:
        """The source from token `start` up to the cursor."""
        last = self.position - 1
        return self.source.text[self.offsets[start] : self.offsets[last] + len(self.texts[last])]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"nested more than {MAX_NESTING} deep")

    def ascend(self) -> None:
        self.depth -= 1

    def location(self) -> Location:
        return Location(self.source, self.offsets[self.position])

    def error(self, message: str) -> CompileError:
        return error_at(self.location(), message)

    def expected(self, what: str) -> CompileError:
        found = END if self.position >= self.count else f"'{self.peek()[:40]}'"
        return self.error(f"expected {what}, found {found}")
