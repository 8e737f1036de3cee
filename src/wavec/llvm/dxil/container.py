"""The Direct3D container: a signed header, then parts with four-letter names."""

from __future__ import annotations

from typing import Final

from wavec.llvm.bitcode.span import Span, pack_words
from wavec.llvm.dxil.digest import validator_hash

MAGIC: Final = b"DXBC"
_SIGNED_FROM: Final = 20
_HEADER_SIZE: Final = 32
_PROGRAM_HEADER_SIZE: Final = 24
_BITCODE_HEADER_AT: Final = 8
_MAX_PARTS: Final = 256


def write_container(parts: list[tuple[bytes, bytes]]) -> bytes:
    offset = _HEADER_SIZE + 4 * len(parts)
    offsets: list[int] = []
    chunks: list[bytes] = []
    for name, data in parts:
        offsets.append(offset)
        chunks += [name, len(data).to_bytes(4, "little"), data]
        offset += 8 + len(data)
    signed = pack_words([1, offset, len(parts), *offsets]) + b"".join(chunks)
    return MAGIC + validator_hash(signed) + signed


def read_container(data: bytes, path: str = "<input>") -> dict[str, Span]:
    """The parts by name. The signature is not checked: old compilers leave it out."""
    header = Span(data, path, "container header")
    if header.take(0, 4) != MAGIC:
        raise header.error(0, "this is not a DXIL container")
    version, size, count = header.words(_SIGNED_FROM, 3)
    if version != 1:
        raise header.error(_SIGNED_FROM, f"unknown container version {version:#x}")
    if count > _MAX_PARTS:
        raise header.error(_SIGNED_FROM + 8, f"{count} parts are too many")
    parts: dict[str, Span] = {}
    for index, offset in enumerate(header.words(_HEADER_SIZE, count)):
        head = header.inner(offset, 8, f"header of part {index}")
        name = "".join([chr(c) if 32 < c < 127 else "?" for c in head.take(0, 4)])
        if name in parts or offset < _HEADER_SIZE + 4 * count:
            raise head.error(0, f"part {name} is repeated, or overlaps the container's header")
        parts[name] = header.inner(offset + 8, head.word(4), f"part {name}")
    if size > len(data):
        raise header.error(_SIGNED_FROM + 4, f"it claims {size} bytes, but has {len(data)}")
    return parts


def program_part(kind: int, shader_model: tuple[int, int], bitcode: bytes) -> bytes:
    """The content of a DXIL or STAT part."""
    version = kind << 16 | shader_model[0] << 4 | shader_model[1]
    head = pack_words([version, (_PROGRAM_HEADER_SIZE + len(bitcode)) // 4]) + b"DXIL"
    dxil_version = 1 << 8 | shader_model[1]
    offset = _PROGRAM_HEADER_SIZE - _BITCODE_HEADER_AT
    return head + pack_words([dxil_version, offset, len(bitcode)]) + bitcode


def program_bitcode(part: Span) -> Span:
    """The bitcode within a DXIL, STAT or ILDB part."""
    if part.take(_BITCODE_HEADER_AT, 4) != b"DXIL":
        raise part.error(_BITCODE_HEADER_AT, "the program header is missing")
    offset, size = part.words(_BITCODE_HEADER_AT + 8, 2)
    return part.inner(_BITCODE_HEADER_AT + offset, size, part.name)


def main_bitcode(parts: dict[str, Span], path: str) -> Span:
    if "DXIL" not in parts:
        legacy = "SHEX" in parts or "SHDR" in parts
        reason = "it holds shader model 5 bytecode, not DXIL" if legacy else "it has no DXIL part"
        raise Span(b"", path, "container header").error(_HEADER_SIZE, reason)
    return program_bitcode(parts["DXIL"])
