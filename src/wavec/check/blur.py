"""Disturbing float operations by as much as a right compiler may.

An output that moves under this is not pinned down by the source, and how far it moves is its
tolerance. That follows error through cancellation, conversions and branches, as no fixed bound can.
"""

from __future__ import annotations

import math
from fractions import Fraction
from random import Random
from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import PRECISE, Op
from wavec.ir.numerics import half_value, rounded
from wavec.ir.types import BOOL, F16, F32, F64, Number, Type
from wavec.run.interpreter.program import Program, Step

EPSILON: Final = {F16: 2.0**-10, F32: 2.0**-23, F64: 2.0**-52}

_ROUNDING_ERROR: Final = 2  # in units of EPSILON
_APPROXIMATION_ERROR: Final = {F16: 2, F32: 16, F64: 16}
# These are exact wherever their result fits, however a target computes them.
_ROUNDS: Final = (ops.FADD, ops.FSUB, ops.FMUL, ops.FMA, ops.FMAD, ops.DOT, ops.FRACT)
_CHOOSES: Final = (ops.FMIN, ops.FMAX, ops.SATURATE, ops.FNEG)
_COMPARES: Final = (ops.FEQ, ops.FNE, ops.FLT, ops.FLE)


def is_loose(op: Op) -> bool:
    """Whether right compilers may disagree on its result."""
    info = op.info
    if info.evaluate is None:
        return False
    if info.flags & ops.INEXACT:
        return True
    return not op.flags & PRECISE and info in (*_ROUNDS, *_CHOOSES, *_COMPARES)


def blur(program: Program, seed: int) -> None:
    """Seeds 0 and 1 push every result away from zero and toward it; others choose at random."""
    random, seen = Random(seed), set[Step]()
    pending = [program.entry]
    while pending:
        step = pending.pop()
        if step not in seen:
            seen.add(step)
            pending += [inner for region in step.regions for inner in region]
            if is_loose(step.op):
                step.op = _blurred(step.op, random, seed)


def _blurred(op: Op, random: Random, seed: int) -> Op:
    info, exact, is_precise = op.info, op.info.evaluate, bool(op.flags & PRECISE)
    assert exact is not None

    def evaluate(type: Type, *operands: float) -> Number | None:
        result = exact(type, *operands)
        assert result is not None
        sign = 1 - 2 * seed if seed < 2 else random.choice((-1, 1))
        is_finite = all(map(math.isfinite, (result, *operands)))
        if op.type is BOOL:
            return result if is_finite else int(sign > 0)
        if not op.type.is_float:  # a packed half, which may be rounded either way
            bits = int(result)
            return bits if half_value(bits) == operands[0] else bits + sign & 0xFFFF
        if (not is_finite and not is_precise) or _is_unspecified(info, operands):
            return math.nan if sign > 0 else rounded(type, random.random())
        if info is ops.FREM:  # often made of a division, whose error grows with the dividend
            return exact(type, rounded(type, operands[0] * (1 + sign * EPSILON[type])), operands[1])
        if drift := _fusing_error(info, type, operands):
            return rounded(type, result + sign * max(drift, abs(result) * 2 * EPSILON[type]))
        if result == 0:
            return result if is_precise else 0.0 * sign
        if info in _CHOOSES or (info in _ROUNDS and _fits(type, result, exact(F64, *operands))):
            return result
        error = _ROUNDING_ERROR if info in _ROUNDS else _APPROXIMATION_ERROR[type]
        return rounded(type, result * (1 + sign * error * EPSILON[type]))

    blurred = ops.OpInfo(info.name, info.signature, info.flags, evaluate)
    return Op(blurred, op.type, op.args, op.location)


def _is_unspecified(info: ops.OpInfo, operands: tuple[float, ...]) -> bool:
    if info is ops.POW:
        return operands[0] < 0 or operands[0] == 0 >= operands[1]
    if info is ops.ATAN2:  # whose expansions ignore the sign of a zero
        y, x = operands
        return y == 0 and (x == 0 or (x < 0 and math.copysign(1, y) < 0))
    return False


def _fusing_error(info: ops.OpInfo, type: Type, operands: tuple[float, ...]) -> float:
    """What rounding its products may change. Where they cancel, that dwarfs the result's own."""
    if info is ops.DOT:
        half = len(operands) // 2
        factors = list(zip(operands[:half], operands[half:], strict=True))
    else:
        factors = [(operands[0], operands[1])] if info in (ops.FMA, ops.FMAD) else []
    if not all(math.isfinite(rounded(type, a * b)) for a, b in factors):
        return 0.0
    inexact = [a * b for a, b in factors if Fraction(a) * Fraction(b) != rounded(type, a * b)]
    return _ROUNDING_ERROR * EPSILON[type] * sum(map(abs, inexact))


def _fits(type: Type, result: Number, wide: Number | None) -> bool:
    """Whether nothing was rounded away. A double is taken to fit if a float would hold it."""
    return rounded(F32, float(result)) == result if type is F64 else result == wide
