"""Small edits to a valid input, each at a level that gets past the reader's first checks.

An edit is three numbers: its kind, where it falls, and what it puts there.
"""

import re
import struct

from wavec.llvm.bitcode.bitstream import BitWriter, read_blocks
from wavec.llvm.bitcode.span import Span
from wavec.llvm.dxil.container import main_bitcode, read_container, write_container

KINDS = 8
ODD_WORDS = [
    *b"0 -1 1 2 3 33 65 255 65537 2147483648 4294967295 99999999999999999999 1e999 0.5 0x".split(),
    *rb"""( ) [ ] { } < > , ; : = " ' # % ! @ & * \ void null true undef [] {}""".split(),
    *(b"", b"\n", b"\0", b"\xff", "\N{SUPERSCRIPT TWO}".encode()),
]
ODD_NUMBERS = [0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF]
SPIRV_HEADER_WORDS = 5
PROGRAM_HEADER_BYTES = 24


def pick(items, number):
    return items[number % len(items)]


def text(data, edits):
    """Drops or repeats a line, or changes a word: most often to another of its kind."""
    for kind, where, what in edits:
        parts = list(re.finditer(rb".*\n" if kind < 2 else rb"[%@!]?[\w.]+|\S", data))
        if not parts:
            break
        part, other = pick(parts, where), pick(parts, what)[0]
        like = pick([each[0] for each in parts if _class_of(each[0]) == _class_of(part[0])], what)
        odd = pick(ODD_WORDS, what)
        number = str(pick(ODD_NUMBERS, what)).encode()
        renumbered = re.sub(rb"\d+", number, part[0], count=1) if part[0][-1:].isdigit() else like
        new = (b"", other + part[0], odd, other + b" " + part[0], renumbered, like, like, like)
        data = data[: part.start()] + new[kind] + data[part.end() :]
    return data


def _class_of(word):
    return re.sub(rb"\d", b"0", re.sub(rb"[^\W\d]", b"a", re.sub(rb"[^\w%@!]", b"+", word[:1])))


def _changed(number, other, kind, what):
    near = max(number + what % 9 - 4, 0)
    return (number ^ 1 << what % 32, pick(ODD_NUMBERS, what), other, near)[kind % 4] % 2**32


def _words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data[: len(data) & ~3]))


def _packed(words):
    return struct.pack(f"<{len(words)}I", *words)


def words(data, edits):
    numbers = _words(data)
    for kind, where, what in edits:
        at = where % len(numbers)
        numbers[at] = _changed(numbers[at], pick(numbers, what), kind, what)
    return _packed(numbers)


def _edit_list(items, at, other, kind, what):
    """Edits one of `items`, each a list that holds a code and then operands."""
    item = items[at]
    if kind == 4:
        items[at : at + 1] = pick([[], [item, list(item)], [list(other), item]], what)
    elif kind == 5:
        item[0] = other[0]
    elif kind == 6:
        item[1:] = item[1:-1] if what % 2 else [*item[1:], other[-1]]
    elif len(item) > 1:
        operand = 1 + (what >> 8) % (len(item) - 1)
        item[operand] = _changed(item[operand], pick(other, operand), kind, what)


def instructions(data, edits):
    """Edits SPIR-V, and keeps each instruction's length right."""
    numbers, at, items = _words(data), SPIRV_HEADER_WORDS, []
    while at < len(numbers):
        items.append([numbers[at] & 0xFFFF, *numbers[at + 1 : at + (numbers[at] >> 16)]])
        at += len(items[-1])
    for kind, where, what in edits:
        _edit_list(items, where % len(items), pick(items, what), kind, what)
    body = [word for item in items for word in (item[0] | len(item) << 16, *item[1:])]
    return _packed(numbers[:SPIRV_HEADER_WORDS] + body)


class _Block:
    """A block of bitcode, whose items are blocks and lists of numbers."""

    def __init__(self, record):
        self.id = record.code
        self.items = [
            [child.code, *child.numbers] if child.children is None else _Block(child)
            for child in record.children
        ]

    def places(self):
        for at, item in enumerate(self.items):
            yield from item.places() if isinstance(item, _Block) else [(self.items, at)]

    def write(self, writer):
        writer.enter(self.id)
        for item in self.items:
            item.write(writer) if isinstance(item, _Block) else writer.record(item[0], item[1:])
        writer.leave()


def records(data, edits):
    """Edits the bitcode of a DXIL container, and keeps the framing of both right."""
    parts = read_container(data)
    module = _Block(read_blocks(Span(main_bitcode(parts, "").data))[0])
    for kind, where, what in edits:
        items, at = pick(list(module.places()), where)
        other = pick([item for item in items if isinstance(item, list)], what)
        _edit_list(items, at, other, kind, what)
    writer = BitWriter()
    module.write(writer)
    bitcode = writer.finish()
    header = _words(parts["DXIL"].data[:PROGRAM_HEADER_BYTES])
    header[1], header[-1] = (PROGRAM_HEADER_BYTES + len(bitcode)) // 4, len(bitcode)
    contents = {name: part.data for name, part in parts.items()}
    contents["DXIL"] = _packed(header) + bitcode
    return write_container([(name.encode(), content) for name, content in contents.items()])
