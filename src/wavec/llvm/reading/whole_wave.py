"""AMDGPU's reads across lanes, where `set.inactive` may have given inactive lanes a value.

The IR has no inactive lane that computes. But between `set.inactive` and `strict.wwm` there is only
arithmetic, so a lane that wants another lane's value can compute it itself.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import TRUE, Const, Op, Result, Undef, Value, const_bits, word
from wavec.ir.types import I32
from wavec.ir.wave_formulas import ballot_bit, own_lane
from wavec.llvm import model
from wavec.llvm.reading.intrinsics import operand_count, stem_of
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_NESTING, MAX_OPS

ENDS: Final = ("strict.wwm", "wwm")
_READS: Final = ("readlane", "ds.bpermute", "update.dpp")
_LANE_MOVES: Final = (*_READS, "set.inactive", "writelane")
_STEPS: Final = ("select", "icmp", "fcmp", "fneg", "freeze")
_ROW: Final = 16


def _intrinsic(instruction: model.Instruction) -> str:
    callee = instruction.callee
    if callee is None or not callee.name.startswith("llvm."):
        return ""
    return stem_of(callee.name).removeprefix("amdgcn.")


def whole_wave_values(source: model.Module) -> set[model.Value]:
    """The instructions whose value in an inactive lane comes from `set.inactive`."""
    whole: set[model.Value] = set()
    if not any(".set.inactive" in function.name for function in source.functions):
        return whole
    users: dict[model.Value, list[model.Instruction]] = {}
    pending: list[model.Instruction] = []
    for function in source.functions:
        for block in function.blocks:
            for instruction in block.instructions:
                for operand in instruction.operands:
                    users.setdefault(operand, []).append(instruction)
                if _intrinsic(instruction) == "set.inactive":
                    pending.append(instruction)
    while pending:
        instruction = pending.pop()
        name, opcode = _intrinsic(instruction), instruction.opcode
        if instruction in whole or name in ENDS:
            continue
        computes = (
            opcode in model.BINARY_OPCODES or opcode in model.CAST_OPCODES or opcode in _STEPS
        )
        if not (computes or operand_count(name) or name in _LANE_MOVES):
            message = f"'{name or opcode}' between set.inactive and strict.wwm is not supported"
            raise error_at(instruction.location, message)
        whole.add(instruction)
        pending += users.get(instruction, [])
    return whole


class WholeWave:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.fillers: dict[Value, Value] = {}  # what inactive lanes hold of a `set.inactive`

    def set_inactive(self, value: Value, filler: Value) -> Value:
        marked = self.b.select(TRUE, value, filler)
        self.fillers[marked] = filler
        return marked

    def read_lane(self, value: Value, lane: Value) -> Value:
        return self._at(value, lane, self._is_active(lane), {}, 0)

    def _is_active(self, lane: Value) -> Value:
        return ballot_bit(self.b, self.b.multi(ops.WAVE_BALLOT, I32, 4, [TRUE]), lane)

    def _at(
        self, value: Value, lane: Value, active: Value, known: dict[Value, Value], depth: int
    ) -> Value:
        b = self.b
        if value in known or isinstance(value, (Const, Undef)):
            return known.get(value, value)
        if depth > MAX_NESTING or b.op_count > MAX_OPS:
            raise error_at(b.location, "the computation under strict.wwm is too large")
        source = value.op if isinstance(value, Result) else value
        result = value
        if isinstance(value, Op) and value.info is ops.LANE_INDEX:
            result = lane
        elif isinstance(value, Op) and value.info is ops.WAVE_READ_LANE:
            other = self._at(value.args[1], lane, active, known, depth + 1)
            result = b.binary(ops.WAVE_READ_LANE, value.args[0], other)
        elif isinstance(value, Op) and value.info.evaluate and value not in self.fillers:
            args = [self._at(arg, lane, active, known, depth + 1) for arg in value.args]
            result = b.op(value.info, value.type, args)
        elif not (isinstance(source, Op) and source.info.flags & ops.UNIFORM):
            theirs = b.binary(ops.WAVE_READ_LANE, value, lane)
            result = b.select(active, theirs, self.fillers.get(value, value))
        known[value] = result
        return result

    def update_dpp(self, args: list[Value], is_whole: bool) -> Value:
        """The operands are the old value, the source, the pattern, two masks and `bound_ctrl`."""
        b = self.b
        numbers = [arg.bits for arg in args[2:] if isinstance(arg, Const)]
        if len(args) != 6 or len(numbers) != 4:
            raise error_at(b.location, "this 'update.dpp' is not supported")
        old, value = args[0], args[1]
        lane = own_lane(b)
        source, valid = _dpp_source(b, numbers[0], lane)
        if is_whole:
            moved = self.read_lane(value, source)
        else:
            moved = b.binary(ops.WAVE_READ_LANE, value, source)
            valid = b.binary(ops.AND, valid, self._is_active(source))
        moved = b.select(valid, moved, const_bits(value.type, 0) if numbers[3] else old)
        for mask, shift in ((numbers[1], 4), (numbers[2], 2)):  # of rows, then of banks
            if mask != 0xF:
                group = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, lane, shift), 3)
                bit = b.binary_bits(ops.AND, b.binary(ops.LSHR, word(mask), group), 1)
                moved = b.select(b.compare(ops.NE, bit, word(0)), moved, old)
        return moved


def _dpp_source(b: Builder, pattern: int, lane: Value) -> tuple[Value, Value]:
    """The lane to read, and whether there is one."""
    kind, count = pattern >> 4, pattern & 0xF
    row, column = b.binary_bits(ops.AND, lane, -_ROW), b.binary_bits(ops.AND, lane, _ROW - 1)
    if pattern <= 0xFF:  # a permutation of each quad
        shift = b.binary_bits(ops.SHL, b.binary_bits(ops.AND, lane, 3), 1)
        pick = b.binary_bits(ops.AND, b.binary(ops.LSHR, word(pattern), shift), 3)
        return b.binary(ops.OR, b.binary_bits(ops.AND, lane, -4), pick), TRUE
    if kind in (0x10, 0x11, 0x12) and count:  # shifts left and right, and a rotation, of each row
        moved = b.binary_bits(ops.ADD, column, count if kind == 0x10 else -count)
        valid = TRUE if kind == 0x12 else b.compare(ops.ULT, moved, word(_ROW))
        return b.binary(ops.OR, row, b.binary_bits(ops.AND, moved, _ROW - 1)), valid
    if pattern in (0x130, 0x134, 0x138, 0x13C):  # the same of the wave, by one
        moved = b.binary_bits(ops.ADD, lane, -1 if pattern & 8 else 1)
        valid = TRUE if pattern & 4 else b.compare(ops.ULT, moved, word(64))
        return b.binary_bits(ops.AND, moved, 63), valid
    if pattern == 0x140 or pattern == 0x141 or kind == 0x16:  # mirrors, and a mask
        return b.binary_bits(ops.XOR, lane, count if kind == 0x16 else 7 if count else 15), TRUE
    if pattern == 0x142:  # the last lane of the row before
        before = b.binary_bits(ops.AND, b.binary_bits(ops.SUB, row, 1), 63)
        return before, b.compare(ops.NE, row, word(0))
    if pattern == 0x143:
        return word(31), b.compare(ops.ULT, word(31), lane)
    if kind == 0x15:  # one lane of each row
        return b.binary_bits(ops.OR, row, count), TRUE
    raise error_at(b.location, f"the DPP pattern {pattern:#x} is not supported")
