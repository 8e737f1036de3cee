"""The types of SSA values. Each exists once, so they compare by identity."""

from __future__ import annotations

from typing import Final

# A lane's value: a float for float types, otherwise the bits as an unsigned int.
Number = int | float


class Type:
    """A scalar type. Integers have no sign: operations do."""

    def __init__(self, name: str, bits: int, is_float: bool = False) -> None:
        self.name = name
        self.bits = bits
        self.is_float = is_float
        self.mask = (1 << bits) - 1
        self.sign_bit = (1 << bits) >> 1

    def signed(self, bits: int) -> int:
        """Read `bits` as two's complement."""
        return bits - self.mask - 1 if bits & self.sign_bit else bits

    def __repr__(self) -> str:
        return self.name


VOID: Final = Type("void", 0)
REF: Final = Type("ref", 0)  # a variable, or one resource of an array
BOOL: Final = Type("bool", 1)
I8: Final = Type("i8", 8)
I16: Final = Type("i16", 16)
I32: Final = Type("i32", 32)
I64: Final = Type("i64", 64)
F16: Final = Type("f16", 16, True)
F32: Final = Type("f32", 32, True)
F64: Final = Type("f64", 64, True)

INTEGERS: Final = {1: BOOL, 8: I8, 16: I16, 32: I32, 64: I64}
FLOATS: Final = {16: F16, 32: F32, 64: F64}
