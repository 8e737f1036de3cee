"""AMDGPU's reads across lanes, in whole-wave mode and out of it.

What leads to a `strict.wwm` runs in inactive lanes too, and the IR has no inactive lane that
computes. So a lane that wants another's value computes it itself. That is possible where the value
is arithmetic on `set.inactive`, lane numbers and uniform values. The rest is refused.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import TRUE, Const, Op, Value, const_bits, word
from wavec.ir.types import I32
from wavec.ir.wave_formulas import ballot_bit, own_lane
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.reading.intrinsics import operand_count, stem_of
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.limits import MAX_NESTING, MAX_OPS

ENDS: Final = ("strict.wwm", "wwm")
_READS: Final = ("readlane", "ds.bpermute", "update.dpp")
_STEPS: Final = (
    "select", "icmp", "fcmp", "fneg", "freeze", "extractelement", "insertelement", "shufflevector",
    "extractvalue", "insertvalue",
)  # fmt: skip
_SAME_IF_INACTIVE: Final = (
    "mbcnt.lo", "mbcnt.hi", "writelane", "wavefrontsize", "workgroup.id.x", "workgroup.id.y",
    "workgroup.id.z", "ubfe", "sbfe", "mul.u24", "mul.i24", "fmed3",
)  # fmt: skip
_OF_ACTIVE_LANES: Final = ("ballot", "readfirstlane", "icmp", "fcmp", "wave.reduce.")
_ROW: Final = 16


def _intrinsic(instruction: Instruction) -> str:
    callee = instruction.callee
    if callee is None or not callee.name.startswith("llvm."):
        return ""
    return stem_of(callee.name).removeprefix("amdgcn.")


def _refusal(instruction: Instruction, what: str) -> CompileError:
    return error_at(instruction.location, f"under strict.wwm, {what} is not supported")


def _whole_operands(instruction: Instruction) -> list[model.Value]:
    """Those that are computed in inactive lanes if the instruction is."""
    operands = instruction.operands
    return operands[1:] if _intrinsic(instruction) == "set.inactive" else operands


def whole_wave_reads(function: model.Function) -> set[model.Value]:
    """The reads of other lanes that run in whole-wave mode."""
    homes = {each: block for block in function.blocks for each in block.instructions}
    pending = [value for each in homes if _intrinsic(each) in ENDS for value in each.operands]
    seen: set[model.Value] = set()
    reads: list[Instruction] = []
    while pending:
        value = pending.pop()
        if not isinstance(value, Instruction) or value in seen:
            continue
        seen.add(value)
        name, callee = _intrinsic(value), value.callee
        if name.startswith(_OF_ACTIVE_LANES):
            raise _refusal(value, f"'{name}'")
        if isinstance(callee, model.Function) and not name:
            raise _refusal(value, f"a call of '@{callee.name}'")
        if name in _READS:
            reads.append(value)
        if name not in ENDS:
            pending += _whole_operands(value)
    checked: set[tuple[model.Value, model.Block]] = set()
    for read in reads:
        _check_source(read, function, homes, checked)
    return set(reads)


def _check_source(
    read: Instruction,
    function: model.Function,
    homes: dict[Instruction, model.Block],
    checked: set[tuple[model.Value, model.Block]],
) -> None:
    """Refuse the read unless what it reads can be computed for an inactive lane."""
    position = 0 if _intrinsic(read) == "readlane" else 1
    pending, block = read.operands[position : position + 1], homes[read]
    while pending:
        value = pending.pop()
        if (value, block) in checked:
            continue
        checked.add((value, block))
        if isinstance(value, model.Argument) and not _is_uniform(value, function):
            raise _refusal(read, f"reading '%{value.name}' of other lanes without set.inactive")
        if not isinstance(value, Instruction):
            continue
        name, opcode = _intrinsic(value), value.opcode
        computes = opcode in model.BINARY_OPCODES or opcode in model.CAST_OPCODES
        if name == "set.inactive" or name in _READS:
            if homes[value] is not block:  # where other lanes may be active
                raise _refusal(read, f"reading the result of a '{name}' in another block")
        elif not (computes or opcode in _STEPS or operand_count(name) or name in _SAME_IF_INACTIVE):
            raise _refusal(
                read, f"reading a '{name or opcode}' of other lanes without set.inactive"
            )
        pending += _whole_operands(value)


def _is_uniform(argument: model.Argument, function: model.Function) -> bool:
    attributes = function.attributes.parameters.get(function.arguments.index(argument), ())
    return function.convention == "amdgpu_kernel" or "inreg" in attributes


class WholeWave:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.fillers: dict[Value, Value] = {}  # what inactive lanes hold of a `set.inactive`

    def set_inactive(self, value: Value, filler: Value) -> Value:
        marked = self.b.select(TRUE, value, filler)
        self.fillers[marked] = filler
        return marked

    def read_lane(self, value: Value, lane: Value) -> Value:
        return self._at(value, lane, self.is_active(lane), {}, 0)

    def is_active(self, lane: Value) -> Value:
        return ballot_bit(self.b, self.b.multi(ops.WAVE_BALLOT, I32, 4, [TRUE]), lane)

    def _at(
        self, value: Value, lane: Value, active: Value, known: dict[Value, Value], depth: int
    ) -> Value:
        """What `lane` has for a value. Any that is not an op is uniform, as was checked."""
        b = self.b
        if value in known or not isinstance(value, Op):
            return known.get(value, value)
        if depth > MAX_NESTING or b.op_count > MAX_OPS:
            raise error_at(b.location, "the computation under strict.wwm is too large")
        result: Value = value
        if value in self.fillers:
            filler = self._at(self.fillers[value], lane, active, known, depth + 1)
            result = b.select(active, b.binary(ops.WAVE_READ_LANE, value, lane), filler)
        elif value.info is ops.LANE_INDEX:
            result = lane
        elif value.info is ops.WAVE_READ_LANE:
            other = self._at(value.args[1], lane, active, known, depth + 1)
            result = b.binary(ops.WAVE_READ_LANE, value.args[0], other)
        elif value.info.evaluate is not None:
            args = [self._at(arg, lane, active, known, depth + 1) for arg in value.args]
            result = b.op(value.info, value.type, args)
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
            valid = b.binary(ops.AND, valid, self.is_active(source))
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
