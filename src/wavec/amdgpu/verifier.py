"""Checks machine IR that still has virtual registers."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu import masks
from wavec.amdgpu.liveness import Liveness, members
from wavec.amdgpu.machine import (
    BUNDLE,
    COPY,
    SCALAR,
    START,
    UNDEF,
    Instr,
    MachineFunction,
    Operand,
    Ref,
    Temp,
    format_instr,
    has_exec,
    is_vector,
    refs,
)
from wavec.support.diagnostics import error_at

_ACROSS_LANES: Final = ("v_readfirstlane_b32", "ds_bpermute_b32", *masks.PSEUDOS)


def verify(function: MachineFunction, phase: str) -> None:
    """Raise an error that names the phase, if it left the function malformed."""
    if problem := _problem(function):
        raise error_at(None, f"bad machine code in '{function.name}' after {phase}: {problem}")


def _problem(function: MachineFunction) -> str:
    defined: set[tuple[Temp, int]] = set()
    for block in function.blocks:
        for instr in block.instrs:
            problem = next(filter(None, (_fault(function, i) for i in [instr, *instr.parts])), "")
            if instr.target is not None and instr is not block.instrs[-1]:
                problem = "a branch is not the last of its block"
            for ref in refs(instr.defs):
                words = {(ref.temp, ref.offset + index) for index in range(ref.size)}
                if not ref.temp.is_merged and not defined.isdisjoint(words):
                    problem = "its result is already defined"
                defined |= words
            if problem:
                return f"{format_instr(instr, function.target)}: {problem}"
    if function.blocks[-1].falls_through():
        return "the last block does not end"
    liveness = Liveness(function)
    for word in members(liveness.live_in[0]):
        temp = liveness.owners[word]
        return f"%{temp.bank}{temp.number} can be read before it is written"
    return ""


def _fault(function: MachineFunction, instr: Instr) -> str:
    name = instr.name
    if any(ref.offset + ref.size > ref.temp.size for ref in refs(instr.defs + instr.uses)):
        return "an operand is outside its register"
    if name in _ACROSS_LANES and not has_exec(instr.defs + instr.uses):
        return "it must name exec"
    if name == COPY:
        result = instr.defs[0]
        if not isinstance(result, Ref) or result.size != len(instr.uses):
            return "it needs a source for each word"
        is_narrowing = result.temp.bank == SCALAR and any(map(is_vector, instr.uses))
        return "a vector cannot be copied to a scalar" if is_narrowing else ""
    if name in masks.PSEUDOS:
        sizes = {ref.size for ref in refs(instr.defs + instr.uses) if not is_vector(ref)}
        is_right = sizes <= {function.mask_size} and not any(map(is_vector, instr.uses))
        return "" if is_right else "its operands must be masks"
    if name in (START, UNDEF, BUNDLE):
        return ""
    opcode = function.target.opcodes.get(name)
    if opcode is None:
        return f"{function.target.processor} has no such instruction"
    results = [(kind if kind[0] in "sm" else "v" + kind[1:]) for kind in opcode.results]
    pairs = [
        *zip(results, instr.defs, strict=False),
        *zip(opcode.sources, instr.uses, strict=False),
    ]
    is_right = all(_suits(function, kind, operand) for kind, operand in pairs)
    return "" if is_right else "an operand is of the wrong bank or size"


def _suits(function: MachineFunction, kind: str, operand: Operand) -> bool:
    if not isinstance(operand, Ref):
        return True
    if kind[0] in "vsm" and (kind[0] == "v") != is_vector(operand):
        return False
    return function.target.words(kind) in (0, operand.size)
