"""Splits a source into preprocessing tokens.

This is the hottest loop of the compiler, so it compares character codes and calls little.
"""

from __future__ import annotations

from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.tokens import Token
from wavec.support.diagnostics import fatal_at
from wavec.support.limits import MAX_TOKENS
from wavec.support.source import Location, Source

_TAB: Final = 9
_NEWLINE: Final = 10
_RETURN: Final = 13
_END_OF_FILE_MARK: Final = 26  # which DOS editors leave
_SPACE: Final = 32
_QUOTE: Final = 34
_HASH: Final = 35
_DOLLAR: Final = 36
_APOSTROPHE: Final = 39
_STAR: Final = 42
_PLUS: Final = 43
_MINUS: Final = 45
_DOT: Final = 46
_SLASH: Final = 47
_DIGIT_0: Final = 48
_DIGIT_9: Final = 57
_EQUALS: Final = 61
_UPPER_A: Final = 65
_UPPER_Z: Final = 90
_BACKSLASH: Final = 92
_UNDERSCORE: Final = 95
_LOWER_A: Final = 97
_LOWER_E: Final = 101
_LOWER_R: Final = 114
_LOWER_X: Final = 120
_LOWER_Z: Final = 122
_LOWER_CASE_BIT: Final = 32
_ASCII_END: Final = 128
_BYTE_ORDER_MARK: Final = 0xFEFF

_PUNCTUATORS: Final = {
    spelling: kind
    for spellings, kind in [
        ("(", tk.LEFT_PAREN),
        (")", tk.RIGHT_PAREN),
        ("[", tk.LEFT_BRACKET),
        ("]", tk.RIGHT_BRACKET),
        ("{", tk.LEFT_BRACE),
        ("}", tk.RIGHT_BRACE),
        (";", tk.SEMICOLON),
        (",", tk.COMMA),
        ("?", tk.QUESTION),
        (":", tk.COLON),
        ("::", tk.SCOPE),
        (".", tk.DOT),
        ("...", tk.ELLIPSIS),
        ("#", tk.HASH),
        ("##", tk.PASTE),
        ("!", tk.NOT),
        ("~", tk.TILDE),
        ("++ --", tk.INCREMENT),
        ("=", tk.ASSIGN),
        ("+= -= *= /= %= &= |= ^= <<= >>=", tk.COMPOUND_ASSIGN),
        ("||", tk.LOGICAL_OR),
        ("^^", tk.LOGICAL_XOR),
        ("&&", tk.LOGICAL_AND),
        ("|", tk.BIT_OR),
        ("^", tk.BIT_XOR),
        ("&", tk.BIT_AND),
        ("== !=", tk.EQUALITY),
        ("<", tk.LESS),
        (">", tk.GREATER),
        ("<= >=", tk.OR_EQUAL),
        ("<<", tk.SHIFT_LEFT),
        (">>", tk.SHIFT_RIGHT),
        ("+ -", tk.ADD),
        ("* / %", tk.MULTIPLY),
    ]
    for spelling in spellings.split()
}
_KIND_OF_CHARACTER: Final = bytes([_PUNCTUATORS.get(chr(c), tk.STRAY) for c in range(_ASCII_END)])


def tokenize(source: Source) -> list[Token]:
    """The tokens of a source, the last of which is an END that starts a line."""
    text, splices = _splice_lines(source.text)
    tokens = _scan(source, text)
    if splices:
        _restore_offsets(tokens, splices)
    last = tokens[-1]
    if last.kind != tk.END:
        too_long = f"the file exceeds the limit of {MAX_TOKENS} tokens"
        problem = "unterminated /* comment" if last.text == "/*" else too_long
        raise fatal_at(Location(source, last.offset), problem)
    return tokens


def tokenize_at(text: str, place: Location) -> list[Token]:
    """The tokens of text that the preprocessor made, with no END, all reported at `place`."""
    tokens = _scan(place.source, text)
    tokens.pop()
    for token in tokens:
        token.offset = place.offset
        token.flags &= tk.AFTER_SPACE
    return tokens


def _splice_lines(text: str) -> tuple[str, list[tuple[int, int]]]:
    """Join lines that end in a backslash. Also gives (new offset, total removed) of each join."""
    splices: list[tuple[int, int]] = []
    pieces: list[str] = []
    kept = removed = 0
    backslash = text.find("\\")
    while backslash >= 0:
        end = backslash + 1
        while end < len(text) and text[end] in " \t":
            end += 1
        if end < len(text) and text[end] == "\n":
            pieces.append(text[kept:backslash])
            kept = end + 1
            removed += kept - backslash
            splices.append((kept - removed, removed))
        backslash = text.find("\\", end)
    pieces.append(text[kept:])
    return "".join(pieces), splices


