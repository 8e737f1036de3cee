"""Tokens of HLSL and GLSL. Compiles share them, so nothing changes one once it is made."""

from __future__ import annotations

from typing import Final

from wavec.support.source import Location, Source

END: Final = 0
NUMBER: Final = 1
STRING: Final = 2
CHARACTER: Final = 3
STRAY: Final = 4  # a character that starts no token
DIRECTIVE: Final = 5

LEFT_PAREN: Final = 6
RIGHT_PAREN: Final = 7
LEFT_BRACKET: Final = 8
RIGHT_BRACKET: Final = 9
LEFT_BRACE: Final = 10
RIGHT_BRACE: Final = 11
SEMICOLON: Final = 12
COMMA: Final = 13
QUESTION: Final = 14
COLON: Final = 15
SCOPE: Final = 16
DOT: Final = 17
ELLIPSIS: Final = 18
HASH: Final = 19
PASTE: Final = 20
NOT: Final = 21
TILDE: Final = 22
INCREMENT: Final = 23  # `++` or `--`
ASSIGN: Final = 24
COMPOUND_ASSIGN: Final = 25

# Binary operators, from LOGICAL_OR to MULTIPLY. A kind divided by four is its precedence.
LOGICAL_OR: Final = 28
LOGICAL_XOR: Final = 32  # GLSL's `^^`
LOGICAL_AND: Final = 36
BIT_OR: Final = 40
BIT_XOR: Final = 44
BIT_AND: Final = 48
EQUALITY: Final = 52  # `==` or `!=`
LESS: Final = 56
GREATER: Final = 57
OR_EQUAL: Final = 58  # `<=` or `>=`
SHIFT_LEFT: Final = 60
SHIFT_RIGHT: Final = 61
ADD: Final = 64  # `+` or `-`
MULTIPLY: Final = 68  # `*`, `/` or `%`

# Words, from IDENTIFIER up. The keywords are those that both languages reserve.
IDENTIFIER: Final = 72
IF: Final = 73
ELSE: Final = 74
FOR: Final = 75
WHILE: Final = 76
DO: Final = 77
SWITCH: Final = 78
CASE: Final = 79
DEFAULT: Final = 80
BREAK: Final = 81
CONTINUE: Final = 82
RETURN: Final = 83
DISCARD: Final = 84
BOOLEAN: Final = 85
THIS: Final = 86
SIZEOF: Final = 87
STRUCT: Final = 88  # `struct` or `class`
ENUM: Final = 89
TYPEDEF: Final = 90
USING: Final = 91
NAMESPACE: Final = 92
TEMPLATE: Final = 93

KEYWORDS: Final = {
    "if": IF,
    "else": ELSE,
    "for": FOR,
    "while": WHILE,
    "do": DO,
    "switch": SWITCH,
    "case": CASE,
    "default": DEFAULT,
    "break": BREAK,
    "continue": CONTINUE,
    "return": RETURN,
    "discard": DISCARD,
    "true": BOOLEAN,
    "false": BOOLEAN,
    "this": THIS,
    "sizeof": SIZEOF,
    "struct": STRUCT,
    "class": STRUCT,
    "enum": ENUM,
    "typedef": TYPEDEF,
    "using": USING,
    "namespace": NAMESPACE,
    "template": TEMPLATE,
}

# Flags.
AFTER_SPACE: Final = 1
STARTS_LINE: Final = 2
SPACING: Final = 3  # both of the above
NEVER_EXPAND: Final = 4  # a macro's name that was met inside that macro


class Token(Location):
    def __init__(self, source: Source, offset: int, kind: int, text: str, flags: int) -> None:
        self.source = source
        self.offset = offset
        self.kind = kind
        self.text = text
        self.flags = flags

    def with_flags(self, flags: int) -> Token:
        if flags == self.flags:
            return self
        return Token(self.source, self.offset, self.kind, self.text, flags)


class Directive(Token):
    """A whole `#pragma`, `#version` or `#extension` line. Its text is the word after the `#`."""

    def __init__(self, at: Token, text: str, operands: list[Token]) -> None:
        super().__init__(at.source, at.offset, DIRECTIVE, text, SPACING)
        self.operands = operands


def precedence(kind: int) -> int:
    """How tightly a binary operator binds, or 0 for any other token."""
    return kind >> 2 if LOGICAL_OR <= kind <= MULTIPLY else 0


def spell(tokens: list[Token]) -> str:
    """The text of some tokens, with one space wherever the source had any between them."""
    parts: list[str] = []
    for token in tokens:
        if parts and token.flags & AFTER_SPACE:
            parts.append(" ")
        parts.append(token.text)
    return "".join(parts)
