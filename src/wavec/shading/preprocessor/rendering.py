"""Writes preprocessed tokens as text that compiles to the same program."""

from __future__ import annotations

from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.lexer import tokenize_at
from wavec.shading.literals import quote
from wavec.shading.tokens import Directive, Token, spell

_MOST_BLANK_LINES: Final = 8


def render(tokens: list[Token], line_markers: bool = True) -> str:
    """The text of `-P`. Its `#line` markers keep each token's file and line."""
    parts: list[str] = []
    path = ""
    line = 0
    previous: Token | None = None
    for token in tokens:
        if token.kind == tk.END:
            break
        token_path, token_line = token.source.presumed_position(token.offset)
        if (
            previous is None
            or token_path != path
            or token_line > line
            or token.flags & tk.STARTS_LINE
            or previous.kind == tk.DIRECTIVE
        ):
            gap = token_line - line
            if previous is not None and token_path == path and 0 < gap <= _MOST_BLANK_LINES:
                parts.append("\n" * gap)
            else:
                parts.append("" if previous is None else "\n")
                parts.append(f"#line {token_line} {quote(token_path)}\n" if line_markers else "")
            path, line = token_path, token_line
            if token.kind != tk.DIRECTIVE:
                indent = token.line_text()[: token.column() - 1]
                parts.append(indent if indent.isspace() else "")
        elif token.flags & tk.AFTER_SPACE or _would_merge(previous, token):
            parts.append(" ")
        if isinstance(token, Directive):
            parts.append(f"#{token.text} {spell(token.operands)}")
        else:
            parts.append(token.text)
        previous = token
    return "".join(parts) + "\n"


def _would_merge(left: Token, right: Token) -> bool:
    if left.kind == tk.DOT and right.kind == tk.DOT:  # a third would make an ellipsis
        return True
    tokens = tokenize_at(left.text + right.text, left)
    return len(tokens) != 2 or tokens[0].text != left.text
