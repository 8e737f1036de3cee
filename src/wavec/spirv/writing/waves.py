"""Writes the operations across a wave or a quad, and those on helper lanes."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.module import PIXEL
from wavec.ir.nodes import Const, Op
from wavec.ir.types import BOOL, I32
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import BOOLEAN_SCANS, DERIVATIVES, GROUP_OPERATIONS, QUAD_SWAPS, SCANS
from wavec.spirv.writing.assembler import V1_3, V1_6
from wavec.spirv.writing.emitter import Emitter
from wavec.spirv.writing.legalize import DEMOTE_EXTENSION
from wavec.support.diagnostics import error_at

# Instructions that take the scope and then the op's own operands.
_PLAIN: Final = {
    ops.WAVE_IS_FIRST: (o.GroupNonUniformElect, e.CapabilityGroupNonUniform),
    ops.WAVE_ANY: (o.GroupNonUniformAny, e.CapabilityGroupNonUniformVote),
    ops.WAVE_ALL: (o.GroupNonUniformAll, e.CapabilityGroupNonUniformVote),
    ops.WAVE_ALL_EQUAL: (o.GroupNonUniformAllEqual, e.CapabilityGroupNonUniformVote),
    ops.WAVE_READ_FIRST: (o.GroupNonUniformBroadcastFirst, e.CapabilityGroupNonUniformBallot),
    ops.WAVE_READ_LANE: (o.GroupNonUniformShuffle, e.CapabilityGroupNonUniformShuffle),
    ops.QUAD_READ_LANE: (o.GroupNonUniformQuadBroadcast, e.CapabilityGroupNonUniformQuad),
}


def require_waves(out: Emitter, capability: int) -> None:
    asm = out.assembler
    if asm.version < V1_3:
        raise error_at(asm.location, "wave operations need Vulkan 1.1 or later")
    asm.capability(capability)


def _across(out: Emitter, opcode: int, capability: int, type: int, operands: list[int]) -> int:
    require_waves(out, capability)
    return out.assembler.op(opcode, type, [out.assembler.word(e.ScopeSubgroup), *operands])


def _ballot(out: Emitter, op: Op) -> int:
    mask = out.assembler.vector(out.assembler.scalar(I32), 4)
    operands = out.ids_of(op.args)
    return _across(out, o.GroupNonUniformBallot, e.CapabilityGroupNonUniformBallot, mask, operands)


def emit_ballot(out: Emitter, op: Op) -> None:
    out.unpack(op, _ballot(out, op), 4)


def emit_demote(out: Emitter) -> None:
    out.assembler.feature(e.CapabilityDemoteToHelperInvocation, DEMOTE_EXTENSION, V1_6)
    out.assembler.statement(o.DemoteToHelperInvocation, [])


def emit_wave_op(out: Emitter, op: Op) -> int:
    asm = out.assembler
    info = op.info
    type = asm.scalar(op.type)
    combiner = info.combiner
    if combiner is not None:
        opcode = BOOLEAN_SCANS[combiner] if op.type is BOOL else SCANS[combiner]
        capability = e.CapabilityGroupNonUniformArithmetic
        if info.family is ops.WAVE_CLUSTER:
            capability = e.CapabilityGroupNonUniformClustered
        operands = [GROUP_OPERATIONS[info.family], *out.ids_of(op.args)]
        return _across(out, opcode, capability, type, operands)
    if info in _PLAIN:
        opcode, capability = _PLAIN[info]
        if info is ops.WAVE_READ_LANE and isinstance(op.args[1], Const):
            opcode, capability = o.GroupNonUniformBroadcast, e.CapabilityGroupNonUniformBallot
        return _across(out, opcode, capability, type, out.ids_of(op.args))
    if info in DERIVATIVES:
        asm.capability(e.CapabilityDerivativeControl)
        return asm.op(DERIVATIVES[info], type, out.ids_of(op.args))
    if info in QUAD_SWAPS:
        operands = [out.id(op.args[0]), asm.word(QUAD_SWAPS.index(info))]
        capability = e.CapabilityGroupNonUniformQuad
        return _across(out, o.GroupNonUniformQuadSwap, capability, type, operands)
    if info is ops.LANE_INDEX or info is ops.WAVE_SIZE:
        require_waves(out, e.CapabilityGroupNonUniform)
        sized = info is ops.WAVE_SIZE
        builtin = e.BuiltInSubgroupSize if sized else e.BuiltInSubgroupLocalInvocationId
        return asm.op(o.Load, type, [out.interface.builtin_input(builtin)])
    if info is ops.IS_HELPER:
        return _is_helper(out, type)
    assert info is ops.WAVE_COUNT_BITS or info is ops.WAVE_PREFIX_COUNT_BITS, info.name
    whole = info is ops.WAVE_COUNT_BITS
    operands = [
        e.GroupOperationReduce if whole else e.GroupOperationExclusiveScan,
        _ballot(out, op),
    ]
    capability = e.CapabilityGroupNonUniformBallot
    return _across(out, o.GroupNonUniformBallotBitCount, capability, type, operands)


def _is_helper(out: Emitter, type: int) -> int:
    asm = out.assembler
    if out.module.stage != PIXEL:
        return asm.constant(BOOL, 0)
    if asm.version < V1_6 and out.usage.effects & ops.DEMOTES and asm.allows(DEMOTE_EXTENSION):
        asm.feature(e.CapabilityDemoteToHelperInvocation, DEMOTE_EXTENSION)
        return asm.op(o.IsHelperInvocationEXT, type, [])
    operands = [out.interface.builtin_input(e.BuiltInHelperInvocation)]
    if asm.options.vulkan_memory_model:
        operands.append(e.MemoryAccessVolatile)
    return asm.op(o.Load, type, operands)
