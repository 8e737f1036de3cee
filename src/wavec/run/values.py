"""What a lane holds, and how it is stored as bytes."""

from __future__ import annotations

import struct
from typing import Final

from wavec.ir.nodes import Op
from wavec.ir.numerics import float_from_bits, float_to_bits
from wavec.ir.types import F16, F32, F64, Number, Type


class Undefined:
    """A value that the shader may not rely on, with the `reason` and the `op` that made it so.

    A run goes on with `guess`, which is what a typical GPU has there. Only the bits set in
    `unknown` are in doubt, so that one bitfield of an unset word can be written and read.
    """

    def __init__(self, reason: str, op: Op | None, guess: Number, unknown: int = -1) -> None:
        self.reason = reason
        self.op = op
        self.guess = guess
        self.unknown = unknown

    def spread(self, guess: Number) -> Undefined:
        """Another value, computed from this one."""
        return Undefined(self.reason, self.op, guess)

    def __repr__(self) -> str:
        return "undefined"


Lane = int | float | Undefined

_CODECS: Final = {
    8: struct.Struct("<B"),
    16: struct.Struct("<H"),
    32: struct.Struct("<I"),
    64: struct.Struct("<Q"),
}
_FLOAT_CODECS: Final = {
    F16: struct.Struct("<e"),
    F32: struct.Struct("<f"),
    F64: struct.Struct("<d"),
}


def zero(type: Type) -> Number:
    if type.is_float:
        return 0.0
    return 0


def number_of(value: Lane) -> Number:
    return value.guess if isinstance(value, Undefined) else value


def integer_of(value: Lane) -> int:
    return value if isinstance(value, int) else int(number_of(value))


def float_of(value: Lane) -> float:
    return value if isinstance(value, float) else float(number_of(value))


def bits_of(type: Type, value: Lane) -> int:
    return float_to_bits(type, float_of(value)) if type.is_float else integer_of(value)


def byte_size(type: Type) -> int:
    return (type.bits + 7) >> 3


def decode(type: Type, data: memoryview, offset: int) -> Number:
    if not type.is_float:
        bits: int = _CODECS[max(type.bits, 8)].unpack_from(data, offset)[0]
        return bits & type.mask
    real: float = _FLOAT_CODECS[type].unpack_from(data, offset)[0]
    if real != real:  # `struct` loses a NaN's payload
        return float_from_bits(type, _CODECS[type.bits].unpack_from(data, offset)[0])
    return real


def encode(type: Type, data: memoryview, offset: int, value: Lane) -> None:
    _CODECS[max(type.bits, 8)].pack_into(data, offset, bits_of(type, value) & type.mask)
