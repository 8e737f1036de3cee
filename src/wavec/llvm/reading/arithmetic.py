"""LLVM's arithmetic, comparisons and casts, one scalar at a time."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import FALSE, TRUE, Value, const_bits
from wavec.ir.types import BOOL, F64, I32, INTEGERS, Type
from wavec.llvm import model
from wavec.llvm.reading.layout import scalar_type
from wavec.support.diagnostics import error_at

_SIGNED_OPCODES: Final = ("sdiv", "srem", "ashr")
_CONVERSIONS: Final = {
    "fptoui": ops.F2U, "fptosi": ops.F2S, "uitofp": ops.U2F, "sitofp": ops.S2F,
    "fptrunc": ops.FCONVERT, "fpext": ops.FCONVERT,
}  # fmt: skip
_ORDERED: Final = {"eq": ops.FEQ, "lt": ops.FLT, "le": ops.FLE}
_OPPOSITES: Final = {"ueq": "one", "ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt"}


def widened(b: Builder, value: Value, bits: int, signed: bool) -> Value:
    """An integer of `bits` bits, extended to fill a type that arithmetic is defined on."""
    if value.type is BOOL:
        return b.resize(value, I32, signed)
    spare = value.type.bits - bits
    if signed and spare:
        return b.binary_bits(ops.ASHR, b.binary_bits(ops.SHL, value, spare), spare)
    return value


def narrowed(b: Builder, value: Value, type: model.Type) -> Value:
    """The low bits of an integer, as a value of `type`."""
    if type.size == 1:
        if value.type is BOOL:
            return value
        return b.compare(ops.NE, b.binary_bits(ops.AND, value, 1), const_bits(value.type, 0))
    value = b.resize(value, scalar_type(type, b.location))
    if type.size == value.type.bits:
        return value
    return b.binary_bits(ops.AND, value, (1 << type.size) - 1)


def binary(b: Builder, opcode: str, type: model.Type, x: Value, y: Value) -> Value:
    info = ops.TABLE[opcode]
    if type.kind == model.FLOATING or info.signature.startswith("bits"):
        return b.binary(info, x, y)
    signed = opcode in _SIGNED_OPCODES
    x = widened(b, x, type.size, signed)
    return narrowed(b, b.binary(info, x, widened(b, y, type.size, signed)), type)


def compare_integers(b: Builder, predicate: str, bits: int, x: Value, y: Value) -> Value:
    if predicate == "eq" or predicate == "ne":
        return b.compare(ops.TABLE[predicate], x, y)
    signed = predicate.startswith("s")
    x, y = widened(b, x, bits, signed), widened(b, y, bits, signed)
    info = ops.TABLE.get(predicate.replace("g", "l"))
    if info is None:
        raise error_at(b.location, f"'{predicate}' is not a comparison of integers")
    return b.compare(info, y, x) if "g" in predicate else b.compare(info, x, y)


def compare_floats(b: Builder, predicate: str, x: Value, y: Value) -> Value:
    if predicate == "true" or predicate == "false":
        return TRUE if predicate == "true" else FALSE
    if predicate == "une":
        return b.compare(ops.FNE, x, y)
    if predicate in _OPPOSITES:
        return b.invert(compare_floats(b, _OPPOSITES[predicate], x, y))
    if predicate == "one":
        return b.binary(ops.OR, b.compare(ops.FLT, x, y), b.compare(ops.FLT, y, x))
    if predicate == "ord" or predicate == "uno":
        either = b.binary(ops.OR, b.op(ops.IS_NAN, BOOL, [x]), b.op(ops.IS_NAN, BOOL, [y]))
        return either if predicate == "uno" else b.invert(either)
    info = _ORDERED.get(predicate[1:].replace("g", "l"))
    if info is None:
        raise error_at(b.location, f"'{predicate}' is not a comparison of floats")
    return b.compare(info, y, x) if "g" in predicate else b.compare(info, x, y)


def cast(b: Builder, opcode: str, source: model.Type, target: model.Type, x: Value) -> Value:
    type = scalar_type(target, b.location)
    if opcode == "trunc":
        return narrowed(b, x, target)
    if opcode == "zext":
        return b.resize(x, type)
    if opcode == "sext":
        x = x if x.type is BOOL else widened(b, x, source.size, True)
        return narrowed(b, b.resize(x, type, True), target)
    if opcode not in _CONVERSIONS:
        raise error_at(b.location, f"'{opcode}' is not supported")
    if opcode == "sitofp":
        x = widened(b, x, source.size, True)
    if type.is_float:
        return b.op(_CONVERSIONS[opcode], type, [x])
    return narrowed(b, b.op(_CONVERSIONS[opcode], I32 if type is BOOL else type, [x]), target)


def reinterpret(b: Builder, x: Value, type: Type) -> Value:
    """The same bits as another type of the same size, where a boolean is 0 or 1 of any size."""
    if x.type is type:
        return x
    if type is BOOL:
        return b.compare(ops.NE, x, const_bits(x.type, 0))
    return b.op(ops.ZEXT if x.type is BOOL else ops.BITCAST, type, [x])


def join(b: Builder, parts: list[Value], type: Type) -> Value:
    """One scalar from its equal parts, the lowest first."""
    if len(parts) == 1:
        return reinterpret(b, parts[0], type)
    bits = parts[0].type.bits
    parts = [reinterpret(b, part, INTEGERS[bits]) for part in parts]
    if type is F64 and bits == 32:
        return b.op(ops.MAKE_DOUBLE, F64, parts)
    whole = b.resize(parts[0], INTEGERS[type.bits])
    for index in range(1, len(parts)):
        shifted = b.binary_bits(ops.SHL, b.resize(parts[index], whole.type), index * bits)
        whole = b.binary(ops.OR, whole, shifted)
    return reinterpret(b, whole, type)


def split(b: Builder, x: Value, type: Type, count: int) -> list[Value]:
    """The inverse of `join`."""
    if count == 1:
        return [reinterpret(b, x, type)]
    if x.type is F64 and type.bits == 32:
        halves = [b.op(ops.DOUBLE_LOW, I32, [x]), b.op(ops.DOUBLE_HIGH, I32, [x])]
        return [reinterpret(b, half, type) for half in halves]
    whole = reinterpret(b, x, INTEGERS[x.type.bits])
    parts: list[Value] = []
    for index in range(count):
        part = b.binary_bits(ops.LSHR, whole, index * type.bits) if index else whole
        if type is BOOL:
            parts.append(narrowed(b, part, model.I1))
        else:
            parts.append(reinterpret(b, b.resize(part, INTEGERS[type.bits]), type))
    return parts


def regroup(b: Builder, values: list[Value], types: list[Type]) -> list[Value]:
    """A `bitcast` between scalars and vectors."""
    if len(types) % len(values) == 0:
        count = len(types) // len(values)
        return [part for value in values for part in split(b, value, types[0], count)]
    count = len(values) // len(types)
    if len(values) % len(types):
        raise error_at(b.location, "a bitcast whose elements straddle each other is not supported")
    return [join(b, values[i * count : (i + 1) * count], types[0]) for i in range(len(types))]


def bit_field(b: Builder, x: Value, offset: Value, width: Value, signed: bool) -> Value:
    """Bits of a word, as GPUs extract them: counts wrap at 32, and the field stops at the top."""
    down = ops.ASHR if signed else ops.LSHR
    width = b.binary_bits(ops.AND, width, 31)
    spare = b.binary_bits(ops.AND, b.binary(ops.SUB, const_bits(I32, 0), width), 31)
    low = b.binary(down, x, b.binary_bits(ops.AND, offset, 31))
    field = b.binary(down, b.binary(ops.SHL, low, spare), spare)
    return b.select(b.compare(ops.EQ, width, const_bits(I32, 0)), width, field)
