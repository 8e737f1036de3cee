"""The part of a printer that needs no function: types, constants and structs.

Each language's printer fills in the methods that raise NotImplementedError.
"""

from __future__ import annotations

import math
from typing import Final

from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    Member,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.module import Module
from wavec.ir.nodes import Const, const_bits
from wavec.ir.numerics import float_to_bits
from wavec.ir.types import BOOL, F16, F32, F64, I32, INTEGERS, Type
from wavec.shading.printing.layouts import in_memory_order
from wavec.shading.printing.names import Names
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.signs import stored_sign
from wavec.shading.printing.statements import INDENT
from wavec.shading.printing.syntax import PRIMARY, SIGNED, UNARY, UNSIGNED, Expr, is_integer
from wavec.support.diagnostics import CompileError, Diagnostics, error_at
from wavec.support.source import Location

_SMALLEST_NORMAL: Final = {F16: 2.0**-14, F32: 2.0**-126, F64: 2.0**-1022}


class Spelling:
    def __init__(
        self,
        module: Module,
        options: TextOptions,
        diagnostics: Diagnostics,
        language: str,
        reserved: frozenset[str],
    ) -> None:
        self.module = module
        self.options = options
        self.diagnostics = diagnostics
        self.language = language  # for messages
        self.names = Names(reserved)
        self.location: Location | None = None
        self.suffixes: dict[Type, tuple[str, str]] = {}  # of signed and of unsigned literals
        self.struct_definitions: list[list[str]] = []
        self.member_names: dict[StructType, list[str]] = {}
        self._struct_names: dict[StructType, str] = {}
        self._struct_by_text: dict[str, str] = {}

    def type_name(self, type: Type, sign: int, count: int = 1) -> str:
        raise NotImplementedError

    def matrix_name(self, matrix: MatrixType) -> str:
        raise NotImplementedError

    def bitcast(self, value: Expr, type: Type, sign: int) -> Expr:
        raise NotImplementedError

    def length_text(self, array: ArrayType) -> str:
        raise NotImplementedError

    def unsupported(self, what: str) -> CompileError:
        return error_at(self.location, f"{what} cannot be written in {self.language}")

    # Values

    def construct(self, value: Expr, type: Type, sign: int, count: int) -> Expr:
        """A conversion, or a vector of one scalar."""
        return Expr(f"{self.type_name(type, sign, count)}({value.text})", type, sign, count)

    def cast(self, value: Expr, type: Type, sign: int) -> Expr:
        if value.type is type and (value.sign == sign or not is_integer(type)):
            return value
        return self.construct(value, type, sign, value.count)

    def splat(self, value: Expr, count: int) -> Expr:
        return self.construct(value, value.type, value.sign, count)

    def number(self, type: Type, bits: int, sign: int) -> Expr:
        """The literal with this encoding."""
        known = const_bits(type, bits)
        if type is BOOL:
            return Expr("true" if bits else "false", BOOL)
        name = self.type_name(type, sign)
        if type.is_float:
            value = float(known.number())
            if not math.isfinite(value) or 0 < abs(value) < _SMALLEST_NORMAL[type]:
                return self.by_encoding(known)
            text = _decimal(type, value)
        elif sign == SIGNED and known.bits == type.sign_bit and type.bits >= I32.bits:
            return self.cast(self.number(type, bits, UNSIGNED), type, SIGNED)
        else:
            text = str(known.signed()) if sign == SIGNED else _unsigned(known)
        if type not in self.suffixes:
            return Expr(f"{name}({text})", type, sign)
        text += self.suffixes[type][0 if sign == SIGNED else 1]
        return Expr(text, type, sign, 1, UNARY if text[0] == "-" else PRIMARY)

    def by_encoding(self, known: Const) -> Expr:
        """A float that has no literal, or one that compilers flush to zero."""
        bits = self.number(INTEGERS[known.type.bits], known.bits, UNSIGNED)
        return self.bitcast(bits, known.type, UNSIGNED)

    # Types of memory

    def memory_name(self, type: MemoryType) -> str:
        """Of anything but an array."""
        if isinstance(type, ScalarType):
            return self.type_name(type.type, stored_sign(type))
        if isinstance(type, VectorType):
            return self.type_name(type.element.type, stored_sign(type), type.count)
        if isinstance(type, MatrixType):
            return self.matrix_name(type)
        assert isinstance(type, StructType)
        return self._struct_name(type)

    def declaration(self, type: MemoryType, name: str) -> str:
        """`float name[4]`, or with no name `float[4]`."""
        extents = ""
        while isinstance(type, ArrayType):
            extents += f"[{self.length_text(type)}]"
            type = type.element
        return f"{self.memory_name(type)}{' ' if name else ''}{name}{extents}"

    def member_declaration(self, member: Member, name: str) -> str:
        return self.declaration(member.type, name)

    def name_members(self, struct: StructType, scope: Names | None = None) -> dict[Member, str]:
        """In a scope of their own, members must still not hide the types of their neighbours."""
        if scope is None:
            scope = Names(self.names.reserved)
            for member in in_memory_order(struct):
                scope.taken.add(self.declaration(member.type, "").partition("[")[0])
        names = self.member_names[struct] = [scope.claim(x.name or "m") for x in struct.members]
        return {member: names[index] for index, member in enumerate(struct.members)}

    def _struct_name(self, struct: StructType) -> str:
        if struct not in self._struct_names:
            names = self.name_members(struct)
            members = in_memory_order(struct)
            body = [f"{INDENT}{self.member_declaration(x, names[x])};" for x in members]
            text = "\n".join([struct.name, *body])
            if text not in self._struct_by_text:
                name = self._struct_by_text[text] = self.names.claim(struct.name or "Struct")
                self.struct_definitions.append([f"struct {name} {{", *body, "};"])
            self._struct_names[struct] = self._struct_by_text[text]
        return self._struct_names[struct]


def _unsigned(known: Const) -> str:
    """Masks read best in hexadecimal."""
    bits = known.bits
    return f"0x{bits:x}" if bits > 0xFFFF or (bits >= 0xFF and not bits & bits + 1) else str(bits)


def _decimal(type: Type, value: float) -> str:
    """The fewest digits that give the value back, also where a half is truncated, as by glslang."""
    bits = float_to_bits(type, value)
    for digits in range(1, 18):
        short = float(f"{value:.{digits}g}")
        if float_to_bits(type, short) == bits and (type.bits > 16 or abs(short) >= abs(value)):
            break
    text = repr(short)
    return text if "." in text else text.replace("e", ".0e")
