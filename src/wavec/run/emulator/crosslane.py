"""Instructions and modifiers that move values between lanes."""

from __future__ import annotations

import numpy as np

from wavec.amdgpu.isa.model import Instruction
from wavec.run.emulator.faults import Unsupported
from wavec.run.emulator.memory import Array
from wavec.run.emulator.wave import Wave


def _dpp_lanes(instruction: Instruction, lanes: Array) -> Array:
    """The lane that each lane reads, or -1."""
    control = instruction.modifier("dpp_ctrl")
    row, column, count = lanes & ~15, lanes & 15, control & 15
    if "dpp8" in instruction.modifiers:
        return np.asarray(lanes & ~7 | instruction.modifier("dpp8") >> 3 * (lanes & 7) & 7)
    if control < 0x100:
        return np.asarray(lanes & ~3 | control >> 2 * (lanes & 3) & 3)
    patterns = {
        0x100 + count: np.where(column + count < 16, lanes + count, -1),
        0x110 + count: np.where(column >= count, lanes - count, -1),
        0x120 + count: row | column - count & 15,
        0x130: np.where(lanes < 63, lanes + 1, -1),
        0x134: lanes + 1 & 63,
        0x138: lanes - 1,
        0x13C: lanes - 1 & 63,
        0x140: lanes ^ 15,
        0x141: lanes ^ 7,
        0x142: row - 1,
        0x143: np.where(lanes < 32, -1, 31),
        0x150 + count: row | count,
        0x160 + count: lanes ^ count,
    }
    return np.asarray(patterns[control])


def _fetch(wave: Wave, bits: Array, lanes: Array, from_inactive: int = 0) -> tuple[Array, Array]:
    """The bits of other lanes, with zero for one that cannot be read, and which could be."""
    is_valid = (lanes >= 0) & (wave.active[lanes] | bool(from_inactive))
    return np.where(is_valid, bits[lanes], 0), is_valid


def apply_dpp(wave: Wave, instruction: Instruction, bits: Array) -> tuple[Array, Array]:
    """The first source as DPP delivers it, and the lanes that may write."""
    get = instruction.modifier
    bits, is_valid = _fetch(wave, bits, _dpp_lanes(instruction, wave.lanes), get("fi"))
    enabled = get("row_mask") >> (wave.lanes >> 4) & get("bank_mask") >> (wave.lanes >> 2 & 3) & 1
    writes_zero = bool(get("bound_ctrl")) or "dpp8" in instruction.modifiers
    return bits, (enabled != 0) & (is_valid | writes_zero)


def _read_first_lane(wave: Wave, instruction: Instruction) -> None:
    result, source = instruction.operands
    wave.write(result, int(wave.rows(source)[0, np.argmax(wave.active)]))


def _read_lane(wave: Wave, instruction: Instruction) -> None:
    result, source, lane = instruction.operands
    wave.write(result, int(wave.rows(source)[0, wave.read(lane) % wave.size]))


def _write_lane(wave: Wave, instruction: Instruction) -> None:
    result, source, lane = instruction.operands
    wave.rows(result)[0, wave.read(lane) % wave.size] = wave.read(source)


def _permute_in_rows(wave: Wave, instruction: Instruction) -> None:
    result, source, low, high = instruction.operands
    selectors = wave.read_lanes(low) | wave.read_lanes(high) << 32
    row = wave.lanes & ~15 ^ 16 * (instruction.opcode.name == "v_permlanex16_b32")
    writes_zero, from_inactive = divmod(instruction.modifier("op_sel"), 2)
    lanes = row | selectors >> 4 * (wave.lanes & 15) & 15
    bits, is_valid = _fetch(wave, wave.read_lanes(source), lanes, from_inactive)
    wave.write_lanes(result, bits, wave.active & (is_valid | bool(writes_zero)))


def _permute(wave: Wave, instruction: Instruction) -> None:
    result, address, source = instruction.operands
    reach = 63 if wave.target.is_gfx9 else 31  # gfx10 treats a wave of 64 as two halves
    chosen = wave.read_lanes(address) + instruction.modifier("offset") >> 2
    lanes, bits, active = wave.lanes & ~reach | chosen & reach, wave.read_lanes(source), wave.active
    if instruction.opcode.name == "ds_bpermute_b32":
        moved = _fetch(wave, bits, lanes)[0]
    else:
        moved = np.zeros_like(bits)
        moved[lanes[active]] = bits[active]
    wave.write_lanes(result, moved, active)


def _swizzle(wave: Wave, instruction: Instruction) -> None:
    result, source = instruction.operands
    pattern, lanes = instruction.modifier("offset"), wave.lanes
    if pattern >= 0xC000:
        raise Unsupported("the rotate and FFT swizzles are not supported")
    if pattern & 0x8000:
        lanes = lanes & ~3 | pattern >> 2 * (lanes & 3) & 3
    else:
        lanes = lanes & 32 | ((lanes & pattern | pattern >> 5) ^ pattern >> 10) & 31
    wave.write_lanes(result, _fetch(wave, wave.read_lanes(source), lanes)[0], wave.active)


def _swap(wave: Wave, instruction: Instruction) -> None:
    values = [wave.read_lanes(operand) for operand in instruction.operands]
    for operand, bits in zip(instruction.operands, reversed(values), strict=True):
        wave.write_lanes(operand, bits, wave.active)


MOVES = {
    "v_readfirstlane_b32": _read_first_lane,
    "v_readlane_b32": _read_lane,
    "v_writelane_b32": _write_lane,
    "v_permlane16_b32": _permute_in_rows,
    "v_permlanex16_b32": _permute_in_rows,
    "v_swap_b32": _swap,
    "ds_permute_b32": _permute,
    "ds_bpermute_b32": _permute,
    "ds_swizzle_b32": _swizzle,
}
