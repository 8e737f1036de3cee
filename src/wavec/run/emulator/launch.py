"""What the runtime and the hardware give a kernel before its first instruction."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from wavec.amdgpu.isa.descriptor import USER_SGPRS, with_defaults
from wavec.amdgpu.isa.layout import lay_out, pack_data
from wavec.amdgpu.isa.model import Program, Register
from wavec.ir.layout import round_up
from wavec.run.emulator.access import ADD_LANE, SWIZZLED
from wavec.run.emulator.memory import Memory, undefined_bytes
from wavec.run.emulator.wave import PRIVATE_APERTURE, WORD, Wave
from wavec.support.diagnostics import UsageError, error_at
from wavec.support.limits import MAX_GROUP_THREADS

Argument = bytearray | list[bytearray] | bytes | int
Triple = tuple[int, int, int]

_MAX_SEGMENTS = {
    "group_segment_fixed_size": 1 << 16,
    "private_segment_fixed_size": 1 << 18,
    "kernarg_size": 1 << 16,
}
_DYNAMIC_STACK = 1 << 14  # bytes for each lane
_SCRATCH_OFFSET = 1 << 30  # not zero, so that code which forgets to add it faults


class Launch:
    """The memory of one dispatch, and the first state of its waves."""

    def __init__(
        self,
        program: Program,
        kernel: str,
        arguments: Sequence[Argument],
        groups: Triple,
        group_size: Triple | None,
    ) -> None:
        self.target = program.target
        self.settings = settings = with_defaults(program.kernels[kernel], program.target)
        for name, limit in _MAX_SEGMENTS.items():
            if settings[name] > limit:
                raise error_at(None, f"'.amdhsa_{name}' is over the limit of {limit} bytes")
        metadata = program.kernel_metadata(kernel)
        self.groups = groups
        self.group_size = checked_group_size(group_size, metadata)
        self.memory = memory = Memory()
        data = memory.map("the program's constants", pack_data(program)[0])
        self.layout = lay_out(program, memory.map("the code", b"").base, data.base)
        self.lds = memory.map("LDS", bytearray(settings["group_segment_fixed_size"]))
        self.private_size = settings["private_segment_fixed_size"] + 3 & ~3
        self.private_size += _DYNAMIC_STACK * settings["uses_dynamic_stack"]
        wave_size = self.target.wave_size
        self.scratch = [
            memory.map("the wave's private memory", bytearray(self.private_size * wave_size))
            for _ in range(0, math.prod(self.group_size), wave_size)
        ]
        segment = self._argument_segment(arguments, metadata.get(".args"))
        kernarg = memory.map("the kernel's arguments", segment).base
        queue = bytes(64) + struct.pack("<II", self.lds.base >> 32, PRIVATE_APERTURE)
        self.pointers = {
            "user_sgpr_kernarg_segment_ptr": kernarg,
            "user_sgpr_dispatch_ptr": memory.map("the dispatch packet", self._packet(kernarg)).base,
            "user_sgpr_queue_ptr": memory.map("the queue", queue).base,
        }

    def _packet(self, kernarg: int) -> bytes:
        grid = [
            count * size & WORD for count, size in zip(self.groups, self.group_size, strict=True)
        ]
        segments = (self.private_size, len(self.lds.bytes))
        return struct.pack("<2xH3H2x3I2I8xQ16x", 3, *self.group_size, *grid, *segments, kernarg)

    def _argument_segment(
        self, arguments: Sequence[Argument], slots: list[dict[str, Any]] | None
    ) -> bytes:
        slots = _natural_slots(arguments) if slots is None else slots
        explicit = [slot for slot in slots if not slot[".value_kind"].startswith("hidden_")]
        if len(explicit) != len(arguments):
            raise UsageError(f"the kernel takes {len(explicit)} arguments, not {len(arguments)}")
        hidden = {"hidden_grid_dims": 3}
        for axis, count, size in zip("xyz", self.groups, self.group_size, strict=True):
            hidden |= {f"hidden_block_count_{axis}": count, f"hidden_group_size_{axis}": size}
        ends = [slot[".offset"] + slot[".size"] for slot in slots]
        segment = bytearray(max([self.settings["kernarg_size"], *ends]))
        given = enumerate(arguments)
        for slot in slots:
            kind, size = slot[".value_kind"], slot[".size"]
            value: bytes | int = hidden.get(kind, 0)
            if not kind.startswith("hidden_"):
                value = self._explicit_value(*next(given), kind, size)
            if isinstance(value, int):
                value = (value % (1 << 8 * size)).to_bytes(size, "little")
            segment[slot[".offset"] : slot[".offset"] + size] = value
        return bytes(segment)

    def _explicit_value(self, index: int, value: Argument, kind: str, size: int) -> bytes | int:
        if kind not in ("global_buffer", "by_value"):
            raise error_at(None, f"arguments of kind '{kind}' are not supported")
        if isinstance(value, list):
            bases = [self.memory.map(f"a buffer of argument {index}", each).base for each in value]
            value = bytearray(struct.pack(f"<{len(bases)}Q", *bases))
        if isinstance(value, bytearray) != (kind == "global_buffer"):
            wanted = "a buffer" if kind == "global_buffer" else "a value"
            raise UsageError(f"argument {index} must be {wanted}")
        if isinstance(value, bytearray):
            return self.memory.map(f"argument {index}", value).base
        if isinstance(value, bytes) and len(value) != size:
            raise UsageError(f"argument {index} must have {size} bytes")
        return value

    def start_group(self, group: Triple) -> list[Wave]:
        for region in (self.lds, *self.scratch):
            region.bytes[:] = np.frombuffer(undefined_bytes(len(region.bytes)), np.uint8)
        return [self._start_wave(group, index) for index in range(len(self.scratch))]

    def _start_wave(self, group: Triple, index: int) -> Wave:
        settings = self.settings
        mode = settings["float_round_mode_32"] | settings["float_round_mode_16_64"] << 2
        mode |= settings["float_denorm_mode_32"] << 4 | settings["float_denorm_mode_16_64"] << 6
        mode |= settings["dx10_clamp"] << 8 | settings["ieee_mode"] << 9
        vgpr_count = max(settings["next_free_vgpr"], 1)
        wave = Wave(self.target, self.layout, self.memory, self.lds, vgpr_count, mode)

        scratch = self.scratch[index].base - _SCRATCH_OFFSET
        values = self.pointers | {
            "user_sgpr_private_segment_buffer": scratch | SWIZZLED | WORD << 64 | ADD_LANE,
            "user_sgpr_dispatch_id": 0,
            "user_sgpr_flat_scratch_init": scratch,
            "user_sgpr_private_segment_size": self.private_size,
        }
        number = 0
        for name, count in USER_SGPRS.items():
            if settings[name]:
                wave.write(Register(number, count), values[name])
                number += count
        system = {
            **{f"workgroup_id_{axis}": value for axis, value in zip("xyz", group, strict=True)},
            "workgroup_info": (index == 0) << 31 | len(self.scratch),
            "private_segment_wavefront_offset": _SCRATCH_OFFSET,
        }
        enabled = [value for name, value in system.items() if settings[f"system_sgpr_{name}"]]
        for number, value in enumerate(enabled, settings["user_sgpr_count"]):
            wave.write(Register(number), value)

        items = index * wave.size + wave.lanes
        wave.write_mask(wave.exec_register, items < math.prod(self.group_size))
        width, height, _ = self.group_size
        ids = (items % width, items // width % height, items // (width * height))
        for row, item_ids in zip(
            wave.vectors[: settings["system_vgpr_workitem_id"] + 1], ids, strict=False
        ):
            np.copyto(row, item_ids, "unsafe", wave.active)
        return wave


def checked_group_size(size: Triple | None, metadata: dict[str, Any]) -> Triple:
    limit = metadata.get(".max_flat_workgroup_size", MAX_GROUP_THREADS)
    required = metadata.get(".reqd_workgroup_size")
    chosen = size or required or (limit, 1, 1)
    is_triple = isinstance(chosen, tuple | list) and len(chosen) == 3
    if not is_triple or not all(isinstance(n, int) and n > 0 for n in (*chosen, limit)):
        raise UsageError(f"{chosen} is not a group size")
    if math.prod(chosen) > min(limit, MAX_GROUP_THREADS) or (required and list(chosen) != required):
        raise UsageError(f"the kernel was not compiled for groups of {tuple(chosen)}")
    return chosen[0], chosen[1], chosen[2]


def _natural_slots(arguments: Sequence[Argument]) -> list[dict[str, Any]]:
    """The layout of a kernel with no metadata: an integer takes 4 bytes."""
    slots, offset = [], 0
    for value in arguments:
        is_buffer = isinstance(value, bytearray | list)
        size = 8 if is_buffer else len(value) if isinstance(value, bytes) else 4
        offset = round_up(offset, size & -size or 1)
        kind = "global_buffer" if is_buffer else "by_value"
        slots.append({".offset": offset, ".size": size, ".value_kind": kind})
        offset += size
    return slots
