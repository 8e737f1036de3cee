"""Wave operations and barriers. Whatever looks across lanes names `exec`."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.isa.fields import dpp_patterns, pack_counters
from wavec.amdgpu.isa.model import NULL, Register
from wavec.amdgpu.machine import (
    ONES,
    SCALAR,
    VECTOR,
    WHOLE_WAVE,
    Instr,
    Operand,
    Ref,
    Word,
    bundle,
    is_vector,
)
from wavec.amdgpu.selection.builder import WORD_OPS, is_inline, result
from wavec.amdgpu.selection.context import Context
from wavec.amdgpu.selection.integers import Selector, mask_of_scc, without_not
from wavec.ir import ops
from wavec.ir.nodes import TRUE, Const, Op, Value
from wavec.ir.ops import OpInfo
from wavec.passes.expand_ops import identity_of

_SAME_LANE: Final = "quad_perm:[0,1,2,3]"
_ROW: Final = 16


def _ballot_instr(c: Context, condition: Value, wanted: bool = True) -> Instr:
    plain, is_inverted = without_not(condition)
    stem = "s_and" if wanted != is_inverted else "s_andn2"
    return c.salu_instr(c.for_masks(stem), c.exec, c.operand(plain))


def _ballot(c: Context, op: Op) -> list[Word]:
    return [*c.result_of(_ballot_instr(c, op.args[0])).words(), 0, 0, 0][:4]


def _vote(c: Context, op: Op) -> list[Word]:
    is_any = op.info is ops.WAVE_ANY
    return mask_of_scc(c, _ballot_instr(c, op.args[0], is_any), is_any)


def _count_bits(c: Context, op: Op) -> list[Word]:
    condition = op.args[0]
    lanes = c.exec if condition is TRUE else c.result_of(_ballot_instr(c, condition))
    return [c.salu(c.for_masks("s_bcnt1_i32"), lanes)]


def _count_below(c: Context, lanes: list[Word]) -> Word:
    total: Word = 0
    for half, word in zip(("lo", "hi"), lanes, strict=False):
        total = c.valu(f"v_mbcnt_{half}_u32_b32", word, total)
    return total


def _lane_index(c: Context, op: Op) -> list[Word]:
    return [_count_below(c, [ONES] * c.function.mask_size)]


def _prefix_count(c: Context, op: Op) -> list[Word]:
    return [_count_below(c, c.result_of(_ballot_instr(c, op.args[0])).words())]


def _is_first(c: Context, op: Op) -> list[Word]:
    first = c.salu(c.for_masks("s_ff1_i32"), c.exec)
    return c.salu(c.for_masks("s_lshl"), 1, first).words()


def _read_first(c: Context, op: Op) -> list[Word]:
    return [c.scalar(word) for word in c.words(op.args[0])]


def _across(c: Context, op: Op, name: str, bank: str, *more: Word, **modifiers: int) -> list[Word]:
    """Each word of the first operand, as an instruction that reads other lanes gives it."""
    words = list(c.words(op.args[0]))
    for index, word in enumerate(words):
        if is_vector(word):
            sources = [*more, word] if name.startswith("ds_") else [word, *more]
            words[index] = c.result_of(Instr(name, [c.new(bank)], [*sources, c.exec], modifiers))
    return words


def _read_lane(c: Context, op: Op) -> list[Word]:
    lane = c.word(op.args[1])
    if not c.uniformity.is_divergent(op.args[1]):
        chosen = lane % c.target.wave_size if isinstance(lane, int) else c.scalar(lane)
        return _across(c, op, "v_readlane_b32", SCALAR, chosen)
    return _across(c, op, "ds_bpermute_b32", VECTOR, c.vector([c.word_op(ops.SHL, lane, 2)]))


def _read_in_quad(c: Context, op: Op) -> list[Word]:
    if op.info is ops.QUAD_READ_LANE:
        assert isinstance(op.args[1], Const)
        sources = [op.args[1].bits & 3] * 4
    else:
        sources = [lane ^ ops.QUAD_SWAP_MASKS[op.info] for lane in range(4)]
    pattern = sum(source << 2 * lane for lane, source in enumerate(sources))
    return _across(c, op, "v_mov_b32", VECTOR, dpp_ctrl=pattern, bound_ctrl=1)


class _Scan:
    """A scan in all lanes of the wave, where those that were inactive hold the identity."""

    def __init__(self, c: Context, op: Op, combiner: OpInfo) -> None:
        self.c = c
        self.parts: list[Instr] = []
        self.identity = identity_of(combiner, op.type).bits
        is_float = op.type.is_float
        self.name = f"v_{combiner.name[1:]}_{op.type.name}" if is_float else WORD_OPS[combiner][1]
        self.total, self.spare = c.merged(WHOLE_WAVE), c.merged(WHOLE_WAVE)
        self.active = c.new(SCALAR, c.function.mask_size)

    def add(self, name: str, defs: list[Operand], *uses: Operand, **modifiers: int) -> None:
        self.parts.append(Instr(self.c.name(name), defs, list(uses), modifiers))

    def begin(self, value: Word) -> None:
        c = self.c
        self.add("v_mov_b32", [self.total], value)
        everyone = (1 << c.target.wave_size) - 1
        self.add(c.for_masks("s_or_saveexec"), [self.active, c.exec], everyone, c.exec)
        identity: Word = self.identity
        if c.target.is_gfx9 and not is_inline(self.identity):
            self.add("v_mov_b32", [self.spare], identity)
            identity = self.spare
        self.add("v_cndmask_b32", [self.total], identity, self.total, self.active)

    def combine(self, source: Ref, pattern: str, rows: int = 15) -> None:
        """A lane with no source, or outside `rows`, keeps its total."""
        control = dpp_patterns(self.c.target)[pattern]
        self.add(self.name, [self.total], source, self.total, dpp_ctrl=control, row_mask=rows)

    def read(self, lane: int) -> Ref:
        value = self.c.new(SCALAR)
        self.add("v_readlane_b32", [value], self.total, lane)
        return value

    def include_lower_lanes(self) -> None:
        for distance in (1, 2, 4, 8):
            self.combine(self.total, f"row_shr:{distance}")
        if self.c.target.is_gfx9:
            self.combine(self.total, "row_bcast:15", 0b1010)
            self.combine(self.total, "row_bcast:31", 0b1100)
            return
        self.add("v_permlanex16_b32", [self.spare], self.total, ONES, ONES)
        self.combine(self.spare, _SAME_LANE, 0b1010)
        if self.c.target.wave_size == 64:
            self.add("v_mov_b32", [self.spare], self.read(31))
            self.combine(self.spare, _SAME_LANE, 0b1100)

    def shifted(self) -> Ref:
        """Each lane gets the total of the lane below."""
        target = self.c.target
        control = dpp_patterns(target)["wave_shr:1" if target.is_gfx9 else "row_shr:1"]
        self.add("v_mov_b32", [self.spare], self.identity)
        self.add("v_mov_b32", [self.spare], self.total, self.spare, dpp_ctrl=control)
        for lane in range(_ROW, 0 if target.is_gfx9 else target.wave_size, _ROW):
            self.add("v_writelane_b32", [self.spare], self.read(lane - 1), lane, self.spare)
        return self.spare

    def end(self, answer: Ref) -> Ref:
        self.add(self.c.for_masks("s_mov"), [self.c.exec], self.active)
        if is_vector(answer):
            self.add("v_mov_b32", [self.c.new(VECTOR)], answer)
            answer = result(self.parts[-1])
        self.c.add(bundle(self.parts))
        return answer


def _scan(c: Context, op: Op) -> list[Word]:
    combiner, value = op.info.combiner, c.word(op.args[0])
    assert combiner is not None
    scan = _Scan(c, op, combiner)
    scan.begin(value)
    scan.include_lower_lanes()
    if op.info.family is ops.WAVE_REDUCE:
        return [scan.end(scan.read(c.target.wave_size - 1))]
    if op.info.family is ops.WAVE_INCLUSIVE:
        return [scan.end(scan.total)]
    if combiner is ops.ADD:
        return [c.word_op(ops.SUB, scan.end(scan.total), value)]
    return [scan.end(scan.shifted())]


def _synchronize(c: Context, op: Op) -> list[Word]:
    """The waves of a group share a compute unit, so only other groups need caches dropped."""
    target = c.target
    steps: list[tuple[str, list[Operand]]] = []
    # gfx900 cannot back out of a barrier, so no access that could fault may be under way there.
    if op.imm & ~ops.GROUP_MEMORY or (op.info is ops.BARRIER and target.is_gfx9):
        steps.append(("s_waitcnt", [pack_counters(target, vmcnt=0, lgkmcnt=0)]))
        if not target.is_gfx9:
            steps.append(("s_waitcnt_vscnt", [Register(NULL), 0]))
    elif op.imm:
        steps.append(("s_waitcnt", [pack_counters(target, lgkmcnt=0)]))
    if op.info is ops.BARRIER:
        steps.append(("s_barrier", []))
    if op.imm & ops.DEVICE_MEMORY:
        names = ["buffer_wbinvl1_vol"] if target.is_gfx9 else ["buffer_gl1_inv", "buffer_gl0_inv"]
        steps += [(name, []) for name in names]
    for name, sources in steps:
        c.add(Instr(name, [], sources, is_pinned=True))
    return []


SELECTORS: Final[dict[OpInfo, Selector]] = {
    **dict.fromkeys([ops.WAVE_ANY, ops.WAVE_ALL], _vote),
    **dict.fromkeys([ops.WAVE_REDUCE, ops.WAVE_PREFIX, ops.WAVE_INCLUSIVE], _scan),
    **dict.fromkeys([ops.QUAD_READ_LANE, *ops.QUAD_SWAP_MASKS], _read_in_quad),
    **dict.fromkeys([ops.FENCE, ops.BARRIER, ops.WAVE_BARRIER], _synchronize),
    ops.LANE_INDEX: _lane_index,
    ops.WAVE_IS_FIRST: _is_first,
    ops.WAVE_BALLOT: _ballot,
    ops.WAVE_COUNT_BITS: _count_bits,
    ops.WAVE_PREFIX_COUNT_BITS: _prefix_count,
    ops.WAVE_READ_FIRST: _read_first,
    ops.WAVE_READ_LANE: _read_lane,
}
