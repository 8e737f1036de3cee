"""The pseudo-instructions of divergent control flow, and their lowering to mask arithmetic.

    %m   = p_save exec               the lanes that enter a construct
    exec = p_keep LANES, %c          those of LANES whose bit in %c is `wanted`
    %m   = p_gather %m, exec [, %c]  adds the active lanes, or those of them, to a join's
    exec = p_join %m                 wakes the lanes of a join
    %b   = p_merge %b, %v, exec      changes a boolean in the active lanes only

A condition's bits for inactive lanes are arbitrary, so each of these masks it with `exec`.
"""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.isa.model import Register
from wavec.amdgpu.machine import (
    BUNDLE,
    COPY,
    SCALAR,
    Block,
    Instr,
    MachineFunction,
    Operand,
    Ref,
    Word,
)

SAVE: Final = "p_save"
KEEP: Final = "p_keep"
GATHER: Final = "p_gather"
JOIN: Final = "p_join"
MERGE: Final = "p_merge"
PSEUDOS: Final = (SAVE, KEEP, GATHER, JOIN, MERGE)


def save(lanes: Ref, active: Register) -> Instr:
    return Instr(SAVE, [lanes], [active])


def keep(active: Register, lanes: Ref | Register, condition: Word, wanted: bool) -> Instr:
    return Instr(KEEP, [active], [lanes, condition], {"wanted": int(wanted)}, is_pinned=True)


def gather(lanes: Ref, active: Register, only: Word | None = None, wanted: bool = True) -> Instr:
    if only is None:
        return Instr(GATHER, [lanes], [lanes, active])
    return Instr(GATHER, [lanes], [lanes, active, only], {"wanted": int(wanted)})


def join(active: Register, lanes: Ref) -> Instr:
    return Instr(JOIN, [active], [lanes], is_pinned=True)


def merge(boolean: Ref, value: Word, active: Register) -> Instr:
    return Instr(MERGE, [boolean], [boolean, value, active])


def lower_masks(function: MachineFunction) -> None:
    """Bundles and copies also come apart, since nothing is moved after this."""
    for block in function.blocks:
        lowering = _Lowering(function, block)
        for instr in block.instrs:
            lowering.lower(instr)
        block.instrs = lowering.lowered


class _Lowering:
    def __init__(self, function: MachineFunction, block: Block) -> None:
        self.function = function
        self.block = block
        self.lowered: list[Instr] = []
        self.saving: Instr | None = None  # the `p_save` since which `exec` has not changed

    def _add(self, stem: str, result: Operand, *sources: Operand) -> Operand:
        function = self.function
        result = result or function.new(SCALAR, function.mask_size, self.block.scope)
        self.lowered.append(Instr(f"{stem}_b{function.target.wave_size}", [result], list(sources)))
        return result

    def lower(self, instr: Instr) -> None:
        if instr.name in PSEUDOS:
            self._lower_pseudo(instr)
        elif instr.name == BUNDLE:
            self.lowered += instr.parts
        elif instr.name == COPY and len(instr.uses) > 1:
            whole = instr.defs[0]
            assert isinstance(whole, Ref)
            for index, word in enumerate(instr.uses):
                self.lowered.append(Instr(COPY, [whole.part(index)], [word]))
        else:
            self.lowered.append(instr)

    def _lower_pseudo(self, instr: Instr) -> None:
        name, result, uses = instr.name, instr.defs[0], instr.uses
        wanted = instr.modifiers.get("wanted", 1)
        select = "s_and" if wanted else "s_andn2"
        if name in (SAVE, JOIN):
            self._add("s_mov", result, uses[0])
            self.saving = self.lowered[-1] if name == SAVE else None
        elif name == KEEP:
            previous, self.saving = self.saving, None
            if previous is not None and uses[0] == result:
                self.lowered.remove(previous)
                stem = "s_and_saveexec" if wanted else "s_andn1_saveexec"
                self._add(stem, previous.defs[0], uses[1], result)
                self.lowered[-1].defs.append(result)
            else:
                self._add(select, result, *uses)
        elif name == GATHER:
            arriving = self._add(select, None, *uses[1:]) if len(uses) > 2 else uses[1]
            self._add("s_or", result, uses[0], arriving)
        elif isinstance(uses[1], int):
            self._add("s_or" if uses[1] else "s_andn2", result, uses[0], uses[2])
        else:
            changed = self._add("s_and", None, uses[1], uses[2])
            self._add("s_andn2", result, uses[0], uses[2])
            self._add("s_or", result, result, changed)
