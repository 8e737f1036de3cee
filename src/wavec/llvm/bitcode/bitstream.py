"""LLVM's bitstream: nested blocks of records, each a code and a list of numbers."""

from __future__ import annotations

from typing import Final

from wavec.llvm.bitcode.span import Span, pack_words
from wavec.support.diagnostics import CompileError

MAGIC: Final = b"BC\xc0\xde"

_END_BLOCK: Final = 0
_ENTER_BLOCK: Final = 1
_DEFINE_ABBREVIATION: Final = 2
_UNABBREVIATED: Final = 3
_FIRST_ABBREVIATION: Final = 4
_BLOCK_INFO: Final = 0

# How an abbreviation encodes a field.
_LITERAL: Final = 0
_FIXED: Final = 1
_VBR: Final = 2
_ARRAY: Final = 3
_CHAR6: Final = 4
_BLOB: Final = 5

_CHAR6_ALPHABET: Final = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_ID_WIDTH: Final = 3  # in every block that we write
_MAX_BLOCK_DEPTH: Final = 8


class BitWriter:
    """No field is wider than 30 bits, so the pending bits always fit a machine word."""

    def __init__(self) -> None:
        self._words = [int.from_bytes(MAGIC, "little")]
        self._pending = 0
        self._pending_count = 0
        self._open_blocks: list[int] = []

    def finish(self) -> bytes:
        return pack_words(self._words)

    def _bits(self, value: int, width: int) -> None:
        pending = self._pending | value << self._pending_count
        count = self._pending_count + width
        if count >= 32:
            self._words.append(pending & 0xFFFFFFFF)
            pending >>= 32
            count -= 32
        self._pending = pending
        self._pending_count = count

    def _align(self) -> None:
        if self._pending_count:
            self._bits(0, 32 - self._pending_count)

    def enter(self, block: int) -> None:
        self._bits(_ENTER_BLOCK, _ID_WIDTH if self._open_blocks else 2)
        self._bits(block | _ID_WIDTH << 8, 12)
        self._align()
        self._words.append(0)
        self._open_blocks.append(len(self._words))

    def leave(self) -> None:
        self._bits(_END_BLOCK, _ID_WIDTH)
        self._align()
        start = self._open_blocks.pop()
        self._words[start - 1] = len(self._words) - start

    def begin(self, code: int, count: int) -> None:
        """Start a record. `count` calls of `number` must follow."""
        if code < 32 and count < 32:
            self._bits(_UNABBREVIATED | (code | count << 6) << _ID_WIDTH, _ID_WIDTH + 12)
        else:
            self._bits(_UNABBREVIATED, _ID_WIDTH)
            self.number(code)
            self.number(count)

    def number(self, value: int) -> None:
        while value >= 1024:
            self._bits(value & 31 | (value & 992) << 1 | 0x820, 12)
            value >>= 10
        if value < 32:
            self._bits(value, 6)
        else:
            self._bits(value & 31 | (value & 992) << 1 | 32, 12)

    def record(self, code: int, numbers: list[int]) -> None:
        self.begin(code, len(numbers))
        for value in numbers:
            self.number(value)

    def define_text(self) -> None:
        """Define the block's one abbreviation, which `text` uses: a code, then bytes."""
        self._bits(_DEFINE_ABBREVIATION | 3 << _ID_WIDTH, _ID_WIDTH + 5)
        self._bits(_VBR << 1 | 6 << 4, 9)
        self._bits(_ARRAY << 1, 4)
        self._bits(_FIXED << 1 | 8 << 4, 9)

    def text(self, code: int, text: str, first: int = -1) -> None:
        """A record of characters, after the number `first` if it is given."""
        data = text.encode("utf-8", "surrogateescape")
        if first > 255:
            self.record(code, [first, *data])
            return
        self._bits(_FIRST_ABBREVIATION, _ID_WIDTH)
        self.number(code)
        size = len(data)
        self.number(size if first < 0 else size + 1)
        if first >= 0:
            self._bits(first, 8)
        index = 0
        while index + 3 <= size:
            self._bits(data[index] | data[index + 1] << 8 | data[index + 2] << 16, 24)
            index += 3
        while index < size:
            self._bits(data[index], 8)
            index += 1


class Record:
    """A record, or a block if it has `children`. Then `code` is the block's id."""

    def __init__(self, span: Span, offset: int, code: int, numbers: list[int]) -> None:
        self.span = span
        self.offset = offset
        self.code = code
        self.numbers = numbers
        self.children: list[Record] | None = None
        self._position = 0

    def error(self, message: str) -> CompileError:
        return self.span.error(self.offset, message)

    def left(self) -> int:
        return len(self.numbers) - self._position

    def next(self) -> int:
        if not self.left():
            raise self.error(f"a record with code {self.code} is too short")
        self._position += 1
        return self.numbers[self._position - 1]

    def optional(self) -> int:
        return self.next() if self.left() else 0

    def rest(self) -> list[int]:
        numbers = self.numbers[self._position :]
        self._position = len(self.numbers)
        return numbers

    def text(self) -> str:
        return self.decode(self.rest())

    def decode(self, numbers: list[int]) -> str:
        return bytes([number & 0xFF for number in numbers]).decode("utf-8", "surrogateescape")

    def index(self, number: int, count: int, what: str) -> int:
        if not 0 <= number < count:
            raise self.error(f"there is no {what} number {number}")
        return number


