"""Finds pairs of instructions that hardware does not keep apart by itself."""

from __future__ import annotations

from collections import deque

from wavec.amdgpu.isa.fields import unpack_counters
from wavec.amdgpu.isa.model import EXEC, M0, V0, VCC, Constant, Register
from wavec.amdgpu.isa.targets import Target
from wavec.run.emulator.access import AccessStep
from wavec.run.emulator.decoding import Decoded, registers
from wavec.run.emulator.faults import Fault

_LONGEST = 5
_EXEC = frozenset((EXEC, EXEC + 1))
_SCALARS = frozenset(range(V0))


def _immediate(decoded: Decoded) -> int:
    constants = (o.bits for o in decoded.instruction.operands if isinstance(o, Constant))
    return next(constants, 0)


def _wait_states(first: Decoded, second: Decoded) -> int:
    """How many instructions gfx9 needs between the two."""
    if first.opcode.is_valu:
        shared = first.writes & second.reads
        if second.is_vmem and shared & _SCALARS:
            return 5
        if second.instruction.form == "dpp":
            return 5 if shared & _EXEC else 2 if shared - _SCALARS else 0
        if second.name.startswith("v_div_fmas") and shared & {VCC, VCC + 1}:
            return 4
        if second.name in ("v_readlane_b32", "v_writelane_b32"):
            return 4 if shared & registers(second.instruction.operands[2:]) else 0
    elif first.name.startswith("s_setreg") and second.name.startswith(("s_setreg", "s_getreg")):
        return 2 if (_immediate(first) ^ _immediate(second)) & 63 == 0 else 0
    elif first.opcode.is_salu:
        return int(M0 in first.writes and second.name.startswith("s_movrel"))
    elif first.is_vmem and second.opcode.is_valu and isinstance(first.run, AccessStep):
        data = registers(first.run.data)
        has_offset = first.opcode.format == "MUBUF" and isinstance(first.run.bases[1], Register)
        return int(len(data) > 2 and not has_offset and bool(data & second.writes))
    return 0


class Gfx9Hazards:
    """gfx9 needs a number of wait states between certain instructions."""

    def __init__(self) -> None:
        self._recent: deque[Decoded] = deque(maxlen=_LONGEST)

    def issue(self, decoded: Decoded) -> None:
        for distance, earlier in enumerate(reversed(self._recent)):
            needed = _wait_states(earlier, decoded)
            if distance < needed:
                message = f"{needed} wait states are needed after {earlier.name}, not {distance}"
                raise Fault(message, earlier.instruction)
        self._recent += [decoded] * (1 + (_immediate(decoded) & 15) * (decoded.name == "s_nop"))


class Gfx10Hazards:
    """gfx10 tracks dependencies itself, but gfx1010 has faults that need a given remedy."""

    def __init__(self, target: Target) -> None:
        self._target = target
        # The scalar registers that each kind of instruction may still be reading.
        self._vector_memory_reads: dict[int, Decoded] = {}
        self._scalar_memory_reads: dict[int, Decoded] = {}
        self._exec_reads: dict[int, Decoded] = {}
        self._last_valu: Decoded | None = None
        # The last LDS or vector memory access, and the one that preceded the last branch.
        self._access: Decoded | None = None
        self._access_before_branch: Decoded | None = None

    def issue(self, decoded: Decoded) -> None:
        if self._target.processor == "gfx1010":
            self._check_overwrites(decoded)
            self._check_permlane(decoded)
            self._check_memory_switch(decoded)

    def _check_overwrites(self, decoded: Decoded) -> None:
        opcode, name = decoded.opcode, decoded.name
        if opcode.is_valu:
            _forbid(decoded.writes, self._scalar_memory_reads, "a scalar ALU instruction")
            _forbid(decoded.writes, self._exec_reads, "s_waitcnt_depctr depctr_sa_sdst(0)")
            self._vector_memory_reads.clear()
            if decoded.writes & _SCALARS:
                self._exec_reads.clear()
            return
        named = registers(decoded.instruction.results)  # LLVM exempts a `saveexec`'s write to exec
        _forbid(named, self._vector_memory_reads, "s_waitcnt_depctr depctr_vm_vsrc(0)")
        reads = dict.fromkeys(decoded.reads & _SCALARS, decoded)
        self._exec_reads |= dict.fromkeys(decoded.reads & _EXEC, decoded)
        bits = _immediate(decoded)
        if name == "s_waitcnt":
            if bits == 0:
                self._vector_memory_reads.clear()
            if unpack_counters(self._target, bits)["lgkmcnt"] == 0:
                self._scalar_memory_reads.clear()
        elif name == "s_waitcnt_depctr":
            if bits & 0b11100 == 0:
                self._vector_memory_reads.clear()
            if bits & 1 == 0:
                self._exec_reads.clear()
        elif opcode.format == "SMEM":
            self._scalar_memory_reads |= reads
        elif decoded.is_vmem or opcode.format == "DS":
            self._vector_memory_reads |= reads
        elif opcode.is_salu and opcode.format != "SOPP" and name != "s_waitcnt_vscnt":
            self._scalar_memory_reads.clear()

    def _check_permlane(self, decoded: Decoded) -> None:
        last = self._last_valu
        if decoded.name.startswith("v_permlane") and last and last.name.startswith("v_cmpx"):
            raise Fault(f"gfx1010 needs a VALU instruction after {last.name}", last.instruction)
        if decoded.opcode.is_valu and decoded.name != "v_nop":
            self._last_valu = decoded

    def _check_memory_switch(self, decoded: Decoded) -> None:
        if decoded.opcode.sources == ("label",):
            self._access_before_branch = self._access
        elif decoded.name == "s_waitcnt_vscnt" and _immediate(decoded) == 0:
            self._access = self._access_before_branch = None
        elif decoded.name.startswith(("ds_", "global_", "scratch_", "buffer_")):
            earlier = self._access_before_branch
            if earlier and (earlier.opcode.format == "DS") != (decoded.opcode.format == "DS"):
                message = f"gfx1010 needs s_waitcnt_vscnt null, 0 after {earlier.name} and a branch"
                raise Fault(message, earlier.instruction)
            self._access, self._access_before_branch = decoded, None


def _forbid(written: frozenset[int], readers: dict[int, Decoded], remedy: str) -> None:
    clash = written & readers.keys()
    if clash:
        reader = readers[min(clash)]
        message = f"gfx1010 needs {remedy} before a register that {reader.name} reads is written"
        raise Fault(message, reader.instruction)
