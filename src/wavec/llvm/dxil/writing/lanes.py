"""Operations across lanes: waves, quads, derivatives and barriers."""

from __future__ import annotations

from typing import Final

from wavec.ir import module, ops
from wavec.ir.nodes import Op
from wavec.ir.ops import OpInfo
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.arithmetic import write_unary
from wavec.llvm.dxil.writing.emitter import Emitter, has_overload
from wavec.llvm.model import I1, I32, VOID, Instruction, Value
from wavec.support.diagnostics import error_at

_UNSIGNED: Final = (ops.UMIN, ops.UMAX)
_INCLUDING: Final = {
    ops.ADD: "add", ops.MUL: "mul", ops.AND: "and", ops.OR: "or", ops.XOR: "xor",
    ops.FADD: "fadd", ops.FMUL: "fmul",
}  # fmt: skip


def require_quads(out: Emitter, quad_grid: bool) -> None:
    """Derivatives need pixels, or a compute group whose shape makes the quads that were meant."""
    profile = out.profile
    if profile.stage == module.VERTEX:
        raise error_at(out.location, "a vertex shader has no derivatives; give an explicit level")
    if profile.stage == module.COMPUTE:
        out.require(6, "a derivative in a compute shader")
        x, y, z = profile.group_size
        is_line = y * z == 1
        if is_line == quad_grid or (x % 4 if is_line else (x | y) % 2):
            shape = "even in x and y" if quad_grid else "a multiple of 4 in x, and 1 in y and z"
            raise error_at(out.location, f"derivatives need a group size that is {shape}")


def write_barrier(out: Emitter, op: Op) -> None:
    mode = 0
    if op.imm & ops.DEVICE_MEMORY:
        mode = enums.FENCE_DEVICE
    elif op.imm & ops.DEVICE_MEMORY_IN_GROUP:
        mode = enums.FENCE_DEVICE_IN_GROUP
    if out.profile.stage != module.COMPUTE:
        if op.info is ops.BARRIER:
            raise error_at(op.location, "only a compute shader can wait for its group")
        mode = enums.FENCE_DEVICE if mode else 0
    elif op.imm & ops.GROUP_MEMORY or (op.info is ops.BARRIER and not mode):
        mode |= enums.FENCE_GROUP  # DXIL has no barrier without a fence
    if op.info is ops.BARRIER:
        mode |= enums.SYNC_GROUP
    if mode:
        out.dx("Barrier", VOID, [out.target.i32(mode)])


def write_lane_operation(out: Emitter, op: Op) -> None:
    info, operands = op.info, out.values_of(op.args)
    type = operands[0].type if operands else VOID
    if info in enums.DERIVATIVES:
        out.define(op, write_unary(out, enums.DERIVATIVES[info], operands[0], op))
        return
    if info.flags & ops.HELPERS and out.profile.stage == module.VERTEX:
        raise error_at(op.location, "a vertex shader has no quads")
    out.profile.flags |= features.WAVES
    combiner = info.combiner
    if combiner is not None:
        out.define(op, _combine(out, op, combiner, operands))
    elif info in enums.LANE_OPERATIONS:
        out.define(op, out.dx(enums.LANE_OPERATIONS[info], type, operands))
    elif info is ops.WAVE_BALLOT:
        out.define_members(op, out.dx("WaveActiveBallot", VOID, operands))
    elif info is ops.WAVE_MATCH:
        widened = out.cast("zext", operands[0], I32 if type is I1 else type)
        out.define_members(op, out.dx("WaveMatch", widened.type, [widened]))
    elif info in enums.QUAD_SWAPS:
        out.define(op, _call(out, "QuadOp", [operands[0], out.byte(enums.QUAD_SWAPS.index(info))]))
    elif info is ops.QUAD_ANY or info is ops.QUAD_ALL:
        out.define(op, out.dx("QuadVote", I1, [operands[0], out.byte(int(info is ops.QUAD_ALL))]))
    else:
        raise out.refuse(f"'{info.name}'")


def _call(out: Emitter, name: str, operands: list[Value]) -> Instruction:
    """An operation that gives its first operand's type. A boolean may have to go as a word."""
    if operands[0].type is not I1 or has_overload(name, I1):
        return out.dx(name, operands[0].type, operands)
    operands[0] = out.cast("zext", operands[0], I32)
    return out.compare("ne", out.dx(name, I32, operands), out.target.i32(0))


def _combine(out: Emitter, op: Op, combiner: OpInfo, operands: list[Value]) -> Value:
    family, x = op.info.family, operands[0]
    sign = out.byte(int(combiner in _UNSIGNED))
    if family is ops.WAVE_REDUCE:
        if combiner in enums.WAVE_OPERATIONS:
            return _call(out, "WaveActiveOp", [x, out.byte(enums.WAVE_OPERATIONS[combiner]), sign])
        return _call(out, "WaveActiveBit", [x, out.byte(enums.WAVE_BIT_OPERATIONS[combiner])])
    if family is ops.WAVE_CLUSTER or combiner not in enums.MULTI_PREFIX_OPERATIONS:
        raise out.refuse(f"'{op.info.name}'")
    if family is not ops.WAVE_MULTI_PREFIX and combiner in enums.WAVE_OPERATIONS:
        below = _call(out, "WavePrefixOp", [x, out.byte(enums.WAVE_OPERATIONS[combiner]), sign])
    else:
        if family is not ops.WAVE_MULTI_PREFIX:
            active = out.dx("WaveActiveBallot", VOID, [out.flag(True)])
            operands += [out.extract(active, index) for index in range(4)]
        operands += [out.byte(enums.MULTI_PREFIX_OPERATIONS[combiner]), sign]
        below = _call(out, "WaveMultiPrefixOp", operands)
    return out.binary(_INCLUDING[combiner], below, x) if family is ops.WAVE_INCLUSIVE else below
