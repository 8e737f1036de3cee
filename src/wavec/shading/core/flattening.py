"""Converting between types scalar by scalar, as casts and initializer lists do."""

from __future__ import annotations

from wavec.ir.nodes import Value, const_bits
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.places import extract_bits, insert_bits
from wavec.shading.core.types import Array, BitRange, Numeric, Scalar, Struct, Type


def _bit_ranges(type: Type) -> list[list[BitRange] | None]:
    """For each stored scalar, the bit fields that share it, or None if it is a plain one."""
    if isinstance(type, Array):
        return _bit_ranges(type.element) * type.length
    if not isinstance(type, Struct):
        return [None] * type.count
    ranges: list[list[BitRange] | None] = []
    for field in type.fields:
        ranges += _bit_ranges(field.type) if field.bit_fields is None else [field.bit_fields]
    return ranges


def flat_scalars(type: Type) -> list[Scalar]:
    """The scalars as the source counts them: each bit field is one."""
    stored = type.scalars()
    if not type.has_bit_fields:
        return stored
    scalars: list[Scalar] = []
    for position, ranges in enumerate(_bit_ranges(type)):
        scalars += [stored[position]] if ranges is None else [bits.scalar for bits in ranges]
    return scalars


def flat_count(type: Type) -> int:
    return len(flat_scalars(type)) if type.has_bit_fields else type.count


def flatten(b: ShaderBuilder, values: list[Value], type: Type) -> list[Value]:
    """The values that go with `flat_scalars`."""
    if not type.has_bit_fields:
        return values
    flat: list[Value] = []
    for position, ranges in enumerate(_bit_ranges(type)):
        unit = values[position]
        flat += [unit] if ranges is None else [extract_bits(b, unit, bits) for bits in ranges]
    return flat


def assemble(b: ShaderBuilder, flat: list[Value], sources: list[Scalar], type: Type) -> list[Value]:
    """A value of `type` from the first of the scalars, or from copies of the only one."""
    step = int(len(flat) > 1)
    values = [
        b.cast(flat[position * step], sources[position * step], target)
        for position, target in enumerate(flat_scalars(type))
    ]
    if not type.has_bit_fields:
        return values
    values.reverse()
    stored: list[Value] = []
    scalars = type.scalars()
    for position, ranges in enumerate(_bit_ranges(type)):
        unit = values.pop() if ranges is None else const_bits(scalars[position].ir, 0)
        for bits in ranges or []:
            unit = insert_bits(b, unit, bits, values.pop())
        stored.append(unit)
    return stored


def convert(b: ShaderBuilder, values: list[Value], source: Type, target: Type) -> list[Value]:
    if source is target:
        return values
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        if source.count == 1:
            return [b.cast(values[0], source.scalar, target.scalar)] * target.count
        return b.cast_all(values[: target.count], source.scalar, target.scalar)
    return assemble(b, flatten(b, values, source), flat_scalars(source), target)
