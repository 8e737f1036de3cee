"""The `llvm.*` intrinsics and the atomic operations that are exactly one op of the IR."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops

INTRINSIC_OPS: Final = {
    "smin": ops.SMIN, "smax": ops.SMAX, "umin": ops.UMIN, "umax": ops.UMAX,
    "bitreverse": ops.BIT_REVERSE, "minnum": ops.FMIN, "maxnum": ops.FMAX, "fabs": ops.FABS,
    "fmuladd": ops.FMAD, "fma": ops.FMA, "floor": ops.FLOOR, "ceil": ops.CEIL, "trunc": ops.FTRUNC,
    "roundeven": ops.ROUND, "sqrt": ops.SQRT, "exp": ops.EXP, "exp2": ops.EXP2, "log": ops.LOG,
    "log2": ops.LOG2, "pow": ops.POW, "sin": ops.SIN, "cos": ops.COS, "tan": ops.TAN,
    "asin": ops.ASIN, "acos": ops.ACOS, "atan": ops.ATAN, "atan2": ops.ATAN2, "sinh": ops.SINH,
    "cosh": ops.COSH, "tanh": ops.TANH,
}  # fmt: skip

# The operations of `atomicrmw` and of `llvm.amdgcn.wave.reduce.*`, as the op that combines.
COMBINERS: Final = {
    "add": ops.ADD, "and": ops.AND, "or": ops.OR, "xor": ops.XOR, "min": ops.SMIN, "max": ops.SMAX,
    "umin": ops.UMIN, "umax": ops.UMAX, "fadd": ops.FADD, "fmin": ops.FMIN, "fmax": ops.FMAX,
}  # fmt: skip
