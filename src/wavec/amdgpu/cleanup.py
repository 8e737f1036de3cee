"""After allocation: physical registers replace virtual ones, and needless moves and branches go."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.isa.model import Register
from wavec.amdgpu.machine import COPY, ONES, START, UNDEF, Block, Instr, MachineFunction, Ref

_OPPOSITES: Final = {
    "s_cbranch_scc0": "s_cbranch_scc1",
    "s_cbranch_scc1": "s_cbranch_scc0",
    "s_cbranch_execz": "s_cbranch_execnz",
    "s_cbranch_execnz": "s_cbranch_execz",
}
_CHEAPER_THAN_A_BRANCH: Final = 6  # vector instructions


def use_physical_registers(function: MachineFunction) -> None:
    for block in function.blocks:
        kept: list[Instr] = []
        for instr in block.instrs:
            for operands in (instr.defs, instr.uses):
                for index, operand in enumerate(operands):
                    if isinstance(operand, Ref):
                        operands[index] = Register(
                            operand.temp.register + operand.offset, operand.size
                        )
            if instr.name == COPY:
                _add_move(kept, instr)
            elif instr.name != UNDEF and instr.name != START:
                kept.append(instr)
        block.instrs = kept


def _add_move(kept: list[Instr], copy: Instr) -> None:
    result, source = copy.defs[0], copy.uses[0]
    assert isinstance(result, Register)
    if result == source:
        return
    copy.name = "v_mov_b32" if result.is_vector else "s_mov_b32"
    low = kept[-1] if kept and kept[-1].name == copy.name == "s_mov_b32" else None
    if low is not None and result.number % 2 and low.defs == [Register(result.number - 1)]:
        pair: Register | int | None = None
        if isinstance(source, Register):
            is_pair = source.number % 2 and low.uses == [Register(source.number - 1)]
            pair = Register(source.number - 1, 2) if is_pair else None
        elif low.uses == [source] and source in (0, ONES):
            pair = (1 << 64) - 1 if source else 0
        if pair is not None:
            kept[-1] = Instr("s_mov_b64", [Register(result.number - 1, 2)], [pair])
            return
    kept.append(copy)


def simplify_branches(function: MachineFunction) -> None:
    """From here on, only the wave's edges mean anything."""
    for _ in range(2):
        for block in function.blocks:
            last = block.instrs[-1] if block.instrs else None
            if last is not None and last.target is not None:
                last.target = _destination(function, last.target)
        _remove_unreachable(function)
        targets = {instr.target for instr in function.instrs()}
        for block in reversed(function.blocks):
            if block.instrs and block.instrs[-1].target is not None:
                _shorten(function, block, targets)


def _next_code(function: MachineFunction, block: Block) -> Block:
    """The first block from this one on that is not empty."""
    while not block.instrs:
        block = function.blocks[block.number + 1]
    return block


def _destination(function: MachineFunction, block: Block) -> Block:
    seen = set()
    while (block := _next_code(function, block)) not in seen:
        seen.add(block)
        first = block.instrs[0]
        if first.name != "s_branch" or first.target is None:
            break
        block = first.target
    return block


def _remove_unreachable(function: MachineFunction) -> None:
    reached = {function.blocks[0], function.blocks[-1]}
    pending = [function.blocks[0]]
    while pending:
        found = [block for block in function.successors(pending.pop()) if block not in reached]
        reached.update(found)
        pending += found
    function.blocks = [block for block in function.blocks if block in reached]
    for number, block in enumerate(function.blocks):
        block.number = number


def _shorten(function: MachineFunction, block: Block, targets: set[Block | None]) -> None:
    branch = block.instrs[-1]
    assert branch.target is not None
    target = _next_code(function, branch.target)
    following = _next_code(function, function.blocks[block.number + 1])
    if target is following:
        block.instrs.pop()
    elif branch.name in _OPPOSITES and following is not function.blocks[-1]:
        between = function.blocks[block.number + 1 : following.number + 1]
        after = _next_code(function, function.blocks[following.number + 1])
        if after is not target or not targets.isdisjoint(between):
            return
        if following.instrs[0].name == "s_branch":
            branch.name, branch.target = _OPPOSITES[branch.name], following.instrs.pop().target
        elif branch.name == "s_cbranch_execz" and _is_idle_without_lanes(following.instrs):
            block.instrs.pop()


def _is_idle_without_lanes(instrs: list[Instr]) -> bool:
    return len(instrs) <= _CHEAPER_THAN_A_BRANCH and all(
        instr.name.startswith("v_")
        and "lane" not in instr.name
        and all(isinstance(result, Register) and result.is_vector for result in instr.defs)
        for instr in instrs
    )
