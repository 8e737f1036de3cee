"""Commands as text, quoted as the system's own shell has them."""

from __future__ import annotations

import re
import shlex
import sys
from typing import Final

# On Windows. Single quotes count only around a whole word, since a path may hold an apostrophe.
_WORD: Final = re.compile(r"""'([^']*)'(?=\s|$)|((?:\\\\|\\"|"(?:\\.|[^"\\])*"|[^\s"])+)|(")""")
_QUOTE: Final = re.compile(r'(\\*)"')
_PLAIN: Final = re.compile(r"[\w/\\:.=+-]+")


def split_command(command: str) -> list[str]:
    """On Windows, a backslash escapes only before a double quote. Raises ValueError."""
    if sys.platform != "win32":
        return shlex.split(command)
    words = []
    for literal, word, stray_quote in _WORD.findall(command):
        if stray_quote:
            raise ValueError("No closing quotation")
        words.append(literal or _QUOTE.sub(_unescaped, word))
    return words


def _unescaped(quote: re.Match[str]) -> str:
    pairs, is_escaped = divmod(len(quote[1]), 2)
    return "\\" * pairs + '"' * is_escaped


def join_command(words: list[str]) -> str:
    """For a person to paste."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(word if _PLAIN.fullmatch(word) else _quoted(word) for word in words)


def _quoted(word: str) -> str:
    escaped = re.sub(r'(\\*)("|\Z)', lambda end: end[1] * 2 + '\\"' * len(end[2]), word)
    return f'"{escaped}"'
