"""The `llvm.amdgcn.*` intrinsics."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import Const, Value, const_bits, constant, word
from wavec.ir.types import BOOL, I32, I64, VOID, Type
from wavec.llvm.bitcode.codes import FIRST_INTEGER_PREDICATE
from wavec.llvm.intrinsics import COMBINERS
from wavec.llvm.model import FLOAT_PREDICATES, INTEGER_PREDICATES
from wavec.llvm.reading import arithmetic
from wavec.llvm.reading.program import Program
from wavec.llvm.reading.whole_wave import ENDS, WholeWave

_IDS: Final = {"workitem.id": "local_id", "workgroup.id": "group_id"}
_UNARY: Final = {
    "rsq": ops.RSQRT, "sqrt": ops.SQRT, "fract": ops.FRACT, "exp2": ops.EXP2, "log": ops.LOG2,
}  # fmt: skip


def read_intrinsic(
    b: Builder, program: Program, name: str, types: list[Type], args: list[Value]
) -> list[Value] | None:
    """The results, of `types`, or None if this is no intrinsic that wavec knows."""
    if name in ("s.barrier", "wave.barrier"):
        ordered = b.ops.pop().imm if b.ops and b.ops[-1].info is ops.FENCE else 0
        b.emit(ops.BARRIER if name == "s.barrier" else ops.WAVE_BARRIER, VOID, [], ordered)
        return []
    if name == "readfirstlane":
        return [b.unary(ops.WAVE_READ_FIRST, value) for value in args]
    if len(types) != 1:
        return None
    result: Value | None = None
    if not args:
        result = _nullary(b, program, name)
    elif len(args) == 1:
        result = _unary(b, name, types[0], args[0])
    elif len(args) == 2:
        result = _binary(b, name, args[0], args[1])
    elif len(args) == 3:
        result = _ternary(b, name, types[0], args[0], args[1], args[2])
    return None if result is None else [result]


def read_lane_move(
    wave: WholeWave, name: str, args: list[Value], is_whole: bool
) -> list[Value] | None:
    """As `read_intrinsic`. With `is_whole`, inactive lanes have values too."""
    b = wave.b
    if name in ENDS:
        return args
    if name == "set.inactive":
        count = len(args) // 2
        return [wave.set_inactive(args[index], args[count + index]) for index in range(count)]
    if name == "update.dpp":
        return [wave.update_dpp(args, is_whole)]
    if name not in ("readlane", "ds.bpermute") or len(args) < 2:
        return None
    values, lane = args[:-1], args[-1]
    if name == "ds.bpermute":
        last_lane = b.binary_bits(ops.SUB, b.op(ops.WAVE_SIZE, I32, []), 1)
        values, lane = args[1:], b.binary(ops.AND, b.binary_bits(ops.LSHR, args[0], 2), last_lane)
    if is_whole:
        return [wave.read_lane(value, lane) for value in values]
    theirs = [b.binary(ops.WAVE_READ_LANE, value, lane) for value in values]
    if name == "readlane":
        return theirs
    active = wave.is_active(lane)
    return [b.select(active, value, const_bits(value.type, 0)) for value in theirs]


def _nullary(b: Builder, program: Program, name: str) -> Value | None:
    if name == "wavefrontsize":
        return b.op(ops.WAVE_SIZE, I32, [])
    family, _, axis = name.rpartition(".")
    if family in _IDS and axis in ("x", "y", "z"):
        return b.load(program.builtin(_IDS[family]), [word("xyz".index(axis))], I32)[0]
    return None


def _ballot(b: Builder, type: Type, condition: Value) -> Value:
    words = b.multi(ops.WAVE_BALLOT, I32, 4, [condition])
    return arithmetic.join(b, words[:2], I64) if type is I64 else words[0]


def _unary(b: Builder, name: str, type: Type, x: Value) -> Value | None:
    if name == "ballot":
        return _ballot(b, type, x)
    if name == "inverse.ballot":
        lane = b.resize(b.op(ops.LANE_INDEX, I32, []), x.type)
        bit = b.binary_bits(ops.AND, b.binary(ops.LSHR, x, lane), 1)
        return arithmetic.reinterpret(b, bit, BOOL)
    if name == "rcp":
        return b.binary(ops.FDIV, constant(x.type, 1.0), x)
    return b.unary(_UNARY[name], x) if name in _UNARY else None


def _count_below(b: Builder, mask: Value, first_lane: int) -> Value:
    """How many bits of one half of a mask belong to the lanes below this one."""
    lane = b.op(ops.LANE_INDEX, I32, [])
    if first_lane:
        lane = b.binary_bits(ops.SUB, b.binary_bits(ops.UMAX, lane, first_lane), first_lane)
    below = b.binary_bits(ops.UMIN, lane, 32)
    if isinstance(mask, Const) and mask.bits == I32.mask:
        return below
    low_bits = b.invert(b.binary(ops.SHL, word(-1), b.binary_bits(ops.AND, below, 31)))
    low_bits = b.select(b.compare(ops.EQ, below, word(32)), word(-1), low_bits)
    return b.op(ops.BIT_COUNT, I32, [b.binary(ops.AND, mask, low_bits)])


def _binary(b: Builder, name: str, x: Value, y: Value) -> Value | None:
    if name == "mbcnt.lo" or name == "mbcnt.hi":
        return b.binary(ops.ADD, _count_below(b, x, 32 if name == "mbcnt.hi" else 0), y)
    combiner = COMBINERS.get(name.removeprefix("wave.reduce."))
    if combiner is not None and name.startswith("wave.reduce."):
        return b.unary(ops.WAVE_REDUCE.variants[combiner], x)
    if name == "mul.u24" or name == "mul.i24":
        down = ops.ASHR if name == "mul.i24" else ops.LSHR
        x, y = [b.binary_bits(down, b.binary_bits(ops.SHL, factor, 8), 8) for factor in (x, y)]
        return b.binary(ops.MUL, x, y)
    return None


def _ternary(b: Builder, name: str, type: Type, x: Value, y: Value, z: Value) -> Value | None:
    if name == "writelane":
        return b.select(b.compare(ops.EQ, b.op(ops.LANE_INDEX, I32, []), y), x, z)
    if name == "fmed3":
        low, high = b.binary(ops.FMIN, x, y), b.binary(ops.FMAX, x, y)
        return b.binary(ops.FMAX, low, b.binary(ops.FMIN, high, z))
    if (name == "ubfe" or name == "sbfe") and type is I32:
        return arithmetic.bit_field(b, x, y, z, name == "sbfe")
    if name == "fcmp" and isinstance(z, Const) and z.bits < len(FLOAT_PREDICATES):
        return _ballot(b, type, arithmetic.compare_floats(b, FLOAT_PREDICATES[z.bits], x, y))
    if name == "icmp" and isinstance(z, Const):
        index = z.bits - FIRST_INTEGER_PREDICATE
        if 0 <= index < len(INTEGER_PREDICATES):
            predicate = INTEGER_PREDICATES[index]
            return _ballot(b, type, arithmetic.compare_integers(b, predicate, x.type.bits, x, y))
    return None
