"""Reads subgroup instructions, and the builtins that describe a wave."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops, wave_formulas
from wavec.ir.nodes import Value, word
from wavec.ir.types import BOOL, I32, VOID
from wavec.ir.wave_formulas import own_lane
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.reading.arithmetic import reduced
from wavec.spirv.reading.context import Context, Expression, Statement
from wavec.spirv.vocabulary import BOOLEAN_SCANS, GROUP_OPERATIONS, QUAD_SWAPS, SCANS

# fmt: off
_SCALAR_BUILTINS: Final = {
    e.BuiltInSubgroupSize: (ops.WAVE_SIZE, I32), e.BuiltInHelperInvocation: (ops.IS_HELPER, BOOL),
    e.BuiltInSubgroupLocalInvocationId: (ops.LANE_INDEX, I32),
}
_MASK_BUILTINS: Final = {
    e.BuiltInSubgroupEqMask: "Eq", e.BuiltInSubgroupGeMask: "Ge", e.BuiltInSubgroupGtMask: "Gt",
    e.BuiltInSubgroupLeMask: "Le", e.BuiltInSubgroupLtMask: "Lt",
}
COMPUTED_BUILTINS: Final = [*_SCALAR_BUILTINS, *_MASK_BUILTINS]
_COMBINERS: Final = {
    opcode: combiner for table in (SCANS, BOOLEAN_SCANS) for combiner, opcode in table.items()
}
_FAMILIES: Final = {
    **{operation: family for family, operation in GROUP_OPERATIONS.items()},
    e.GroupOperationPartitionedExclusiveScanNV: ops.WAVE_MULTI_PREFIX,
}
_EACH_COMPONENT: Final = {
    o.GroupNonUniformAll: ops.WAVE_ALL, o.SubgroupAllKHR: ops.WAVE_ALL,
    o.GroupNonUniformAny: ops.WAVE_ANY, o.SubgroupAnyKHR: ops.WAVE_ANY,
    o.GroupNonUniformBroadcastFirst: ops.WAVE_READ_FIRST,
    o.SubgroupFirstInvocationKHR: ops.WAVE_READ_FIRST,
    o.GroupNonUniformQuadAllKHR: ops.QUAD_ALL, o.GroupNonUniformQuadAnyKHR: ops.QUAD_ANY,
}
# How the lane to read follows from this lane and the operand.
_RELATIVE: Final = {
    o.GroupNonUniformShuffleXor: ops.XOR, o.GroupNonUniformShuffleUp: ops.SUB,
    o.GroupNonUniformShuffleDown: ops.ADD,
}
_WITHOUT_SCOPE: Final = {
    o.SubgroupAllKHR, o.SubgroupAnyKHR, o.SubgroupAllEqualKHR, o.SubgroupBallotKHR,
    o.SubgroupFirstInvocationKHR, o.SubgroupReadInvocationKHR, o.GroupNonUniformQuadAllKHR,
    o.GroupNonUniformQuadAnyKHR,
}
# fmt: on


def computed_builtin(c: Context, builtin: int) -> list[Value]:
    b = c.builder
    if builtin in _SCALAR_BUILTINS:
        info, type = _SCALAR_BUILTINS[builtin]
        return [b.op(info, type, [])]
    return wave_formulas.lane_mask(b, _MASK_BUILTINS[builtin])


def _first(c: Context) -> int:
    """The number of the first operand after the scope."""
    if c.instruction.opcode in _WITHOUT_SCOPE:
        return 2
    c.require(c.constant(2) == e.ScopeSubgroup, "only the scope Subgroup is supported")
    return 3


def _elect(c: Context) -> list[Value]:
    _first(c)
    return [c.builder.op(ops.WAVE_IS_FIRST, BOOL, [])]


def _each_component(c: Context) -> list[Value]:
    info = _EACH_COMPONENT[c.instruction.opcode]
    return [c.builder.unary(info, x) for x in c.scalars(_first(c))]


def _all_equal(c: Context) -> list[Value]:
    votes = [c.builder.op(ops.WAVE_ALL_EQUAL, BOOL, [x]) for x in c.scalars(_first(c))]
    return [reduced(c, ops.AND, votes)]


def _ballot(c: Context) -> list[Value]:
    return c.builder.multi(ops.WAVE_BALLOT, I32, 4, [c.scalar(_first(c))])


def _partition(c: Context) -> list[Value]:
    c.require(bool(c.scalars(2)), "an operand is empty")
    return wave_formulas.matching_lanes(c.builder, [c.scalars(2)])


def _read_lane(c: Context) -> list[Value]:
    b, opcode, first = c.builder, c.instruction.opcode, _first(c)
    lane = c.as_word(c.scalar(first + 1))
    if opcode in _RELATIVE:
        lane = b.binary(_RELATIVE[opcode], own_lane(b), lane)
    elif opcode == o.GroupNonUniformRotateKHR:
        cluster = c.as_word(c.scalar(5)) if c.operand_count() > 5 else None
        lane = wave_formulas.rotated_lane(b, lane, cluster)
    info = ops.QUAD_READ_LANE if opcode == o.GroupNonUniformQuadBroadcast else ops.WAVE_READ_LANE
    return [b.op(info, x.type, [x, lane]) for x in c.scalars(first)]


def _quad_swap(c: Context) -> list[Value]:
    c.require(c.constant(4) < len(QUAD_SWAPS), "its direction is unknown")
    return [c.builder.unary(QUAD_SWAPS[c.constant(4)], x) for x in c.scalars(_first(c))]


def _scan(c: Context) -> list[Value]:
    family = _FAMILIES.get(c.literal(_first(c)))
    if family is None:
        raise c.error("its group operation is not supported")
    extra: list[Value] = []
    if family is ops.WAVE_CLUSTER:
        extra.append(word(c.constant(5)))
    elif family is ops.WAVE_MULTI_PREFIX:
        extra = c.exactly(5, 4)
    info = family.variants[_COMBINERS[c.instruction.opcode]]
    return [c.builder.op(info, x.type, [x, *extra]) for x in c.scalars(4)]


def _ballot_bit(c: Context) -> list[Value]:
    b = c.builder
    own = c.instruction.opcode == o.GroupNonUniformInverseBallot
    lane = own_lane(b) if own else c.as_word(c.scalar(4))
    return [wave_formulas.ballot_bit(b, c.exactly(_first(c), 4), lane)]


def _ballot_count(c: Context) -> list[Value]:
    family = _FAMILIES.get(c.literal(_first(c)), ops.WAVE_PREFIX)
    count = wave_formulas.ballot_count(c.builder, c.exactly(4, 4), family)
    return [c.builder.resize(count, c.value_type().scalar)]


def _ballot_find(c: Context) -> list[Value]:
    lowest = c.instruction.opcode == o.GroupNonUniformBallotFindLSB
    found = wave_formulas.ballot_find(c.builder, c.exactly(_first(c), 4), lowest)
    return [c.builder.resize(found, c.value_type().scalar)]


def _is_helper(c: Context) -> list[Value]:
    return computed_builtin(c, e.BuiltInHelperInvocation)


def _demote(c: Context) -> None:
    c.builder.emit(ops.DEMOTE, VOID, [])


_LANE_READS: Final = [
    *_RELATIVE, o.GroupNonUniformBroadcast, o.GroupNonUniformShuffle, o.GroupNonUniformRotateKHR,
    o.GroupNonUniformQuadBroadcast, o.SubgroupReadInvocationKHR,
]  # fmt: skip

EXPRESSIONS: Final[dict[int, Expression]] = {
    **dict.fromkeys(_EACH_COMPONENT, _each_component),
    **dict.fromkeys(_LANE_READS, _read_lane),
    **dict.fromkeys(_COMBINERS, _scan),
    o.GroupNonUniformElect: _elect,
    o.GroupNonUniformAllEqual: _all_equal,
    o.SubgroupAllEqualKHR: _all_equal,
    o.GroupNonUniformBallot: _ballot,
    o.SubgroupBallotKHR: _ballot,
    o.GroupNonUniformPartitionNV: _partition,
    o.GroupNonUniformQuadSwap: _quad_swap,
    o.GroupNonUniformInverseBallot: _ballot_bit,
    o.GroupNonUniformBallotBitExtract: _ballot_bit,
    o.GroupNonUniformBallotBitCount: _ballot_count,
    o.GroupNonUniformBallotFindLSB: _ballot_find,
    o.GroupNonUniformBallotFindMSB: _ballot_find,
    o.IsHelperInvocationEXT: _is_helper,
}
STATEMENTS: Final[dict[int, Statement]] = {o.DemoteToHelperInvocation: _demote}
