"""What each vector instruction computes from its decoded sources.

Integers arrive as int64, extended as their operand kind says (uint64 for `u64`), and floats as
doubles. The caller truncates, clamps or rounds the result.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from wavec.amdgpu.isa.targets import Opcode, bit_width
from wavec.run.emulator import floats
from wavec.run.emulator.memory import Array
from wavec.run.emulator.wave import WORD

Operation = Callable[..., Any]

_DECORATION = re.compile(r"^v_(pk_)?|_nc|_mix(lo|hi)?|(?<!mul)_legacy|(_[biuf](16|32|64))+$")
_POSITIONS = np.arange(32)[:, None]


def extend(value: Array, width: Array | int, is_signed: bool) -> Array:
    """The low `width` bits of each value."""
    sign = (1 << width) >> 1 if is_signed else 0
    extended: Array = (value & (1 << width) - 1 ^ sign) - sign
    return extended


def _count_bits(value: Array) -> Any:
    return (value >> _POSITIONS & 1).sum(axis=0)


def _bit_length(value: Array) -> Any:
    return np.frexp(value.astype(np.float64))[1].astype(np.int64)


def _leading_bits(value: Array) -> Array:
    magnitude = np.maximum(value, ~value)
    return np.where(magnitude == 0, -1, 32 - _bit_length(magnitude))


def _permute_bytes(high: Array, low: Array, selectors: Array) -> Any:
    source = high << 32 | low
    result = np.zeros_like(source)
    for shift in range(0, 32, 8):
        choice = selectors >> shift & 255
        byte, sign = source >> 8 * (choice & 7) & 255, source >> 16 * (choice & 3) + 15 & 1
        result |= (
            np.select([choice < 8, choice < 12, choice == 12], [byte, sign * 255, 0], 255) << shift
        )
    return result


def _with_carry(total: Array) -> tuple[Array, Array]:
    return total, (total < 0) | (total > WORD)


def _multiply_add_wide(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    exact = a.astype(object) * b.astype(object) + c.astype(object)
    return a * b + c.view(np.int64), (exact >> 64 & 1).astype(np.bool_)


def _lower_lanes(mask: Array, first: int) -> Any:
    return _count_bits(mask & (1 << np.clip(np.arange(len(mask)) - first, 0, 32)) - 1)


def _convert(kind: str, value: Array) -> Array:
    if kind[0] == "f":
        return value.astype(np.float64)
    limits = np.iinfo(f"{kind[0]}{bit_width(kind) // 8}")
    clipped: Array = np.clip(np.nan_to_num(value), limits.min, limits.max).astype(np.int64)
    return clipped


def _dot_product(kind: str, a: Array, b: Array, total: Array) -> Array:
    """Of the elements of that kind which two words hold."""
    width = bit_width(kind)
    for shift in range(0, 32, width):
        x, y = (extend(word >> shift, width, kind[0] == "i") for word in (a, b))
        if kind[0] == "f":
            x, y = floats.from_bits(x, width), floats.from_bits(y, width)
        total = total + x * y
    return total


_RELATIONS: dict[str, Operation] = {
    **{name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge", "ne")},
    "f": lambda a, _: np.zeros(len(a), np.bool_),
    "tru": lambda a, _: np.ones(len(a), np.bool_),
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
    "u": lambda a, b: (a != a) | (b != b),
}

_ANY_WIDTH: dict[str, Operation] = {
    **dict.fromkeys(("mov", "movrels", "movreld"), lambda a: a),
    "cndmask": lambda a, b, chosen: np.where(chosen, b, a),
    "add": operator.add,
    "sub": operator.sub,
    "subrev": lambda a, b: b - a,
    **dict.fromkeys(("mul", "mul_lo"), operator.mul),
    "mul_hi": lambda a, b: a * b >> 32,
    "mad": lambda a, b, c: a * b + c,
    "add3": lambda a, b, c: a + b + c,
    "sad": lambda a, b, c: np.abs(a - b) + c,
    "add_co": lambda a, b: _with_carry(a + b),
    "sub_co": lambda a, b: _with_carry(a - b),
    "subrev_co": lambda a, b: _with_carry(b - a),
    **dict.fromkeys(("addc_co", "add_co_ci"), lambda a, b, c: _with_carry(a + b + c)),
    **dict.fromkeys(("subb_co", "sub_co_ci"), lambda a, b, c: _with_carry(a - b - c)),
    **dict.fromkeys(("subbrev_co", "subrev_co_ci"), lambda a, b, c: _with_carry(b - a - c)),
    "min": floats.minimum,
    "max": floats.maximum,
    "min3": lambda a, b, c: floats.minimum(floats.minimum(a, b), c),
    "max3": lambda a, b, c: floats.maximum(floats.maximum(a, b), c),
    "med3": floats.median,
    "not": operator.invert,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "xnor": lambda a, b: ~(a ^ b),
    "or3": lambda a, b, c: a | b | c,
    "xor3": lambda a, b, c: a ^ b ^ c,
    "and_or": lambda a, b, c: a & b | c,
    "xad": lambda a, b, c: (a ^ b) + c,
    "lshl_or": lambda a, b, c: a << (b & 31) | c,
    "lshl_add": lambda a, b, c: (a << (b & 31)) + c,
    "add_lshl": lambda a, b, c: a + b << (c & 31),
    "bfi": lambda mask, a, b: mask & a | ~mask & b,
    "bfm": lambda a, b: (1 << (a & 31)) - 1 << (b & 31),
    "alignbit": lambda a, b, c: (a << 32 | b) >> (c & 31),
    "alignbyte": lambda a, b, c: (a << 32 | b) >> 8 * (c & 3),
    "perm": _permute_bytes,
    "bfrev": lambda a: ((a >> _POSITIONS & 1) << 31 - _POSITIONS).sum(axis=0),
    "bcnt": lambda a, b: _count_bits(a) + b,
    "mbcnt_lo": lambda a, b: _lower_lanes(a, 0) + b,
    "mbcnt_hi": lambda a, b: _lower_lanes(a, 32) + b,
    "ffbh": _leading_bits,
    "ffbl": lambda a: _bit_length(a & -a) - 1,
    "mul_legacy": lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b),
    "trunc": np.trunc,
    "ceil": np.ceil,
    "floor": np.floor,
    "rndne": np.rint,
    "exp": np.exp2,
    "log": np.log2,
    "sqrt": np.sqrt,
    **dict.fromkeys(("rcp", "rcp_iflag"), lambda a: 1 / a),
    "rsq": lambda a: 1 / np.sqrt(a),
    "sin": lambda turns: np.sin(2 * np.pi * np.fmod(turns, 1)),
    "cos": lambda turns: np.cos(2 * np.pi * np.fmod(turns, 1)),
    "ldexp": lambda a, b: np.ldexp(a, b.astype(np.int32)),
    "frexp_mant": lambda a: np.frexp(a)[0],
    "frexp_exp": lambda a: np.where(np.isfinite(a), np.frexp(a)[1], 0),
    "cvt_flr": lambda a: _convert("i32", np.floor(a)),
    "cvt_rpi": lambda a: _convert("i32", np.floor(a + 0.5)),
    **{f"cvt_f32_ubyte{n}": lambda a, n=n: _convert("f32", a >> 8 * n & 255) for n in range(4)},
    "cvt_pkrtz": lambda a, b: floats.half_toward_zero(a) | floats.half_toward_zero(b) << 16,
    "pack": lambda a, b: floats.to_bits(a, 16) | floats.to_bits(b, 16) << 16,
}

# These take the width of the result first.
_FLOAT: dict[str, Operation] = {
    **dict.fromkeys(("fma", "fmac", "fmaak", "fmamk"), floats.fused),
    **dict.fromkeys(("mad", "mac", "madak", "madmk"), floats.unfused),
    "fract": floats.fraction,
    "div_scale": floats.scale_for_division,
    "div_fmas": floats.fused_for_division,
    "div_fixup": floats.fix_up_division,
}


def stem_of(opcode: Opcode) -> str:
    """The name without its types: `add` for both `v_add_nc_u32` and `v_pk_add_f16`."""
    return _DECORATION.sub("", opcode.name)


def operation(opcode: Opcode) -> Operation:
    stem = stem_of(opcode)
    if stem.startswith("cmp"):
        relation = stem.partition("_")[2]
        if relation == "class":
            return partial(floats.classify, bit_width(opcode.sources[0]))
        return _RELATIONS.get(relation) or (lambda a, b: ~_RELATIONS[relation[1:]](a, b))
    if stem.startswith("dot"):
        return partial(_dot_product, opcode.name.rpartition("_")[2])
    kind = opcode.results[0]
    width, is_signed = bit_width(kind), kind[0] == "i"
    if kind[0] == "f" and stem in _FLOAT:
        return partial(_FLOAT[stem], 32 if "_mix" in opcode.name else width)
    if stem.endswith("24"):
        whole = _ANY_WIDTH[stem[: -len("_u32_u24")]]
        return lambda a, b, *c: whole(extend(a, 24, is_signed), extend(b, 24, is_signed), *c)
    half = opcode.name[len("v_cvt_pk_") :][:3]
    typed: dict[str, Operation] = {
        "cvt": partial(_convert, kind),
        "cvt_pk": lambda a, b: _convert(half, a) & 0xFFFF | _convert(half, b) << 16,
        "lshlrev": lambda n, a: a << (n % width).astype(a.dtype),
        **dict.fromkeys(("lshrrev", "ashrrev"), lambda n, a: a >> (n % width).astype(a.dtype)),
        "bfe": lambda a, first, size: extend(a >> (first & 31), size & 31, is_signed),
    }
    return (
        _multiply_add_wide if (stem, width) == ("mad", 64) else typed.get(stem) or _ANY_WIDTH[stem]
    )
