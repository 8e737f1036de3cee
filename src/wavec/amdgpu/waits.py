"""Inserts the waits for memory, and the remedies for hazards that the hardware leaves to code.

Each rule follows the code with a state that maps what is pending to its age. Where paths meet,
anything pending on either is, at the younger age.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.amdgpu.isa.fields import counter_limits, pack_counters, unpack_counters
from wavec.amdgpu.isa.model import EXEC, NULL, V0, VCC, Register
from wavec.amdgpu.isa.targets import Target
from wavec.amdgpu.machine import Instr, MachineFunction, Operand

_State = dict[tuple[str, int], int]
_Rule = Callable[[Target, _State, Instr], list[Instr]]

_VECTOR_MEMORY: Final = ("global_", "buffer_load", "buffer_store", "buffer_atomic")
_VECTOR_LOADS: Final = ("global_load", "buffer_load")
_SCALAR_MEMORY: Final = ("s_load", "s_buffer_load")
_UNORDERED: Final = "scalar"  # loads that count in lgkmcnt, and finish in any order
_WRITABLE: Final = -1  # among their registers, if one reads memory that a store may change
_LONGEST_HAZARD: Final = 5
_SOURCES_READ: Final = 0xFFE3  # depctr_vm_vsrc(0)


def insert_waits(function: MachineFunction) -> None:
    _apply(function, _wait_for_loads)


def avoid_hazards(function: MachineFunction) -> None:
    if function.target.may_replay:
        _apply(function, _break_clauses)
    if function.target.is_gfx9:
        _apply(function, _gfx9_wait_states)
    elif function.target.processor == "gfx1010":
        _apply(function, _gfx1010_remedies)


def _apply(function: MachineFunction, rule: _Rule) -> None:
    blocks = function.blocks
    entries: list[_State] = [{} for _ in blocks]
    rewritten: list[list[Instr]] = [[] for _ in blocks]
    stale = [True] * len(blocks)
    while any(stale):
        for block in blocks:
            if not stale[block.number]:
                continue
            stale[block.number] = False
            state = dict(entries[block.number])
            instrs = rewritten[block.number] = []
            for instr in block.instrs:
                instrs += rule(function.target, state, instr)
                instrs.append(instr)
            for following in function.successors(block):
                entry = entries[following.number]
                for key, age in state.items():
                    if age < entry.get(key, age + 1):
                        entry[key], stale[following.number] = age, True
    for block in blocks:
        block.instrs = rewritten[block.number]


def _numbers(operands: list[Operand]) -> list[int]:
    return [n for operand in operands if isinstance(operand, Register) for n in operand.numbers]


def _forget(state: _State, kind: str, from_age: int = 0) -> None:
    for key in [key for key, age in state.items() if key[0] == kind and age >= from_age]:
        del state[key]


def _writes_memory(instr: Instr) -> bool:
    return instr.name.startswith(_VECTOR_MEMORY) and not instr.name.startswith(_VECTOR_LOADS)


def _wait_for_loads(target: Target, state: _State, instr: Instr) -> list[Instr]:
    """A register's age is how many later operations its counter has counted."""
    name = instr.name
    counts: dict[str, int] = {}
    if state:
        for number in _numbers(instr.defs + instr.uses):
            for counter in ("vmcnt", "lgkmcnt"):
                if (age := state.get((counter, number))) is not None:
                    counts[counter] = min(age, counts.get(counter, age))
            if (_UNORDERED, number) in state:
                counts["lgkmcnt"] = 0
        if (_UNORDERED, _WRITABLE) in state and _writes_memory(instr):
            counts["lgkmcnt"] = 0  # the two take different paths, and the write could be first
    waits = [Instr("s_waitcnt", [], [pack_counters(target, **counts)])] if counts else []
    if name == "s_waitcnt" and isinstance(instr.uses[0], int):
        counts = unpack_counters(target, instr.uses[0])
    for counter, count in counts.items():
        _forget(state, counter, count)
    if counts.get("lgkmcnt") == 0:
        _forget(state, _UNORDERED)
    if name.startswith(_SCALAR_MEMORY):
        counter = _UNORDERED
        if instr.is_pinned:
            state[_UNORDERED, _WRITABLE] = 0
    elif name.startswith("ds_"):
        counter = "lgkmcnt"
    elif name.startswith(_VECTOR_MEMORY) and (target.is_gfx9 or instr.defs):
        counter = "vmcnt"
    else:
        return waits
    oldest = counter_limits(target).get(counter, 1) - 1
    state |= {key: min(age + 1, oldest) for key, age in state.items() if key[0] == counter}
    state |= {(counter, number): 0 for number in _numbers(instr.defs)}
    return waits


