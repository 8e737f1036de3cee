"""Arithmetic that LLVM has no instruction for."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Op
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.emitter import Emitter
from wavec.llvm.model import DOUBLE, FLOAT, FloatConstant, Value

_DOTS: Final = {4: "Dot2", 6: "Dot3", 8: "Dot4"}
_NEVER_OF_INFINITY: Final = ("Log", "Asin", "Acos", *enums.DERIVATIVES.values())


def write_arithmetic(out: Emitter, op: Op) -> None:
    operands = out.values_of(op.args)
    name = enums.ARITHMETIC_OPERATIONS.get(op.info)
    if name is not None and len(operands) == 1:
        out.define(op, write_unary(out, name, operands[0], op))
    elif name is not None:
        out.define(op, out.mark(out.dx(name, operands[0].type, operands), op))
    elif op.args and op.args[0].type.is_float:
        out.define(op, _floating(out, op, operands))
    else:
        out.define(op, _integer(out, op, operands))


def _floating(out: Emitter, op: Op, operands: list[Value]) -> Value:
    info, x = op.info, operands[0]
    type = x.type
    if info is ops.DOT:
        return out.mark(out.dx(_DOTS[len(operands)], type, operands), op)
    if info is ops.FNEG:
        return out.mark(out.binary("fsub", out.target.floating(type, -0.0), x), op)
    if info is ops.POW:
        exponent = out.mark(out.binary("fmul", write_unary(out, "Log", x, op), operands[1]), op)
        return write_unary(out, "Exp", exponent, op)
    if info is ops.EXP:
        return write_unary(out, "Exp", _with(out, "fmul", x, 1 / math.log(2), op), op)
    if info is ops.LOG:
        return _with(out, "fmul", write_unary(out, "Log", x, op), math.log(2), op)
    if info is ops.ATAN2:
        return _atan2(out, op, x, operands[1])
    if info is ops.FMA:
        if type is DOUBLE:
            out.profile.flags |= features.DOUBLE_EXTENSIONS
        return out.mark(out.dx("Fma" if type is DOUBLE else "FMad", type, operands), op)
    if info is ops.IS_NAN or info is ops.IS_INF:
        return _classify(out, op, x)
    if info is ops.DOUBLE_LOW or info is ops.DOUBLE_HIGH:
        key = ("halves", x)
        halves = out.reuse(key) or out.keep(key, out.dx("SplitDouble", type, operands))
        return out.extract(halves, int(info is ops.DOUBLE_HIGH))
    raise out.refuse(f"'{info.name}'")


def write_unary(out: Emitter, name: str, x: Value, op: Op) -> Value:
    """The validator refuses some operations on an infinite constant, so those are computed here."""
    if isinstance(x, FloatConstant) and name in _NEVER_OF_INFINITY and math.isinf(x.number()):
        return x if name == "Log" and x.number() > 0 else out.target.floating(x.type, math.nan)
    return out.mark(out.dx(name, x.type, [x]), op)


def _classify(out: Emitter, op: Op, x: Value) -> Value:
    """`IsNaN` and `IsInf` take only a float."""
    is_nan = op.info is ops.IS_NAN
    if x.type is not DOUBLE:
        return write_unary(out, "IsNaN" if is_nan else "IsInf", out.cast("fpext", x, FLOAT), op)
    if is_nan:
        return out.compare("uno", x, x)
    size = write_unary(out, "FAbs", x, op)
    return out.compare("oeq", size, out.target.floating(DOUBLE, math.inf))


def _with(out: Emitter, opcode: str, x: Value, number: float, op: Op) -> Value:
    return out.mark(out.binary(opcode, x, out.target.floating(x.type, number)), op)


def _atan2(out: Emitter, op: Op, y: Value, x: Value) -> Value:
    type, number = x.type, out.target.floating
    zero = out.target.zero(type)
    angle = write_unary(out, "Atan", out.mark(out.binary("fdiv", y, x), op), op)
    below = out.compare("olt", y, zero)
    half_turn = out.select(below, number(type, -math.pi), number(type, math.pi))
    turned = out.mark(out.binary("fadd", angle, half_turn), op)
    off_axis = out.select(out.compare("olt", x, zero), turned, angle)
    upright = out.select(below, number(type, -math.pi / 2), number(type, math.pi / 2))
    on_axis = out.select(out.compare("oeq", y, zero), zero, upright)
    return out.select(out.compare("oeq", x, zero), on_axis, off_axis)


def _integer(out: Emitter, op: Op, operands: list[Value]) -> Value:
    info = op.info
    if info is ops.FIND_UMSB or info is ops.FIND_SMSB:  # DXIL counts from the top
        type = operands[0].type
        from_top = out.dx("FirstbitHi" if info is ops.FIND_UMSB else "FirstbitSHi", type, operands)
        position = out.binary("sub", out.target.i32(type.size - 1), from_top)
        none = out.target.i32(-1)
        return out.select(out.compare("eq", from_top, none), none, position)
    if info is ops.MAKE_DOUBLE:
        return out.join_words(operands[0], operands[1], DOUBLE)
    if info is ops.IS_RESIDENT:
        return out.compare("ne", operands[0], out.target.i32(0))
    raise out.refuse(f"'{info.name}'")
