"""How names, strings, types and numbers are spelled in LLVM text."""

from __future__ import annotations

import struct
from typing import Final

from wavec.llvm import model
from wavec.llvm.model import FloatConstant, Type

_NAME_CHARACTERS: Final = frozenset(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
)


def quote_bytes(data: bytes) -> str:
    plain = [chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in data]
    return '"' + "".join(plain) + '"'


def quote(text: str) -> str:
    return quote_bytes(text.encode("utf-8", "surrogateescape"))


def spell_name(name: str) -> str:
    return name if _NAME_CHARACTERS.issuperset(name) and not name[:1].isdigit() else quote(name)


def spell_type(type: Type) -> str:
    kind = type.kind
    if kind == model.POINTER:
        space = f" addrspace({type.size})" if type.size else ""
        return f"ptr{space}" if type.element is None else f"{spell_type(type.element)}{space}*"
    if kind == model.ARRAY:
        return f"[{type.size} x {spell_type(type.inner())}]"
    if kind == model.VECTOR:
        return f"<{type.size} x {spell_type(type.inner())}>"
    if kind == model.STRUCT:
        if not type.name:
            return spell_struct_body(type)
        return "%" + (type.name if type.name.isdigit() else spell_name(type.name))
    members = [spell_type(member) for member in type.members]
    if kind == model.FUNCTION:
        return f"{spell_type(type.inner())} ({', '.join(members + ['...'] * type.variadic)})"
    if kind == model.TARGET:
        return f"target({', '.join([quote(type.name), *members, *map(str, type.numbers)])})"
    return type.name


def spell_struct_body(type: Type) -> str:
    if type.opaque:
        return "opaque"
    return spell_braces([spell_type(member) for member in type.members], type.packed)


def spell_braces(items: list[str], packed: bool) -> str:
    braced = "{ " + ", ".join(items) + " }" if items else "{}"
    return f"<{braced}>" if packed else braced


def spell_float(constant: FloatConstant) -> str:
    """Six decimals where they are exact. Otherwise, even for a `float`, the bits of a double."""
    type, bits = constant.type, constant.bits
    if type.size == 16:
        return f"0x{'H' if type is model.HALF else 'R'}{bits:04X}"
    number = constant.number()
    decimal = format(number, "e")
    if decimal[-1].isdigit() and float(decimal) == number:
        return decimal
    if type is model.FLOAT:
        bits = model.float_bits(model.DOUBLE, number)
    return f"0x{bits:016X}"


def parse_float(type: Type, token: str) -> int | None:
    """The bits of a floating-point literal, or None if it is not one."""
    try:
        if token.startswith(("0xH", "0xR")):
            return int(token[3:], 16) if type.size == 16 else None
        if token.startswith("0x"):
            bits = int(token, 16)
        elif token.lstrip("+-")[:1].isdigit():
            bits = model.float_bits(model.DOUBLE, float(token))
        else:
            return None
        number: float = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    except (ValueError, OverflowError):
        return None
    if type is model.DOUBLE:
        return bits
    if type is model.HALF:
        return model.float_bits(type, number)
    single = model.float_bits(model.FLOAT, number)
    return single if type is model.FLOAT else single >> 16
