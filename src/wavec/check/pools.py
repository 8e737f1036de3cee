"""The numbers that inputs are made of.

Random words find nothing: every index is out of bounds, and no two lanes agree. So integers are
small, repeated or near the shader's own constants, and floats are dyadic, where arithmetic is
exact in any order.
"""

from __future__ import annotations

import math
from random import Random
from typing import Final

from wavec.ir import ops
from wavec.ir.layout import BOOLEAN, ScalarType
from wavec.ir.nodes import PRECISE, Const, Construct, Op
from wavec.ir.numerics import rounded
from wavec.ir.types import BOOL, F16, F32, F64, Number, Type

# Styles. The first inputs take them in this order.
SMALL: Final = "small"
TINY: Final = "tiny"
MEDIUM: Final = "medium"
DISTINCT: Final = "distinct"
CONSTANTS: Final = "constants"
SIGNED: Final = "signed"
FLAGS: Final = "flags"
SAME: Final = "same"
ALIGNED: Final = "aligned"
WIDE: Final = "wide"
MIXED: Final = "mixed"
STYLES: Final = (
    SMALL, TINY, MEDIUM, DISTINCT, CONSTANTS, SIGNED, FLAGS, SAME, ALIGNED, WIDE, MIXED,
)  # fmt: skip

_INTEGERS: Final = {
    SMALL: range(1, 9),
    TINY: range(4),
    MEDIUM: range(128),
    SIGNED: range(-8, 9),
    FLAGS: range(2),
    ALIGNED: range(0, 64, 4),
}
_FLOATS: Final = {
    SMALL: [k / 4 for k in range(1, 17)],
    TINY: [0.0, 0.5, 1.0, 2.0],
    MEDIUM: [k / 64 for k in range(1, 64)],
    SIGNED: [k / 4 for k in range(-16, 17)],
    FLAGS: [0.0, 1.0],
    ALIGNED: [k / 16 for k in range(-16, 17)],
}
# Wide floats have more bits than the next narrower type holds, and some are beyond a half's range.
_WIDE_BITS: Final = {F16: 11, F32: 13, F64: 27}
_WIDE_RANGES: Final = (*[256] * 7, 1 << 18)
_SPECIAL_FLOATS: Final = [math.nan, math.inf, -math.inf, -0.0]


class Pools:
    def __init__(self, all_ops: list[Op], random: Random) -> None:
        self._random = random
        constants = [arg for op in all_ops for arg in op.args if isinstance(arg, Const)]
        integers = {c.signed() for c in constants if not c.type.is_float}
        for op in all_ops:
            if isinstance(op, Construct):
                integers.update(bits for case in op.cases for bits in case)
        self._integers = sorted({near + step for near in {0, *integers} for step in (-1, 0, 1)})
        floats = {float(c.number()) for c in constants if c.type.is_float}
        self._floats = sorted(
            {
                near + step
                for near in {0.0, *floats}
                if abs(near) < 1e30
                for step in (-0.25, 0, 0.25)
            }
        )
        # Elsewhere a compiler may assume that there are none.
        self._has_specials = any(
            op.flags & PRECISE or op.info in (ops.IS_NAN, ops.IS_INF) for op in all_ops
        )

    def draw(self, style: str, scalar: ScalarType, count: int) -> list[Number]:
        """Values that `scalar` holds. Integers are given as their bits."""
        type = scalar.type
        if scalar.kind == BOOLEAN or type is BOOL:
            return [*self._random.choices((0, 1), k=count)]
        if style == SAME:
            return self.draw(self._random.choice((TINY, SMALL, CONSTANTS)), scalar, 1) * count
        if style == MIXED:
            mixture = [n for each in (TINY, MEDIUM, CONSTANTS) for n in self.draw(each, scalar, 8)]
            return self._random.choices(mixture, k=count)
        if type.is_float:
            return [*self._draw_floats(style, type, count)]
        return [number & type.mask for number in self._draw_integers(style, type, count)]

    def _draw_integers(self, style: str, type: Type, count: int) -> list[int]:
        random = self._random
        if style == DISTINCT:  # a permutation in any first 4, 8, 16... of them
            ends = [4 << power for power in range(count.bit_length())]
            runs = [range(end // 2 if end > 4 else 0, end) for end in ends]
            return [number for run in runs for number in random.sample(run, len(run))][:count]
        if style == WIDE:
            edges = [type.mask, type.sign_bit, type.sign_bit - 1, 0]
            return [
                random.getrandbits(type.bits) if random.random() < 0.8 else random.choice(edges)
                for _ in range(count)
            ]
        return random.choices(self._integers if style == CONSTANTS else _INTEGERS[style], k=count)

    def _draw_floats(self, style: str, type: Type, count: int) -> list[float]:
        random = self._random
        if style == DISTINCT:
            return [(number + 1) / 4 for number in self._draw_integers(style, type, count)]
        if style == CONSTANTS:
            return random.choices([rounded(type, number) for number in self._floats], k=count)
        if style == WIDE:
            return [self._wide_float(type) for _ in range(count)]
        return random.choices(_FLOATS[style], k=count)

    def _wide_float(self, type: Type) -> float:
        random, steps = self._random, 1 << _WIDE_BITS[type]
        if self._has_specials and random.random() < 0.3:
            return random.choice(_SPECIAL_FLOATS)
        limit = _WIDE_RANGES[0] if type is F16 else random.choice(_WIDE_RANGES)
        return random.randrange(-steps, steps) / steps * limit
