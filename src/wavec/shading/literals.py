"""The values of number, character and string tokens."""

from __future__ import annotations

from typing import Final

from wavec.shading.syntax_tree import Expression, FloatLiteral, IntegerLiteral
from wavec.shading.tokens import Token
from wavec.support.diagnostics import error_at

_OCTAL_DIGITS: Final = "01234567"
_HEXADECIMAL_DIGITS: Final = "0123456789abcdefABCDEF"
_INTEGER_SUFFIXES: Final = {
    "": "",
    "u": "u",
    "l": "l",
    "ul": "ul",
    "lu": "ul",
    "ll": "ll",
    "ull": "ull",
    "llu": "ull",
}
_FLOAT_SUFFIXES: Final = {
    "": "",
    **dict.fromkeys(["h", "hf", "f16"], "h"),
    **dict.fromkeys(["f", "f32"], "f"),
    **dict.fromkeys(["l", "lf", "f64"], "l"),
}
_ESCAPES: Final = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def decode_number(token: Token) -> Expression:
    """An `IntegerLiteral` or a `FloatLiteral`."""
    text = token.text
    end = _decimal_end(text, 0)
    if end == len(text):
        if end == 1:
            return IntegerLiteral(token, ord(text[0]) - ord("0"), "", 10)
    elif text[end] in ".eE":
        return _decode_float(token, end)
    if text[0] != "0":
        return _decode_integer(token, 0, end, 10)
    if text[1] in "xX":
        return _decode_integer(token, 2, _run_end(text, 2, _HEXADECIMAL_DIGITS, len(text)), 16)
    if text[1] in "bB":
        return _decode_integer(token, 2, _run_end(text, 2, "01", len(text)), 2)
    valid = _run_end(text, 0, _OCTAL_DIGITS, end)
    if valid < end:
        raise error_at(token, f"invalid digit '{text[valid]}' in octal constant")
    return _decode_integer(token, 0, end, 8 if end > 1 else 10)


def _decimal_end(text: str, at: int) -> int:
    while at < len(text) and ord("0") <= ord(text[at]) <= ord("9"):
        at += 1
    return at


def _run_end(text: str, at: int, characters: str, limit: int) -> int:
    while at < limit and text[at] in characters:
        at += 1
    return at


def _decode_integer(token: Token, start: int, end: int, base: int) -> IntegerLiteral:
    text = token.text
    if start == end:
        raise error_at(token, f"invalid suffix '{text[1:]}' on integer constant")
    suffix = "" if end == len(text) else _INTEGER_SUFFIXES.get(text[end:].lower())
    if suffix is None:
        raise error_at(token, f"invalid suffix '{text[end:]}' on integer constant")
    # Python refuses to convert thousands of decimal digits.
    value = -1 if base == 10 and end > 20 else int(text[start:end], base)
    if value < 0 or value.bit_length() > 64:
        raise error_at(token, "integer literal is too large to be represented in any integer type")
    return IntegerLiteral(token, value, suffix, base)


def _decode_float(token: Token, end: int) -> FloatLiteral:
    text = token.text
    if text[end] == ".":
        end = _decimal_end(text, end + 1)
    if end == len(text):
        return FloatLiteral(token, float(text), "")
    if text[end] in "eE":
        digits = end + 2 if text[end + 1 : end + 2] in ("+", "-") else end + 1
        end = _decimal_end(text, digits)
        if end == digits:
            raise error_at(token, "exponent has no digits")
    value = float(text[:end])
    if end < len(text) and text[end] == "#":
        value = float("inf")
        end += len("#INF")
    suffix = _FLOAT_SUFFIXES.get(text[end:].lower())
    if suffix is None:
        raise error_at(token, f"invalid suffix '{text[end:]}' on floating constant")
    return FloatLiteral(token, value, suffix)


def decode_character(token: Token) -> IntegerLiteral:
    value = decode_string(token)
    if len(value) != 1:
        raise error_at(token, "a character constant must hold exactly one character")
    return IntegerLiteral(token, ord(value), "", 10)


def decode_string(token: Token) -> str:
    """What stands between the quotes, with its escapes decoded."""
    text = token.text[1:-1]
    parts: list[str] = []
    done = 0
    while (backslash := text.find("\\", done)) >= 0:
        parts.append(text[done:backslash])
        letter = text[backslash + 1]
        done = backslash + 2
        if letter in _OCTAL_DIGITS:
            done = _run_end(text, done, _OCTAL_DIGITS, min(done + 2, len(text)))
            parts.append(chr(int(text[backslash + 1 : done], 8)))
        elif letter == "x":
            done = _run_end(text, done, _HEXADECIMAL_DIGITS, min(done + 2, len(text)))
            if done == backslash + 2:
                raise error_at(token, "\\x used with no following hex digits")
            parts.append(chr(int(text[backslash + 2 : done], 16)))
        else:
            parts.append(_ESCAPES.get(letter, letter))
    parts.append(text[done:])
    return "".join(parts)


def quote(text: str) -> str:
    """The string literal that means `text`."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
