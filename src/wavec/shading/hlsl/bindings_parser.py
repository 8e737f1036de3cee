"""The `register(...)` and `packoffset(...)` after a declarator."""

from __future__ import annotations

from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.literals import decode_number
from wavec.shading.syntax_tree import IntegerLiteral, Register
from wavec.shading.token_stream import TokenStream
from wavec.shading.tokens import Token
from wavec.support.diagnostics import error_at

_STAGE_OF_PROFILE: Final = {
    "vs": "vertex",
    "ps": "pixel",
    "cs": "compute",
    "gs": "geometry",
    "hs": "hull",
    "ds": "domain",
}
_COMPONENTS: Final = {"x": 0, "y": 1, "z": 2, "w": 3, "r": 0, "g": 1, "b": 2, "a": 3}


def parse_register(stream: TokenStream, stage: str) -> Register | None:
    """`register([profile,] t3[2], space1)`. None if the profile is that of another stage."""
    keyword = stream.advance()
    stream.expect(tk.LEFT_PAREN, "'(' after 'register'")
    profile_stage = _STAGE_OF_PROFILE.get(stream.token.text.partition("_")[0])
    if profile_stage is not None:
        stream.advance()
        stream.expect(tk.COMMA, "','")
    register = Register(keyword, "", 0, -1)
    word = stream.expect(tk.IDENTIFIER, "a register, such as 't0'")
    if word.text.startswith("space"):
        register.space = _number_after(word, "space")
    else:
        register.letter = word.text[0].lower()
        if register.letter not in "bcistu":
            raise error_at(word, "register type is unsupported: expected 'b', 'c', 's', 't' or 'u'")
        register.number = _number_after(word, register.letter)
        if stream.accept(tk.LEFT_BRACKET):
            offset = decode_number(stream.expect(tk.NUMBER, "an integer"))
            if not isinstance(offset, IntegerLiteral):
                raise error_at(offset.location, "expected an integer")
            register.number += offset.value
            stream.expect(tk.RIGHT_BRACKET, "']'")
        if stream.accept(tk.COMMA):
            register.space = _number_after(stream.expect(tk.IDENTIFIER, "'space'"), "space")
    stream.expect(tk.RIGHT_PAREN, "')'")
    return register if profile_stage is None or stage in ("", profile_stage) else None


def parse_pack_offset(stream: TokenStream) -> int:
    """`packoffset(c1.y)`, in bytes."""
    stream.advance()
    stream.expect(tk.LEFT_PAREN, "'(' after 'packoffset'")
    offset = 16 * _number_after(stream.expect(tk.IDENTIFIER, "a register, such as 'c0'"), "c")
    if stream.accept(tk.DOT):
        if stream.token.text not in _COMPONENTS:
            raise stream.expected("'x', 'y', 'z' or 'w'")
        offset += 4 * _COMPONENTS[stream.advance().text]
    stream.expect(tk.RIGHT_PAREN, "')'")
    return offset


def _number_after(word: Token, prefix: str) -> int:
    digits = word.text[len(prefix) :]
    if not word.text.lower().startswith(prefix) or not digits.isdigit():
        raise error_at(word, f"expected '{prefix}' followed by a number")
    if len(digits) > 10 or int(digits) > 0xFFFFFFFF:
        raise error_at(word, f"the number in '{word.text}' is too large")
    return int(digits)