def _break_clauses(target: Target, state: _State, instr: Instr) -> list[Instr]:
    """A run of scalar or of vector memory instructions is replayed whole after a page fault, so
    its loads must leave alone what it reads, and come after its stores."""
    kind = "scalar" if instr.name.startswith(_SCALAR_MEMORY) else "vector"
    if kind == "vector" and not instr.name.startswith(_VECTOR_MEMORY):
        state.clear()
        return []
    read, written = f"{kind} read", f"{kind} written"
    for key in [key for key in state if key[0] not in (read, written)]:
        del state[key]
    own = {(read, number): 0 for number in _numbers(instr.uses)}
    own |= {(written, number): 0 for number in _numbers(instr.defs)}
    has_loads = any(role == written for role, _ in state)
    state |= own
    overwrites = any(role == written and (read, number) in state for role, number in state)
    if not has_loads or not (overwrites or _writes_memory(instr)):
        return []
    state.clear()
    state |= own
    return [Instr("s_nop", [], [0])]


def _gfx9_wait_states(target: Target, state: _State, instr: Instr) -> list[Instr]:
    """An age is the number of instructions since a VALU write, or since a wide store."""
    name, is_valu = instr.name, instr.name.startswith("v_")
    needs: list[tuple[str, int, int]] = []
    if name.startswith(_VECTOR_MEMORY):
        needs = [("valu", number, 5) for number in _numbers(instr.uses) if number < V0]
    elif is_valu:
        needs = [("store", number, 1) for number in _numbers(instr.defs)]
        if "dpp_ctrl" in instr.modifiers:
            needs += [("valu", number, 2) for number in _numbers(instr.uses) if number >= V0]
        elif name.startswith("v_div_fmas"):
            needs += [("valu", VCC, 4), ("valu", VCC + 1, 4)]
        elif name in ("v_readlane_b32", "v_writelane_b32"):
            needs += [("valu", number, 4) for number in _numbers(instr.uses[1:2])]
    missing = max([0, *(n - state.get((kind, number), n) for kind, number, n in needs)])
    aged = {key: age + missing + 1 for key, age in state.items()}
    state.clear()
    state |= {key: age for key, age in aged.items() if age < _LONGEST_HAZARD}
    if is_valu:
        state |= {("valu", number): 0 for number in _numbers(instr.defs)}
    elif name.startswith(_VECTOR_MEMORY):
        wide = [use for use in instr.uses if isinstance(use, Register) and use.count > 2]
        state |= {("store", number): 0 for number in _numbers([*wide]) if number >= V0}
    return [Instr("s_nop", [], [missing - 1])] if missing else []


def _gfx1010_remedies(target: Target, state: _State, instr: Instr) -> list[Instr]:
    """Scalar registers that memory instructions may still be reading, and the last access."""
    name, remedies = instr.name, []
    written = _numbers(instr.defs)
    if name.startswith("v_"):
        if any(("scalar", number) in state for number in written):
            remedies.append(Instr("s_mov_b32", [Register(NULL)], [0]))
            _forget(state, "scalar")
        _forget(state, "vector")
        return remedies
    if any(("vector", number) in state for number in written):
        remedies.append(Instr("s_waitcnt_depctr", [], [_SOURCES_READ]))
        _forget(state, "vector")
    if name.startswith(_SCALAR_MEMORY):
        state |= {("scalar", number): 0 for number in _numbers(instr.uses)}
    elif name.startswith(("ds_", "global_", "buffer_")):
        is_lds = int(name.startswith("ds_"))
        if ("branched", 1 - is_lds) in state:
            remedies.append(Instr("s_waitcnt_vscnt", [], [Register(NULL), 0]))
        _forget(state, "branched")
        _forget(state, "access")
        state["access", is_lds] = 0
        read = [number for number in _numbers(instr.uses) if number < V0]
        state |= {("vector", number): 0 for number in (*read, EXEC, EXEC + 1)}
    elif instr.target is not None:
        state |= {("branched", key[1]): 0 for key in state if key[0] == "access"}
    elif name == "s_waitcnt" and isinstance(instr.uses[0], int):
        if unpack_counters(target, instr.uses[0])["lgkmcnt"] == 0:
            _forget(state, "scalar")
    elif instr.defs:
        _forget(state, "scalar")
    return remedies
