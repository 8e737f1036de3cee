"""A named stretch of a binary file, which knows how to say where it is damaged."""

from __future__ import annotations

import struct

from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import RecordedLocation


class Span:
    """Offsets given to its methods count from its start; those in errors, from the file's."""

    def __init__(
        self, data: bytes, path: str = "<input>", name: str = "bitcode", base: int = 0
    ) -> None:
        self.data = data
        self.path = path
        self.name = name
        self.base = base

    def error(self, offset: int, message: str) -> CompileError:
        where = f"{self.name}, offset {self.base + offset:#x}"
        return error_at(RecordedLocation(self.path), f"{where}: {message}")

    def take(self, offset: int, size: int) -> bytes:
        if offset + size > len(self.data):
            left = max(0, len(self.data) - offset)
            raise self.error(offset, f"{size} bytes are needed, but {left} are left")
        return self.data[offset : offset + size]

    def inner(self, offset: int, size: int, name: str) -> Span:
        renamed = Span(self.data, self.path, name, self.base)
        return Span(renamed.take(offset, size), self.path, name, self.base + offset)

    def words(self, offset: int, count: int) -> list[int]:
        return list(struct.unpack(f"<{count}I", self.take(offset, 4 * count)))

    def word(self, offset: int) -> int:
        return self.words(offset, 1)[0]

    def string(self, offset: int) -> str:
        end = self.data.find(b"\0", offset)
        if end < 0:
            raise self.error(offset, "a string has no end")
        return self.data[offset:end].decode("utf-8", "replace")


def pack_words(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)
