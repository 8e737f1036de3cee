"""IEEE arithmetic at each width, without the exceptions that Python raises."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Final

from wavec.ir.types import F16, F32, F64, I32, Type

_REAL: Final = {16: struct.Struct("<e"), 32: struct.Struct("<f"), 64: struct.Struct("<d")}
_FRACTION_BITS: Final = {16: 10, 32: 23, 64: 52}


def float_to_bits(type: Type, value: float) -> int:
    """The encoding of `value`, rounded to nearest even. A NaN keeps its payload."""
    if value != value and type is not F64:
        wide = float_to_bits(F64, value)
        fraction_bits = _FRACTION_BITS[type.bits]
        payload = (wide & (1 << 52) - 1) >> 52 - fraction_bits or 1 << fraction_bits - 1
        return (type.sign_bit if wide >> 63 else 0) | _infinity_bits(type) | payload
    try:
        return int.from_bytes(_REAL[type.bits].pack(value), "little")
    except OverflowError:
        return (type.sign_bit if value < 0 else 0) | _infinity_bits(type)


def float_from_bits(type: Type, bits: int) -> float:
    """Decode `bits`. Integers often travel as floats, so a NaN keeps its payload."""
    if type is not F64 and bits & ~type.sign_bit > _infinity_bits(type):
        fraction_bits = _FRACTION_BITS[type.bits]
        payload = (bits & (1 << fraction_bits) - 1) << 52 - fraction_bits
        return float_from_bits(F64, (bits >> type.bits - 1 << 63) | 0x7FF << 52 | payload)
    value: float = _REAL[type.bits].unpack(bits.to_bytes(type.bits // 8, "little"))[0]
    return value


def _infinity_bits(type: Type) -> int:
    return type.sign_bit - (1 << _FRACTION_BITS[type.bits])


def rounded(type: Type, value: float) -> float:
    """`value` rounded to nearest even in `type`."""
    if type is F64:
        return value
    codec = _REAL[type.bits]
    try:
        result: float = codec.unpack(codec.pack(value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)
    return result


def integer_to_float(type: Type, value: int) -> float:
    """Convert with one rounding: going through a double could round twice."""
    excess = abs(value).bit_length() - 53
    if excess > 0 and type is not F64 and value & (1 << excess) - 1:
        value = (value >> excess | 1) << excess
    return rounded(type, float(value))


def float_to_integer(value: float, lowest: int, highest: int) -> int | None:
    """Truncate. Targets disagree outside the range, so there the result is undefined."""
    if math.isfinite(value) and lowest <= int(value) <= highest:
        return int(value)
    return None


def divide(a: float, b: float) -> float:
    if b != 0:
        return a / b
    return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1.0, b)


def remainder(a: float, b: float) -> float:
    """With the sign of the dividend."""
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def fused_multiply_add(type: Type, a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b) and math.isfinite(c)):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    (an, ad), (bn, bd), (cn, cd) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
    numerator, denominator = an * bn * cd + cn * ad * bd, ad * bd * cd
    if numerator == 0:
        return a * b + c  # which has the right sign of zero
    try:
        nearest = numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
    if type is F64:
        return nearest
    # Round to odd first, so that the second rounding cannot meet a false tie.
    nn, nd = nearest.as_integer_ratio()
    error = numerator * nd - nn * denominator
    if error and not float_to_bits(F64, nearest) & 1:
        nearest = math.nextafter(nearest, math.inf if error > 0 else -math.inf)
    return rounded(type, nearest)


def minimum(a: float, b: float) -> float:
    """A NaN loses to a number, and -0 is less than +0."""
    return b if a != a or b < a or (b == a and math.copysign(1.0, b) < 0) else a


def maximum(a: float, b: float) -> float:
    return b if a != a or b > a or (b == a and math.copysign(1.0, b) > 0) else a


def total(function: Callable[[float], float], value: float) -> float:
    """Apply a `math` function; outside its domain the result is NaN, on overflow infinite."""
    try:
        return function(value)
    except ValueError:
        return math.nan
    except OverflowError:
        return math.copysign(math.inf, function(math.copysign(1.0, value)))


def logarithm(function: Callable[[float], float], value: float) -> float:
    return -math.inf if value == 0 else total(function, value)


def power(base: float, exponent: float) -> float:
    """As GPUs compute it, by `exp2(exponent * log2(base))`: a negative base gives NaN."""
    if base > 0 and math.isfinite(base) and math.isfinite(exponent):
        try:
            return math.pow(base, exponent)
        except OverflowError:
            return math.inf
    return total(math.exp2, exponent * logarithm(math.log2, base))


def integral(function: Callable[[float], int], value: float) -> float:
    """Round with `function`, keeping the sign of zero, infinities and NaN."""
    return math.copysign(float(function(value)), value) if math.isfinite(value) else value


def dot_product(type: Type, factors: tuple[float, ...]) -> float:
    half = len(factors) // 2
    result = rounded(type, factors[0] * factors[half])
    for index in range(1, half):
        result = rounded(type, result + rounded(type, factors[index] * factors[half + index]))
    return result


def truncated_quotient(a: int, b: int) -> int:
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def highest_bit(value: int) -> int:
    """The position of the highest bit that differs from the sign, or all ones."""
    return (~value if value < 0 else value).bit_length() - 1 & I32.mask


def half_bits(value: float) -> int:
    return float_to_bits(F16, value)


def half_value(bits: int) -> float:
    return rounded(F32, float_from_bits(F16, bits & 0xFFFF))
