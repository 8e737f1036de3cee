"""Lets a branch go further than its 128 KiB, by hops through islands of branches.

The code is cut into stretches, of which any two neighbours are in reach of each other. An island
needs no register, so this can run after allocation.

    stretch 0 | skip; T.0: s_branch T.1 | stretch 1 | skip; T.1: s_branch T | stretch 2 ... T:
"""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.isa.model import NULL, Constant, Instruction, Label, Register, Symbol
from wavec.amdgpu.isa.rules import make
from wavec.amdgpu.isa.targets import Target

STRETCH: Final = 5000  # instructions, of at most 12 bytes

Code = list[Instruction | Label]


def bridge_far_branches(code: Code, target: Target, prefix: str) -> Code:
    """`prefix` begins the names of this code's labels."""
    stretches = _cut(code)
    homes = {x.name: n for n, each in enumerate(stretches) for x in each if isinstance(x, Label)}
    islands: list[dict[str, str]] = [{} for _ in stretches]  # after each: where its labels lead
    for here, stretch in enumerate(stretches):
        for item in stretch:
            if isinstance(item, Instruction) and item.kinds == ("label",):
                goal = item.operands[0]
                assert isinstance(goal, Symbol)
                item.operands = (Symbol(_first_hop(goal.name, here, homes[goal.name], islands)),)
    bridged: Code = []
    for number, (stretch, hops) in enumerate(zip(stretches, islands, strict=True)):
        bridged += stretch + (_island(hops, f"{prefix}past.{number}", target) if hops else [])
    return bridged


def _cut(code: Code) -> list[Code]:
    stretches: list[Code] = [[]]
    for item in code:
        if len(stretches[-1]) >= STRETCH and not _counts_from_pc(item):
            stretches.append([])
        stretches[-1].append(item)
    return stretches


def _counts_from_pc(item: Instruction | Label) -> bool:
    """Such an instruction must stay at its distance from the `s_getpc_b64` before it."""
    operands = item.operands if isinstance(item, Instruction) else ()
    return any(isinstance(operand, Symbol) and operand.part for operand in operands)


def _first_hop(goal: str, here: int, there: int, islands: list[dict[str, str]]) -> str:
    """Lay the hops from the goal backwards, and return the label that the branch should name."""
    if abs(there - here) < 2:
        return goal
    label = goal
    for number in range(there - 1, here - 1, -1) if here < there else range(there, here):
        hop = f"{goal}.{number}"
        islands[number][hop], label = label, hop
    return label


def _island(hops: dict[str, str], past: str, target: Target) -> Code:
    code: Code = [make(target, "s_branch", Symbol(past))]
    for label, goal in hops.items():
        code += [Label(label), make(target, "s_branch", Symbol(goal))]
    code.append(Label(past))
    if target.processor == "gfx1010":  # where a branch between LDS and memory accesses is a hazard
        code.append(make(target, "s_waitcnt_vscnt", Register(NULL), Constant(0)))
    return code