def _restore_offsets(tokens: list[Token], splices: list[tuple[int, int]]) -> None:
    passed = removed = 0
    for token in tokens:
        while passed < len(splices) and splices[passed][0] <= token.offset:
            removed = splices[passed][1]
            passed += 1
        token.offset += removed


def _scan(source: Source, text: str) -> list[Token]:
    """The last token is END, unless scanning had to stop at it."""
    length = len(text)
    text += "\n\0"  # so that looking ahead needs no bounds check
    tokens: list[Token] = []
    flags = tk.SPACING
    at = 0
    while at < length:
        if len(tokens) > MAX_TOKENS:
            return tokens
        start = at
        c = ord(text[at])
        at += 1
        if c == _SPACE:
            flags |= tk.AFTER_SPACE
            continue
        if c == _NEWLINE:
            flags = tk.SPACING
            continue
        if _is_letter(c):
            c = ord(text[at])
            while _is_letter(c) or _DIGIT_0 <= c <= _DIGIT_9:
                at += 1
                c = ord(text[at])
            word = text[start:at]
            tokens.append(Token(source, start, tk.KEYWORDS.get(word, tk.IDENTIFIER), word, flags))
            flags = 0
            continue
        following = ord(text[at])
        if _DIGIT_0 <= c <= _DIGIT_9 or (c == _DOT and _DIGIT_0 <= following <= _DIGIT_9):
            kind = tk.NUMBER
            at = _number_end(text, start)
        elif c == _SLASH and following == _SLASH:
            at = text.find("\n", at)
            continue
        elif c == _SLASH and following == _STAR:
            at = text.find("*/", at + 1) + 2
            if at < 2:
                tokens.append(Token(source, start, tk.STRAY, "/*", flags))
                return tokens
            flags |= tk.AFTER_SPACE
            continue
        elif c in (_QUOTE, _APOSTROPHE):
            at = _quoted_end(text, start)
            kind = tk.STRAY if at == start + 1 else tk.STRING if c == _QUOTE else tk.CHARACTER
        elif c < _SPACE or c >= _ASCII_END:
            if _is_blank(c):
                flags |= tk.AFTER_SPACE
                continue
            kind = tk.STRAY
        else:
            kind = _KIND_OF_CHARACTER[c]
            if kind >= tk.COLON and following in (c, _EQUALS):
                at = _operator_end(text, start)
                kind = _PUNCTUATORS[text[start:at]]
        spelling = text[start] if at == start + 1 else text[start:at]
        tokens.append(Token(source, start, kind, spelling, flags))
        flags = 0
    tokens.append(Token(source, len(text[:length].rstrip()), tk.END, "", tk.SPACING))
    return tokens


def _is_letter(c: int) -> bool:
    if c >= _LOWER_A:
        return c <= _LOWER_Z
    if c >= _UPPER_A:
        return c <= _UPPER_Z or c == _UNDERSCORE
    return c == _DOLLAR


def _is_blank(c: int) -> bool:
    if c < _SPACE:
        return _TAB <= c <= _RETURN or c == _END_OF_FILE_MARK
    return c == _BYTE_ORDER_MARK or chr(c).isspace()


def _operator_end(text: str, start: int) -> int:
    if text[start : start + 3] in _PUNCTUATORS:
        return start + 3
    return start + 2 if text[start : start + 2] in _PUNCTUATORS else start + 1


def _number_end(text: str, start: int) -> int:
    """C's preprocessing number, but a swizzle (`1.xxx`) ends it and `1.#INF` is one."""
    at = start + 1
    is_hexadecimal = ord(text[at]) | _LOWER_CASE_BIT == _LOWER_X
    while True:
        c = ord(text[at])
        if c == _DOT:
            following = ord(text[at + 1])
            if following in (_LOWER_X, _LOWER_R):
                return at
            if following == _HASH and text[at + 2 : at + 5] == "INF":
                at += 1
        elif c in (_PLUS, _MINUS):
            if is_hexadecimal or ord(text[at - 1]) | _LOWER_CASE_BIT != _LOWER_E:
                return at
        elif not (_DIGIT_0 <= c <= _DIGIT_9 or _is_letter(c)):
            return at
        at += 1


def _quoted_end(text: str, start: int) -> int:
    """Where a string or character ends, or just past its quote if the line ends first."""
    quote = ord(text[start])
    at = start + 1
    while True:
        c = ord(text[at])
        if c == quote:
            return at + 1
        if c == _NEWLINE:
            return start + 1
        at += 2 if c == _BACKSLASH and ord(text[at + 1]) != _NEWLINE else 1
