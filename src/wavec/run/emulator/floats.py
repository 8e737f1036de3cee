"""Floating-point operations on lanes.

Values of every width are held as doubles. A function gives a double that rounds to the right
result in the narrower format.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from wavec.run.emulator.memory import Array

FORMATS: dict[int, type[np.floating]] = {16: np.float16, 32: np.float32, 64: np.float64}
_SMALLEST_NORMAL = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}


def from_bits(bits: Array, width: int) -> Array:
    return bits.astype(f"i{width // 8}").view(FORMATS[width]).astype(np.float64)


def to_bits(value: Array, width: int) -> Array:
    return value.astype(FORMATS[width]).view(f"u{width // 8}").astype(np.int64)


def rounded(value: Array, width: int) -> Array:
    return value.astype(FORMATS[width]).astype(np.float64)


def is_tiny(value: Array, width: int) -> Array:
    tiny: Array = np.abs(value) < _SMALLEST_NORMAL[width]
    return tiny


def flushed(value: Array, width: int) -> Array:
    return np.where(is_tiny(value, width), np.copysign(0.0, value), value)


def minimum(a: Array, b: Array) -> Array:
    """The smaller, of integers too. A NaN loses, and -0 is below +0."""
    return np.where((a < b) | (b != b) | ((a == b) & np.signbit(a)), a, b)


def maximum(a: Array, b: Array) -> Array:
    return np.where((a > b) | (b != b) | ((a == b) & np.signbit(b)), a, b)


def median(a: Array, b: Array, c: Array) -> Array:
    middle = maximum(minimum(a, b), minimum(maximum(a, b), c))
    return np.where((a != a) | (b != b) | (c != c), minimum(minimum(a, b), c), middle)


def fused(width: int, a: Array, b: Array, c: Array, scale: Array | int = 0) -> Array:
    """`(a * b + c) * 2**scale`, rounded once."""
    if width == 64:
        lanes = zip(*(part.tolist() for part in np.broadcast_arrays(a, b, c, scale)), strict=True)
        return np.array([_fused_double(*lane) for lane in lanes])
    # The product is exact. Rounding the sum to odd keeps the second rounding right.
    product = a * b
    total = product + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    is_inexact = np.isfinite(total) & (error != 0) & (total.view(np.int64) & 1 == 0)
    odd = np.where(is_inexact, np.nextafter(total, np.copysign(np.inf, error)), total)
    scaled: Array = odd * 2.0**scale
    return scaled


def _fused_double(a: float, b: float, c: float, scale: int) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = (Fraction(a) * Fraction(b) + Fraction(c)) * Fraction(2) ** scale
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def unfused(width: int, a: Array, b: Array, c: Array) -> Array:
    total: Array = flushed(rounded(a * b, width), width) + c
    return total


def fraction(width: int, a: Array) -> Array:
    below_one: Array = np.minimum(a - np.floor(a), 1 - float(np.finfo(FORMATS[width]).epsneg))
    return below_one


def half_toward_zero(a: Array) -> Array:
    bits: Array = to_bits(a, 16) - (np.abs(rounded(a, 16)) > np.abs(a))
    return bits


def classify(width: int, bits: Array, classes: Array) -> Array:
    """Whether each value is in one of the classes whose bits are set."""
    value = from_bits(bits, width)
    rank = np.select([value == 0, is_tiny(value, width), np.isfinite(value)], [0, 1, 2], 3)
    is_quiet = bits >> np.finfo(FORMATS[width]).nmant - 1 & 1
    index = np.where(value != value, is_quiet, np.where(np.signbit(value), 5 - rank, 6 + rank))
    found: Array = classes >> index & 1 != 0
    return found


def _exponent(value: Array, width: int) -> Array:
    """The biased exponent field."""
    format = np.finfo(FORMATS[width])
    field: Array = to_bits(value, width) >> format.nmant & (1 << format.nexp) - 1
    return field


def _division_scale(width: int) -> int:
    return 64 if width == 32 else 128


def scale_for_division(
    width: int, value: Array, divisor: Array, dividend: Array
) -> tuple[Array, Array]:
    """`value`, one of the other two, scaled so that dividing meets no denormal.

    The second result says where the quotient has to be scaled back.
    """
    format = np.finfo(FORMATS[width])
    up, down = value * 2.0 ** _division_scale(width), value * 2.0 ** -_division_scale(width)
    gap = _exponent(dividend, width) - _exponent(divisor, width)
    tiny_inverse, tiny_quotient = is_tiny(1 / divisor, width), is_tiny(dividend / divisor, width)
    cases = [
        ((divisor == 0) | (dividend == 0), np.nan, False),
        (gap >= format.maxexp * 3 // 4, np.where(value == divisor, up, value), True),
        (is_tiny(divisor, width), up, False),
        (tiny_inverse & tiny_quotient, np.where(value == divisor, down, value), True),
        (tiny_inverse, down, False),
        (tiny_quotient, np.where(value == dividend, up, value), True),
        (_exponent(dividend, width) <= (23 if width == 32 else 53), up, False),
    ]
    conditions, values, flags = zip(*cases, strict=True)
    return np.select(conditions, values, value), np.select(conditions, flags, False)


def fused_for_division(width: int, a: Array, b: Array, c: Array, was_scaled: Array) -> Array:
    scale = np.where(np.abs(c) >= 2, 1, -1) * _division_scale(width)
    return fused(width, a, b, c, scale * was_scaled)


def fix_up_division(width: int, quotient: Array, divisor: Array, dividend: Array) -> Array:
    """The quotient with its sign, or the special value that the division has."""
    true = dividend / divisor
    is_special = ~np.isfinite(true) | (rounded(true, width) == 0)
    magnitude = np.where(np.isnan(quotient), np.inf, quotient)
    return np.where(is_special, true, np.copysign(magnitude, true))
