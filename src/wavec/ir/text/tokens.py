"""Splitting `.wir` text into tokens, and reading its literals."""

from __future__ import annotations

import re
from typing import Final

from wavec.ir.nodes import FALSE, TRUE, Undef, Value, const_bits, constant
from wavec.ir.text import spelling
from wavec.ir.text.spelling import TextLocation
from wavec.ir.types import F32, I32, Type
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.limits import MAX_TOKENS
from wavec.support.source import Location, RecordedLocation, Source

# Token kinds, which are the names of the pattern's groups.
NAME: Final = "name"  # with its sigil
NUMBER: Final = "number"
WORD: Final = "word"
STRING: Final = "string"
END: Final = "end"

_STRING: Final = r'"(?:[^"\\\n]|\\\{[0-9a-f]{1,6}\})*"'
_PATTERN: Final = rf"""(?x)
    (?P<space> [ \t\r]+ | ;[^\n]* )
  | (?P<name> [%@^$] (?: [0-9]+ | (?:{spelling.PLAIN_NAME}|{_STRING}) (?:\#[0-9]+)? ) )
  | (?P<number> (?: -?0x[0-9a-fA-F]+ | -?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)? | -?inf ) \b )
  | (?P<word> [A-Za-z0-9_][A-Za-z0-9_.]* )
  | (?P<string> {_STRING} )
  | (?P<mark> -> | [][(){{}}<>=:,\n] )
"""
_LONGEST_NUMBER: Final = 64


class Token(TextLocation):
    def __init__(self, source: Source, offset: int, kind: str, text: str) -> None:
        super().__init__(source, offset)
        self.kind = kind
        self.text = text

    def hint(self) -> str:
        """The name that a NAME stands for, without its sigil and its number."""
        text = self.text[1:]
        if text.startswith('"'):
            return _unquoted(self, text[: text.rindex('"') + 1])
        return "" if text.isdigit() else text.partition("#")[0]


def _unquoted(at: Location, literal: str) -> str:
    pieces = literal[1:-1].split("\\{")
    text = [pieces[0]]
    for piece in pieces[1:]:
        digits, _, rest = piece.partition("}")
        if int(digits, 16) > 0x10FFFF:
            raise error_at(at, f"there is no character with code {digits}")
        text.append(chr(int(digits, 16)) + rest)
    return "".join(text)


def _split(source: Source) -> list[Token]:
    pattern = re.compile(_PATTERN)
    tokens: list[Token] = []
    text, offset = source.text, 0
    while offset < len(text):
        match = pattern.match(text, offset)
        if match is None:
            raise error_at(Location(source, offset), f"unexpected character {text[offset]!r}")
        if len(tokens) > MAX_TOKENS:
            raise error_at(tokens[-1], f"the text exceeds the limit of {MAX_TOKENS} tokens")
        if match.lastgroup != "space":
            tokens.append(Token(source, offset, match.lastgroup or "", match.group()))
        offset = match.end()
    return [*tokens, Token(source, offset, "mark", "\n"), Token(source, offset, END, "")]


class Tokens:
    """A cursor over the tokens of one text. A line's end is a token."""

    def __init__(self, source: Source) -> None:
        self.tokens = _split(source)
        self.position = 0
        self.path = source.path  # of the last `at` that named one

    def peek(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        token = self.peek()
        if token.kind != END:
            self.position += 1
        return token

    def sees(self, text: str) -> bool:
        return self.peek().text == text

    def sees_name(self, sigil: str) -> bool:
        return self.peek().kind == NAME and self.peek().text.startswith(sigil)

    def accept(self, text: str) -> bool:
        found = self.sees(text)
        if found:
            self.position += 1
        return found

    def unexpected(self, wanted: str) -> CompileError:
        token = self.peek()
        found = {"": "the end of the text", "\n": "the end of the line"}.get(token.text)
        return error_at(token, f"expected {wanted}, found {found or repr(token.text[:40])}")

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"'{text}'")

    def skip_blank_lines(self) -> None:
        while self.sees("\n"):
            self.position += 1

    def end_line(self) -> None:
        """A closing brace may share the line of the statement before it."""
        if not self.sees("\n") and not self.sees("}"):
            raise self.unexpected("the end of the line")
        self.skip_blank_lines()

    def name(self, sigil: str) -> Token:
        if not self.sees_name(sigil):
            raise self.unexpected(f"a name that starts with '{sigil}'")
        return self.take()

    def one_of(self, words: list[str], wanted: str) -> str:
        if self.peek().text not in words:
            raise self.unexpected(wanted)
        return self.take().text

    def flag(self, table: dict[str, int]) -> int:
        """The value of the next word if the table has it, or 0."""
        return table[self.take().text] if self.peek().text in table else 0

    def setting(self, word: str) -> bool:
        """Whether `word=` is next."""
        found = self.accept(word)
        if found:
            self.expect("=")
        return found

    def string(self) -> str:
        """A string, or a word that stands for itself."""
        token = self.peek()
        if token.kind != STRING and token.kind != WORD and token.text != "inf":
            raise self.unexpected("a string")
        self.take()
        return _unquoted(token, token.text) if token.kind == STRING else token.text

    def integer(self, lowest: int = 0, highest: int = 0xFFFFFFFF) -> int:
        token = self.peek()
        number = _integer(token)
        if number is None or not lowest <= number <= highest:
            raise self.unexpected(f"an integer from {lowest} to {highest}")
        self.take()
        return number

    def integers(self, count: int = 0) -> list[int]:
        """A list in parentheses: of `count` integers, if that is not 0."""
        self.expect("(")
        numbers = [self.integer()]
        while len(numbers) < count or (not count and self.sees(",")):
            self.expect(",")
            numbers.append(self.integer())
        self.expect(")")
        return numbers

    def value_type(self) -> Type:
        return spelling.VALUE_TYPES[self.one_of(list(spelling.VALUE_TYPES), "a type")]

    def sees_literal(self) -> bool:
        return self.peek().kind == NUMBER or self.peek().text in ("true", "false", "undef")

    def literal(self) -> Value:
        if not self.sees_literal():
            raise self.unexpected("a value")
        token = self.take()
        if token.text == "undef":
            self.expect(":")
            return Undef(self.value_type())
        if token.kind != NUMBER:
            return TRUE if token.text == "true" else FALSE
        number = _integer(token)
        type = self.value_type() if self.accept(":") else F32 if number is None else I32
        if type.is_float and "x" not in token.text:
            return constant(type, float(token.text))
        if number is None or not type.bits or not -type.sign_bit <= number <= type.mask:
            raise error_at(token, f"{token.text[:40]} is not a value of type {type.name}")
        return const_bits(type, number)

    def origin(self, default: Location) -> Location:
        """The place that an `at` names, if one is next."""
        if not self.accept("at"):
            return default
        if self.peek().kind == STRING:
            self.path = self.string()
            self.expect(":")
        line = self.integer()
        self.expect(":")
        return RecordedLocation(self.path, line, self.integer())


def _integer(token: Token) -> int | None:
    if token.kind != NUMBER:
        return None
    if len(token.text) > _LONGEST_NUMBER:
        raise error_at(token, "the number is too long")
    if "x" in token.text:
        return int(token.text, 16)
    return int(token.text) if token.text.lstrip("-").isdigit() else None
