"""Operations across lanes: waves, quads, derivatives, barriers and `discard`."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Const, Value
from wavec.ir.ops import OpInfo
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, I32, VOID
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.reading.calls import DxCall, converted

_DIRECT: Final = {
    **{name: info for info, name in enums.LANE_OPERATIONS.items()},
    **{name: info for info, name in enums.DERIVATIVES.items()},
    "IsHelperLane": ops.IS_HELPER,
}
_COMBINING: Final = {
    "WaveActiveOp": (ops.WAVE_REDUCE, enums.WAVE_OPERATIONS),
    "WaveActiveBit": (ops.WAVE_REDUCE, enums.WAVE_BIT_OPERATIONS),
    "WavePrefixOp": (ops.WAVE_PREFIX, enums.WAVE_OPERATIONS),
    "WaveMultiPrefixOp": (ops.WAVE_MULTI_PREFIX, enums.MULTI_PREFIX_OPERATIONS),
}
_FENCES: Final = {
    enums.FENCE_DEVICE: ops.DEVICE_MEMORY,
    enums.FENCE_DEVICE_IN_GROUP: ops.DEVICE_MEMORY_IN_GROUP,
    enums.FENCE_GROUP: ops.GROUP_MEMORY,
}
# The operands of shader model 6.8's barriers: which memory, and for whom.
_UAV_MEMORY: Final = 1
_GROUP_MEMORY: Final = 2
_GROUP_SCOPE: Final = 2
_DEVICE_SCOPE: Final = 4


def read_lane_call(call: DxCall) -> list[Value] | None:
    """None if the call is of another kind."""
    b, name = call.b, call.name
    if name in _DIRECT:
        return [b.op(_DIRECT[name], call.types[0], call.args())]
    if name in _COMBINING:
        return [_combine(call)]
    if name == "WaveActiveBallot" or name == "WaveMatch":
        return b.multi(
            ops.WAVE_MATCH if name == "WaveMatch" else ops.WAVE_BALLOT, I32, 4, call.args()
        )
    if name == "WaveMultiPrefixBitCount":
        args = [b.resize(call.arg(0), I32), *call.args(1)]
        return [b.op(ops.WAVE_MULTI_PREFIX.variants[ops.ADD], I32, args)]
    if name == "QuadOp":
        return [b.unary(enums.QUAD_SWAPS[call.number(1, len(enums.QUAD_SWAPS))], call.arg(0))]
    if name == "QuadVote":
        return [b.unary(ops.QUAD_ALL if call.number(1) else ops.QUAD_ANY, call.arg(0))]
    if name == "Discard":
        _discard(call)
    elif name.startswith("Barrier"):
        _barrier(call)
    else:
        return None
    return []


def _combine(call: DxCall) -> Value:
    family, codes = _COMBINING[call.name]
    count = 5 if family is ops.WAVE_MULTI_PREFIX else 1
    args = call.args(0, count)
    type = args[0].type
    unsigned = len(call.operands) > count + 1 and call.number(count + 1) != 0
    other_sign = (ops.SMIN, ops.SMAX) if unsigned else (ops.UMIN, ops.UMAX)
    fitting: list[OpInfo] = [
        combiner
        for combiner, code in codes.items()
        if code == call.number(count)
        and combiner.signature.startswith("float") == type.is_float
        and combiner not in other_sign
    ]
    if not fitting:
        raise call.malformed()
    if type is BOOL:
        args[0] = call.b.resize(args[0], I32)
    return converted(call.b, call.b.op(family.variants[fitting[0]], args[0].type, args), type)


def _discard(call: DxCall) -> None:
    condition = call.arg(0)
    if isinstance(condition, Const) and condition.bits:
        call.b.emit(ops.DEMOTE, VOID, [])
        return
    b = SsaBuilder(call.b.ops, folds=False)
    b.location = call.b.location
    frame = b.open_if(condition)
    b.emit(ops.DEMOTE, VOID, [])
    b.close(frame)


def _barrier(call: DxCall) -> None:
    mode = call.number(len(call.operands) - 1)
    ordered = 0
    if call.name == "Barrier":
        for bit, kind in _FENCES.items():
            ordered |= kind if mode & bit else 0
    elif mode & (_GROUP_SCOPE | _DEVICE_SCOPE):
        memories = call.number(0) if call.name == "BarrierByMemoryType" else _UAV_MEMORY
        if memories & _UAV_MEMORY:
            ordered = ops.DEVICE_MEMORY if mode & _DEVICE_SCOPE else ops.DEVICE_MEMORY_IN_GROUP
        ordered |= ops.GROUP_MEMORY if memories & _GROUP_MEMORY else 0
    if mode & enums.SYNC_GROUP or ordered:
        call.b.emit(ops.BARRIER if mode & enums.SYNC_GROUP else ops.FENCE, VOID, [], ordered)
