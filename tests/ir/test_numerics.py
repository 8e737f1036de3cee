"""The op table's float arithmetic, against NumPy's and against exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wavec.ir import numerics, ops
from wavec.ir.folding import fold_constants
from wavec.ir.nodes import const_bits
from wavec.ir.types import F16, F32, F64, I64

DTYPES = {F16: np.float16, F32: np.float32, F64: np.float64}
each_width = pytest.mark.parametrize("type", DTYPES, ids=str)
repeatable = settings(derandomize=True, database=None, deadline=None)


def folded(info, type, *numbers):
    operands = [const_bits(type, numerics.float_to_bits(type, number)) for number in numbers]
    return fold_constants(info, type, operands).number()


def is_nearest(type, result, exact):
    """No neighbour of `result` is closer to `exact`, and a tie went to the even one."""
    dtype, error = DTYPES[type], abs(Fraction(result) - exact)
    with np.errstate(all="ignore"):
        others = [float(np.nextafter(dtype(result), dtype(end))) for end in (-np.inf, np.inf)]
    least = min(abs(Fraction(other) - exact) for other in others if math.isfinite(other))
    return error < least or (error == least and numerics.float_to_bits(type, result) % 2 == 0)


@each_width
@pytest.mark.parametrize(
    ("info", "judge"),
    [(ops.FADD, np.add), (ops.FMUL, np.multiply), (ops.FDIV, np.divide), (ops.FREM, np.fmod)],
    ids=str,
)
@repeatable
@given(data=st.data())
def test_arithmetic_is_ieee(type, info, judge, data):
    a, b = (data.draw(st.floats(width=type.bits)) for _ in range(2))
    with np.errstate(all="ignore"):
        expected = float(judge(DTYPES[type](a), DTYPES[type](b)))
    assert repr(folded(info, type, a, b)) == repr(expected)


@each_width
@repeatable
@given(data=st.data())
def test_fma_rounds_once(type, data):
    a, b, c = (data.draw(st.floats(-128, 128, width=type.bits)) for _ in range(3))
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    assert is_nearest(type, folded(ops.FMA, type, a, b, c), exact)


@repeatable
@given(st.integers(0, 2**64 - 1))
@example(2**63 + 2**39 + 1)  # through a double, this would be a tie
def test_a_wide_integer_rounds_once(number):
    result = fold_constants(ops.U2F, F32, [const_bits(I64, number)]).number()
    assert is_nearest(F32, result, number)


def test_every_half_keeps_its_bits():
    for bits in range(1 << 16):
        assert numerics.float_to_bits(F16, numerics.float_from_bits(F16, bits)) == bits
