"""Splits a binary module into instructions."""

from __future__ import annotations

import struct
from typing import Final

from wavec.spirv.grammar import opcode_name
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import RecordedLocation

MAGIC: Final = 0x07230203
_HEADER_WORDS: Final = 5


class Instruction:
    def __init__(self, path: str, offset: int, opcode: int, operands: list[int]) -> None:
        self.path = path
        self.offset = offset  # in words, from the start of the file
        self.opcode = opcode
        self.operands = operands

    def error(self, message: str) -> CompileError:
        where = f"word {self.offset}, {opcode_name(self.opcode)}"
        return error_at(RecordedLocation(self.path), f"{where}: {message}")

    def operand(self, index: int) -> int:
        if index >= len(self.operands):
            raise self.error("an operand is missing")
        return self.operands[index]

    def string(self, start: int) -> tuple[str, int]:
        """The string that starts at an operand, and the index of the operand after it."""
        for end in range(start, len(self.operands)):
            if not self.operands[end] >> 24:
                data = struct.pack(f"<{end + 1 - start}I", *self.operands[start : end + 1])
                return data.partition(b"\0")[0].decode("utf-8", "replace"), end + 1
        raise self.error("a string has no end")


class Binary:
    """A module of either byte order."""

    def __init__(self, data: bytes, path: str) -> None:
        location = RecordedLocation(path)
        order = ">" if data[:4] == MAGIC.to_bytes(4, "big") else "<"
        words: list[int] = list(struct.unpack_from(f"{order}{len(data) // 4}I", data))
        if not words or words[0] != MAGIC:
            raise error_at(location, "word 0: this is not a SPIR-V module")
        if len(words) < _HEADER_WORDS or len(data) % 4:
            raise error_at(location, f"word {len(words)}: the module is cut short")
        self.version = (words[1] >> 16 & 0xFF, words[1] >> 8 & 0xFF)
        self.bound = words[3]
        self.instructions: list[Instruction] = []
        at = _HEADER_WORDS
        while at < len(words):
            count = words[at] >> 16
            instruction = Instruction(path, at, words[at] & 0xFFFF, words[at + 1 : at + count])
            if not count:
                raise instruction.error("its word count is 0")
            if at + count > len(words):
                raise instruction.error("the module is cut short")
            self.instructions.append(instruction)
            at += count