def read_blocks(span: Span) -> list[Record]:
    """The top-level blocks."""
    if span.take(0, 4) != MAGIC:
        raise span.error(0, "this is not LLVM bitcode")
    return _BitReader(span).top_level()


_Abbreviation = list[tuple[int, int]]


class _BitReader:
    def __init__(self, span: Span) -> None:
        self._span = span
        self._words = [*span.words(0, len(span.data) // 4), 0]
        self._position = 32
        self._end = 32 * (len(self._words) - 1)
        # Abbreviations can make numbers out of no bits at all, so their total is limited.
        self._budget = self._end
        self._shared: dict[int, list[_Abbreviation]] = {}

    def _error(self, message: str) -> CompileError:
        return self._span.error(self._position // 8, message)

    def _fixed(self, width: int) -> int:
        position = self._position
        if position + width > self._end:
            raise self._error("the data ends too early")
        self._position = position + width
        shift = position & 31
        value = self._words[position >> 5] >> shift
        if shift + width > 32:
            value |= self._words[(position >> 5) + 1] << 32 - shift
        return value & (1 << width) - 1

    def _vbr(self, width: int) -> int:
        more = 1 << width - 1
        value = 0
        shift = 0
        while shift < 64:
            chunk = self._fixed(width)
            value |= (chunk & more - 1) << shift
            if chunk < more:
                return value & 0xFFFFFFFFFFFFFFFF
            shift += width - 1
        raise self._error("a number is wider than 64 bits")

    def _align(self) -> None:
        self._position = self._position + 31 & ~31

    def _spend(self, count: int) -> int:
        self._budget -= count
        if self._budget < 0:
            raise self._error("a record is longer than the data allows")
        return count

    def top_level(self) -> list[Record]:
        blocks: list[Record] = []
        while self._end - self._position >= 64 and self._fixed(2) == _ENTER_BLOCK:
            blocks.append(self._block(0))
        return blocks

    def _block(self, depth: int) -> Record:
        block = Record(self._span, self._position // 8, self._vbr(8), [])
        width = self._vbr(4)
        self._align()
        length = 32 * self._fixed(32)
        end = self._position + length
        if depth > _MAX_BLOCK_DEPTH or not 2 <= width <= 32 or end > self._end:
            raise block.error("a block's header is invalid, or the block is cut short")
        children: list[Record] = []
        block.children = children
        abbreviations = list(self._shared.get(block.code, []))
        self._spend(len(abbreviations))
        defined = abbreviations
        while True:
            offset = self._position // 8
            id = self._fixed(width)
            if id == _END_BLOCK:
                self._align()
                if self._position != end:
                    raise block.error("a block does not end where its header says")
                return block
            if id == _ENTER_BLOCK:
                children.append(self._block(depth + 1))
            elif id == _DEFINE_ABBREVIATION:
                defined.append(self._abbreviation())
            else:
                numbers = self._numbers(id, abbreviations)
                record = Record(self._span, offset, numbers[0], numbers[1:])
                children.append(record)
                if block.code == _BLOCK_INFO and record.code == 1:
                    defined = self._shared.setdefault(record.next(), [])

    def _abbreviation(self) -> _Abbreviation:
        fields: _Abbreviation = []
        count = self._spend(self._vbr(5))
        for index in range(count):
            if self._fixed(1):
                fields.append((_LITERAL, self._vbr(8)))
                continue
            kind = self._fixed(3)
            width = self._vbr(5) if kind in (_FIXED, _VBR) else 0
            misplaced = (kind == _ARRAY and index != count - 2) or (
                kind == _BLOB and index != count - 1
            )
            if (
                misplaced
                or not _FIXED <= kind <= _BLOB
                or width > 32
                or (kind == _VBR and width == 1)
            ):
                raise self._error("an abbreviation is invalid")
            fields.append((_LITERAL, 0) if kind <= _VBR and not width else (kind, width))
        if not fields or fields[0][0] in (_ARRAY, _BLOB):
            raise self._error("an abbreviation has no code")
        return fields

    def _numbers(self, id: int, abbreviations: list[_Abbreviation]) -> list[int]:
        """A record's code and numbers."""
        if id == _UNABBREVIATED:
            code = self._vbr(6)
            return [code] + [self._vbr(6) for _ in range(self._spend(self._vbr(6)))]
        if id - _FIRST_ABBREVIATION >= len(abbreviations):
            raise self._error(f"abbreviation {id} is not defined")
        fields = abbreviations[id - _FIRST_ABBREVIATION]
        self._spend(len(fields))
        numbers: list[int] = []
        for kind, width in fields:
            if kind == _ARRAY:
                kind, width = fields[-1]
                return numbers + [
                    self._field(kind, width) for _ in range(self._spend(self._vbr(6)))
                ]
            if kind == _BLOB:
                size = self._spend(self._vbr(6))
                self._align()
                numbers += [self._fixed(8) for _ in range(size)]
                self._align()
            else:
                numbers.append(self._field(kind, width))
        return numbers

    def _field(self, kind: int, width: int) -> int:
        if kind == _FIXED:
            return self._fixed(width)
        if kind == _VBR:
            return self._vbr(width)
        return _CHAR6_ALPHABET[self._fixed(6)] if kind == _CHAR6 else width
