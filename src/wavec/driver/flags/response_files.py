"""Response files: `@FILE` stands for the words in that file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from wavec.support.diagnostics import UsageError
from wavec.support.files import decode_text
from wavec.support.limits import MAX_SOURCE_BYTES

_MAX_FILES: Final = 256  # for one command line, which also ends a file that names itself


def expand_response_files(words: Sequence[str]) -> list[str]:
    expanded: list[str] = []
    pending = list(reversed(words))
    files_read = 0
    while pending:
        word = pending.pop()
        if len(word) < 2 or word[0] != "@":
            expanded.append(word)
            continue
        files_read += 1
        if files_read > _MAX_FILES:
            raise UsageError(f"too many response files; does '{word[1:]}' name itself?")
        try:
            with open(word[1:], "rb") as stream:
                text = decode_text(stream.read(MAX_SOURCE_BYTES))
        except OSError as error:
            raise UsageError(f"cannot read response file '{word[1:]}': {error.strerror}") from None
        for line in reversed(text.split("\n")):
            pending += reversed(_split_line(line))
    return expanded


def _split_line(line: str) -> list[str]:
    """Split at spaces outside quotes, up to a `#` comment.

    A backslash escapes only a double quote, so that Windows paths need no doubling.
    """
    import re

    words = []
    for word in re.findall(r"""(?:\\"|"(?:\\"|[^"])*"|'[^']*'|\S)+""", line):
        if word.startswith("#"):
            break
        pieces = re.findall(r"""\\(")|"((?:\\"|[^"])*)"|'([^']*)'|(.)""", word)
        words.append("".join(a + b.replace('\\"', '"') + c + d for a, b, c, d in pieces))
    return words
