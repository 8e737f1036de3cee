"""The packed immediates and modifiers, and the names that assembly gives their parts."""

from __future__ import annotations

from wavec.amdgpu.isa.model import (
    EXEC,
    FLAT_SCRATCH,
    M0,
    NULL,
    PRIVATE_BASE,
    SCC,
    SHARED_BASE,
    VCC,
    Register,
)
from wavec.amdgpu.isa.targets import Target

SELECTORS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
NAMED_VALUES = {
    "dst_sel": SELECTORS,
    "dst_unused": ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"),
    "src0_sel": SELECTORS,
    "src1_sel": SELECTORS,
}
OUTPUT_MULTIPLIERS = ("", "mul:2", "mul:4", "div:2")
FLAGS = ("idxen", "offen", "glc", "slc", "dlc", "clamp")
BIT_LISTS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
INDEXED_OPERANDS = ("SRC0", "SRC1", "SRC2", "DST")

MODE, FLAT_SCRATCH_LO, FLAT_SCRATCH_HI = 1, 20, 21
HARDWARE_REGISTERS = {
    "HW_REG_MODE": MODE,
    "HW_REG_FLAT_SCR_LO": FLAT_SCRATCH_LO,
    "HW_REG_FLAT_SCR_HI": FLAT_SCRATCH_HI,
}
# The position and width of each part of `s_waitcnt_depctr`.
DEPENDENCY_COUNTERS = {
    "depctr_sa_sdst": (0, 1),
    "depctr_va_vcc": (1, 1),
    "depctr_vm_vsrc": (2, 3),
    "depctr_hold_cnt": (7, 1),
    "depctr_va_ssrc": (8, 1),
    "depctr_va_sdst": (9, 3),
    "depctr_va_vdst": (12, 4),
}

_GFX9_PATTERNS = {
    "wave_shl:1": 0x130,
    "wave_rol:1": 0x134,
    "wave_shr:1": 0x138,
    "wave_ror:1": 0x13C,
    "row_bcast:15": 0x142,
    "row_bcast:31": 0x143,
}
_GFX10_PATTERNS = {
    f"{name}:{n}": base + n
    for name, base in (("row_share", 0x150), ("row_xmask", 0x160))
    for n in range(16)
}
_SHARED_PATTERNS = {
    **{f"quad_perm:[{n & 3},{n >> 2 & 3},{n >> 4 & 3},{n >> 6}]": n for n in range(256)},
    **{
        f"{name}:{n}": base + n
        for name, base in (("row_shl", 0x100), ("row_shr", 0x110), ("row_ror", 0x120))
        for n in range(1, 16)
    },
    "row_mirror": 0x140,
    "row_half_mirror": 0x141,
}
_PATTERNS = ({**_SHARED_PATTERNS, **_GFX10_PATTERNS}, {**_SHARED_PATTERNS, **_GFX9_PATTERNS})


def dpp_patterns(target: Target) -> dict[str, int]:
    """Each value of `dpp_ctrl`, by its text."""
    return _PATTERNS[target.is_gfx9]


def _pair(name: str, number: int) -> dict[str, Register]:
    halves = {f"{name}_lo": Register(number), f"{name}_hi": Register(number + 1)}
    return {name: Register(number, 2), **halves}


_SHARED_REGISTERS = {
    **_pair("vcc", VCC),
    **_pair("exec", EXEC),
    "m0": Register(M0),
    "src_scc": Register(SCC),
    "src_shared_base": Register(SHARED_BASE, 2),
    "src_private_base": Register(PRIVATE_BASE, 2),
}
_REGISTERS = (
    {**_SHARED_REGISTERS, "null": Register(NULL)},
    {**_SHARED_REGISTERS, **_pair("flat_scratch", FLAT_SCRATCH)},
)
_NAMES = [{(r.number, r.count): name for name, r in named.items()} for named in _REGISTERS]


def register_name(register: Register, target: Target) -> str:
    """That of a special register, or "" for any other."""
    return _NAMES[target.is_gfx9].get((register.number, register.count), "")


def named_registers(target: Target) -> dict[str, Register]:
    return _REGISTERS[target.is_gfx9]


def counter_limits(target: Target) -> dict[str, int]:
    """The value of each counter in `s_waitcnt` that waits for nothing."""
    return {"vmcnt": 63, "expcnt": 7, "lgkmcnt": 15 if target.is_gfx9 else 63}


def pack_counters(target: Target, **counts: int) -> int:
    """The operand of an `s_waitcnt` that waits for the counters named."""
    counts = counter_limits(target) | counts
    memory = counts["vmcnt"]
    return memory & 15 | counts["expcnt"] << 4 | counts["lgkmcnt"] << 8 | memory >> 4 << 14


def unpack_counters(target: Target, bits: int) -> dict[str, int]:
    return {
        "vmcnt": bits & 15 | bits >> 14 << 4,
        "expcnt": bits >> 4 & 7,
        "lgkmcnt": bits >> 8 & counter_limits(target)["lgkmcnt"],
    }


def pack_hardware_register(register: int, offset: int = 0, size: int = 32) -> int:
    return register | offset << 6 | size - 1 << 11


def unpack_hardware_register(bits: int) -> tuple[int, int, int]:
    return bits & 63, bits >> 6 & 31, (bits >> 11) + 1
