"""The `dx.op` operations that only compute."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import Value, word
from wavec.ir.types import I32
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.reading.calls import DxCall
from wavec.llvm.reading.arithmetic import bit_field
from wavec.llvm.reading.intrinsics import in_float_classes

_DIRECT: Final = {
    **{name: info for info, name in enums.ARITHMETIC_OPERATIONS.items()},
    "Fma": ops.FMA, "Dot2": ops.DOT, "Dot3": ops.DOT, "Dot4": ops.DOT, "IsNaN": ops.IS_NAN,
    "IsInf": ops.IS_INF, "MakeDouble": ops.MAKE_DOUBLE, "BitcastI32toF32": ops.BITCAST,
    "BitcastF32toI32": ops.BITCAST, "LegacyDoubleToFloat": ops.FCONVERT,
    "LegacyDoubleToSInt32": ops.F2S, "LegacyDoubleToUInt32": ops.F2U,
    "CheckAccessFullyMapped": ops.IS_RESIDENT,
}  # fmt: skip
_FLOAT_CLASSES: Final = {"IsFinite": 0x1F8, "IsNormal": 0x108}  # as `llvm.is.fpclass` has them
_CLAMPS: Final = ((0, 255), (-128, 127))  # of Pack4x8, after the mode that truncates


def read_arithmetic(call: DxCall) -> list[Value]:
    b, name = call.b, call.name
    if not call.types or "H" in call.letters or not call.operands:
        raise call.unsupported()
    args, type = call.args(), call.types[0]
    x, y = args[0], args[-1]
    if name in _DIRECT:
        return [b.op(_DIRECT[name], type, args)]
    if name in _FLOAT_CLASSES and x.type.is_float:
        return [in_float_classes(b, x, _FLOAT_CLASSES[name])]
    if name == "FirstbitHi" or name == "FirstbitSHi":  # these count from the top
        found = b.op(ops.FIND_UMSB if name == "FirstbitHi" else ops.FIND_SMSB, I32, [x])
        from_top = b.binary(ops.SUB, word(x.type.bits - 1), found)
        return [b.select(b.compare(ops.EQ, found, word(-1)), found, from_top)]
    if name == "IMad" or name == "UMad":
        return [b.binary(ops.ADD, b.binary(ops.MUL, x, args[1]), y)]
    if name == "IMul" or name == "UMul":
        return [
            b.binary(ops.SMULHI if name == "IMul" else ops.UMULHI, x, y),
            b.binary(ops.MUL, x, y),
        ]
    if name == "UDiv":
        by_zero = b.compare(ops.EQ, y, word(0))
        return [b.select(by_zero, word(-1), b.binary(info, x, y)) for info in (ops.UDIV, ops.UREM)]
    if name == "UAddc":
        total = b.binary(ops.ADD, x, y)
        return [total, b.compare(ops.ULT, total, x)]
    if name == "USubb":
        return [b.binary(ops.SUB, x, y), b.compare(ops.ULT, x, y)]
    if name == "SplitDouble":
        return [b.op(ops.DOUBLE_LOW, I32, [x]), b.op(ops.DOUBLE_HIGH, I32, [x])]
    if name == "Dot2AddHalf":
        dot = b.op(ops.DOT, type, [b.convert(ops.FCONVERT, type, half) for half in args[1:]])
        return [b.binary(ops.FADD, x, dot)]
    return _of_fields(call, args)


def _bytes(b: Builder, packed: Value, signed: bool) -> list[Value]:
    down = ops.ASHR if signed else ops.LSHR
    return [b.binary_bits(down, b.binary_bits(ops.SHL, packed, 24 - 8 * i), 24) for i in range(4)]


def _of_fields(call: DxCall, args: list[Value]) -> list[Value]:
    b, name = call.b, call.name
    if name == "Ibfe" or name == "Ubfe":
        return [bit_field(b, args[2], args[1], args[0], name == "Ibfe")]
    if name == "Bfi":
        width, offset = [b.binary_bits(ops.AND, count, 31) for count in args[:2]]
        mask = b.binary(ops.SHL, b.invert(b.binary(ops.SHL, word(-1), width)), offset)
        field = b.binary(ops.AND, b.binary(ops.SHL, args[2], offset), mask)
        return [b.binary(ops.OR, field, b.binary(ops.AND, args[3], b.invert(mask)))]
    if name == "Unpack4x8":
        return [b.resize(byte, call.types[0]) for byte in _bytes(b, args[1], bool(call.number(0)))]
    total: Value = word(0)
    if name == "Pack4x8":
        mode = call.number(0, len(_CLAMPS) + 1)
        for index, value in enumerate(args[1:]):
            value = b.resize(value, I32, True)
            if mode:
                low, high = _CLAMPS[mode - 1]
                value = b.binary_bits(ops.SMIN, b.binary_bits(ops.SMAX, value, low), high)
            byte = b.binary_bits(ops.AND, value, 0xFF)
            total = b.binary(ops.OR, total, b.binary_bits(ops.SHL, byte, 8 * index))
        return [total]
    if name == "Msad":  # a reference byte of zero is left out
        total = args[2]
        for x, y in zip(_bytes(b, args[0], False), _bytes(b, args[1], False), strict=True):
            distance = b.binary(ops.SUB, b.binary(ops.UMAX, x, y), b.binary(ops.UMIN, x, y))
            total = b.binary(ops.ADD, total, b.select(b.compare(ops.EQ, x, word(0)), x, distance))
        return [total]
    if not name.startswith("Dot4Add"):
        raise call.unsupported()
    total, signed = args[0], name == "Dot4AddI8Packed"
    for x, y in zip(_bytes(b, args[1], signed), _bytes(b, args[2], signed), strict=True):
        total = b.binary(ops.ADD, total, b.binary(ops.MUL, x, y))
    return [total]
