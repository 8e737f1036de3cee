"""Writes a program as an HSA code object: the ELF shared object that ROCm loads."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import msgpack

from wavec.amdgpu.isa.descriptor import DESCRIPTOR_SIZE, encode_descriptor
from wavec.amdgpu.isa.layout import lay_out, pack_data
from wavec.amdgpu.isa.model import KERNEL_ALIGNMENT, Align, Program
from wavec.ir.layout import round_up
from wavec.support.diagnostics import error_at

_MACHINES = {"gfx900": 0x2C, "gfx1010": 0x33, "gfx1030": 0x36}
_XNACK_ANY = 0x100
_EM_AMDGPU, _ET_DYN, _OSABI_HSA, _NT_METADATA = 224, 3, 64, 32
_PROGBITS, _STRTAB, _HASH, _DYNAMIC, _NOTE, _DYNSYM = 1, 3, 5, 6, 7, 11
_WRITE, _ALLOC, _EXECUTE = 1, 2, 4
_PT_LOAD, _PT_DYNAMIC, _PT_NOTE, _PT_PHDR = 1, 2, 4, 6
_PF_X, _PF_W, _PF_R = 1, 2, 4
_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SYMENT = 4, 5, 6, 10, 11
_GLOBAL_OBJECT, _GLOBAL_FUNCTION, _PROTECTED = 0x11, 0x12, 3
_PAGE = 0x1000

_HEADER = struct.Struct("<4s5B7xHHIQQQIHHHHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_SEGMENT_COUNT = 6
_DYNAMIC_SIZE = 6 * 16


@dataclass
class _Section:
    name: str
    type: int
    flags: int
    alignment: int
    contents: bytes
    link: int = 0
    info: int = 0
    entry_size: int = 0
    offset: int = 0
    address: int = 0

    @property
    def end(self) -> int:
        return self.offset + len(self.contents)


def write_code_object(program: Program) -> bytes:
    """The contents of a `.hsaco` file. It exports each kernel and its descriptor, `NAME.kd`."""
    names = [name + suffix for name in program.kernels for suffix in ("", ".kd")]
    strings, name_offsets = _string_table(names)
    data = pack_data(program)[0]
    alignment = max([DESCRIPTOR_SIZE, *(a.size for a in program.data if isinstance(a, Align))])
    data += bytes(-len(data) % DESCRIPTOR_SIZE)

    # Contents that depend on addresses start as blanks of the right size.
    note = _Section(".note", _NOTE, _ALLOC, 4, _metadata_note(program))
    symbols = _Section(".dynsym", _DYNSYM, _ALLOC, 8, bytes(_SYMBOL.size * (len(names) + 1)))
    hashes = _Section(".hash", _HASH, _ALLOC, 4, _hash_table(len(names)), entry_size=4)
    text = _Section(".dynstr", _STRTAB, _ALLOC, 1, strings)
    blank_descriptors = bytes(DESCRIPTOR_SIZE * len(program.kernels))
    rodata = _Section(".rodata", _PROGBITS, _ALLOC, alignment, data + blank_descriptors)
    code = _Section(".text", _PROGBITS, _ALLOC | _EXECUTE, KERNEL_ALIGNMENT, lay_out(program).code)
    dynamic = _Section(
        ".dynamic", _DYNAMIC, _ALLOC | _WRITE, 8, bytes(_DYNAMIC_SIZE), entry_size=16
    )
    titles = _Section(".shstrtab", _STRTAB, 0, 1, b"")
    sections = [note, symbols, hashes, text, rodata, code, dynamic, titles]
    index = {section.name: number for number, section in enumerate(sections, 1)}
    titles.contents, title_offsets = _string_table(list(index))
    symbols.link = dynamic.link = index[".dynstr"]
    symbols.info, symbols.entry_size, hashes.link = 1, _SYMBOL.size, index[".dynsym"]
    _place(sections)

    layout = lay_out(program, code.address, rodata.address)
    code.contents, rodata.contents, symbols.contents = layout.code, data, bytes(_SYMBOL.size)
    ends = [*(layout.symbols[name] for name in program.kernels), code.address + len(layout.code)]
    for name, directives in program.kernels.items():
        entry, descriptor = layout.symbols[name], rodata.address + len(rodata.contents)
        if entry % KERNEL_ALIGNMENT:
            raise error_at(None, f"kernel '{name}' must be aligned to {KERNEL_ALIGNMENT} bytes")
        rodata.contents += encode_descriptor(directives, program.target, entry - descriptor)
        code_size = min((end for end in ends if end > entry), default=entry) - entry
        for symbol, kind, section, address, size in (
            (name, _GLOBAL_FUNCTION, ".text", entry, code_size),
            (f"{name}.kd", _GLOBAL_OBJECT, ".rodata", descriptor, DESCRIPTOR_SIZE),
        ):
            symbols.contents += _SYMBOL.pack(
                name_offsets[symbol], kind, _PROTECTED, index[section], address, size
            )
    tags = {
        _DT_SYMTAB: symbols.address,
        _DT_SYMENT: _SYMBOL.size,
        _DT_STRTAB: text.address,
        _DT_STRSZ: len(strings),
        _DT_HASH: hashes.address,
        0: 0,
    }
    dynamic.contents = b"".join(struct.pack("<QQ", *tag) for tag in tags.items())

    table_size = _SEGMENT.size * _SEGMENT_COUNT
    segments = [
        _SEGMENT.pack(_PT_PHDR, _PF_R, *[_HEADER.size] * 3, table_size, table_size, 8),
        _SEGMENT.pack(_PT_LOAD, _PF_R, 0, 0, 0, rodata.end, rodata.end, _PAGE),
        _segment(_PT_LOAD, _PF_R | _PF_X, code, _PAGE),
        _segment(_PT_LOAD, _PF_R | _PF_W, dynamic, _PAGE),
        _segment(_PT_DYNAMIC, _PF_R | _PF_W, dynamic, 8),
        _segment(_PT_NOTE, _PF_R, note, 4),
    ]
    table_offset = round_up(titles.end, 8)
    image = bytearray(_header(program, table_offset, len(sections) + 1) + b"".join(segments))
    for part in sections:
        image += bytes(part.offset - len(image)) + part.contents
    image += bytes(table_offset - len(image) + _SECTION.size)
    for part in sections:
        place = (part.address, part.offset, len(part.contents))
        details = (part.link, part.info, part.alignment, part.entry_size)
        image += _SECTION.pack(title_offsets[part.name], part.type, part.flags, *place, *details)
    return bytes(image)


def _place(sections: list[_Section]) -> None:
    """Pack the sections in the file, but start a new page of memory where permissions change."""
    offset, gap, flags = _HEADER.size + _SEGMENT.size * _SEGMENT_COUNT, 0, _ALLOC
    for section in sections:
        gap += _PAGE * (section.flags != flags)
        section.offset = round_up(offset, section.alignment)
        section.address = section.offset + gap if section.flags else 0
        offset, flags = section.end, section.flags


def _header(program: Program, table_offset: int, section_count: int) -> bytes:
    flags = _MACHINES[program.target.processor] | _XNACK_ANY * program.target.may_replay
    identity = (b"\x7fELF", 2, 1, 1, _OSABI_HSA, program.code_object_version - 2)
    sizes = (_HEADER.size, _SEGMENT.size, _SEGMENT_COUNT, _SECTION.size, section_count)
    tables = (_HEADER.size, table_offset)
    return _HEADER.pack(
        *identity, _ET_DYN, _EM_AMDGPU, 1, 0, *tables, flags, *sizes, section_count - 1
    )


def _segment(kind: int, flags: int, section: _Section, alignment: int) -> bytes:
    address, size = section.address, len(section.contents)
    return _SEGMENT.pack(kind, flags, section.offset, address, address, size, size, alignment)


def _string_table(names: list[str]) -> tuple[bytes, dict[str, int]]:
    table, offsets = b"\0", {}
    for name in names:
        offsets[name] = len(table)
        table += name.encode() + b"\0"
    return table, offsets


def _hash_table(count: int) -> bytes:
    """One bucket, whose chain holds every symbol."""
    words = [1, count + 1, count, 0, *range(count)]
    return struct.pack(f"<{len(words)}I", *words)


def _metadata_note(program: Program) -> bytes:
    try:
        packed: bytes = msgpack.packb(_with_sorted_keys(program.metadata))
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise error_at(None, "the metadata holds a value that MessagePack cannot") from None
    header = struct.pack("<III8s", len("AMDGPU\0"), len(packed), _NT_METADATA, b"AMDGPU")
    return header + packed + bytes(-len(packed) % 4)


def _with_sorted_keys(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_sorted_keys(value[key]) for key in sorted(value, key=str)}
    return [_with_sorted_keys(item) for item in value] if isinstance(value, list) else value
