"""Kernel descriptors: the `.amdhsa_` directives and the 64 bytes that they make."""

from __future__ import annotations

import struct

from wavec.amdgpu.isa.targets import Target

DESCRIPTOR_SIZE = 64

# What a kernel can ask to find in its first scalar registers, in order, with register counts.
USER_SGPRS = {
    "user_sgpr_private_segment_buffer": 4,
    "user_sgpr_dispatch_ptr": 2,
    "user_sgpr_queue_ptr": 2,
    "user_sgpr_kernarg_segment_ptr": 2,
    "user_sgpr_dispatch_id": 2,
    "user_sgpr_flat_scratch_init": 2,
    "user_sgpr_private_segment_size": 1,
}
_EXCEPTIONS = (
    "fp_ieee_invalid_op fp_denorm_src fp_ieee_div_zero fp_ieee_overflow fp_ieee_underflow "
    "fp_ieee_inexact int_div_zero"
)
_RSRC3, _RSRC1, _RSRC2, _PROPERTIES = 8 * 44, 8 * 48, 8 * 52, 8 * 56
# The first bit, the width and the default of each directive that is stored as it is written.
_FIELDS = {
    "group_segment_fixed_size": (0, 32, 0),
    "private_segment_fixed_size": (32, 32, 0),
    "kernarg_size": (64, 32, 0),
    "float_round_mode_32": (_RSRC1 + 12, 2, 0),
    "float_round_mode_16_64": (_RSRC1 + 14, 2, 0),
    "float_denorm_mode_32": (_RSRC1 + 16, 2, 0),
    "float_denorm_mode_16_64": (_RSRC1 + 18, 2, 3),
    "dx10_clamp": (_RSRC1 + 21, 1, 1),
    "ieee_mode": (_RSRC1 + 23, 1, 1),
    "fp16_overflow": (_RSRC1 + 26, 1, 0),
    "system_sgpr_private_segment_wavefront_offset": (_RSRC2, 1, 0),
    "user_sgpr_count": (_RSRC2 + 1, 5, 0),
    "system_sgpr_workgroup_id_x": (_RSRC2 + 7, 1, 1),
    "system_sgpr_workgroup_id_y": (_RSRC2 + 8, 1, 0),
    "system_sgpr_workgroup_id_z": (_RSRC2 + 9, 1, 0),
    "system_sgpr_workgroup_info": (_RSRC2 + 10, 1, 0),
    "system_vgpr_workitem_id": (_RSRC2 + 11, 2, 0),
    **{f"exception_{name}": (_RSRC2 + 24 + n, 1, 0) for n, name in enumerate(_EXCEPTIONS.split())},
    **{name: (_PROPERTIES + n, 1, 0) for n, name in enumerate(USER_SGPRS)},
    "uses_dynamic_stack": (_PROPERTIES + 11, 1, 0),
}
_GFX10_FIELDS = {
    **_FIELDS,
    "shared_vgpr_count": (_RSRC3, 4, 0),
    "workgroup_processor_mode": (_RSRC1 + 29, 1, 1),
    "memory_ordered": (_RSRC1 + 30, 1, 1),
    "forward_progress": (_RSRC1 + 31, 1, 1),
    "wavefront_size32": (_PROPERTIES + 10, 1, 0),
}
_RESERVATIONS = ("reserve_vcc", "reserve_flat_scratch", "reserve_xnack_mask")


def _fields(target: Target) -> dict[str, tuple[int, int, int]]:
    return _FIELDS if target.is_gfx9 else _GFX10_FIELDS


def directive_limits(target: Target) -> dict[str, int]:
    """The largest value of each directive that the target has."""
    return {
        **{name: (1 << width) - 1 for name, (_, width, _) in _fields(target).items()},
        **dict.fromkeys(_RESERVATIONS, 1),
        "next_free_vgpr": 256,
        "next_free_sgpr": target.sgpr_count,
    }


def with_defaults(directives: dict[str, int], target: Target) -> dict[str, int]:
    """The value of every directive, written or not."""
    values = {name: default for name, (_, _, default) in _fields(target).items()}
    values |= dict.fromkeys(_RESERVATIONS, 1)
    values["wavefront_size32"] = int(target.wave_size == 32)
    values["user_sgpr_count"] = sum(n for name, n in USER_SGPRS.items() if directives.get(name))
    return values | directives


def encode_descriptor(directives: dict[str, int], target: Target, code_offset: int) -> bytes:
    """The descriptor of a kernel whose code starts `code_offset` bytes after it."""
    values = with_defaults(directives, target)
    bits = sum(values[name] << first for name, (first, _, _) in _fields(target).items())
    granule = 8 if target.wave_size == 32 else 4
    bits |= (max(values["next_free_vgpr"], 1) - 1) // granule << _RSRC1
    if target.is_gfx9:
        # vcc, xnack_mask and flat_scratch follow the kernel's own registers, in that order.
        extra = max(n * values[name] for n, name in zip((2, 6, 4), _RESERVATIONS, strict=True))
        bits |= (max(values["next_free_sgpr"] + extra, 1) - 1) // 8 << _RSRC1 + 6
    descriptor = bytearray(bits.to_bytes(DESCRIPTOR_SIZE, "little"))
    struct.pack_into("<q", descriptor, 16, code_offset)
    return bytes(descriptor)
