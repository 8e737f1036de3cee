"""CSE, hoisting, sinking and the removal of dead code, on machine IR.

Legality: an instruction that names `exec` stays where it is, and equals another only if no
block boundary or change of `exec` lies between them. Vector instructions that do not name it
work lane by lane, so they may run in more lanes than need them.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from wavec.amdgpu.machine import (
    COPY,
    UNDEF,
    Block,
    Instr,
    MachineFunction,
    Ref,
    Scope,
    Temp,
    has_exec,
    refs,
)

_MOST_HOISTED: Final = 64  # from one loop; each holds a register for all of it


def depends_on_exec(instr: Instr) -> bool:
    return has_exec(instr.uses)


def _is_pure(instr: Instr) -> bool:
    """Whether all it does is give the one value that each of its results ever has."""
    if instr.is_pinned or not instr.defs or instr.name == UNDEF:
        return False
    return all(isinstance(result, Ref) and not result.temp.is_merged for result in instr.defs)


def _key(instr: Instr) -> Hashable:
    if instr.parts:
        return tuple(map(_key, instr.parts))
    bank = instr.defs[0].temp.bank if instr.name == COPY and isinstance(instr.defs[0], Ref) else ""
    return instr.name, bank, *instr.uses, *instr.modifiers.items()


def eliminate_common(function: MachineFunction) -> None:
    known: dict[Hashable, tuple[Instr, Scope]] = {}
    names: dict[Temp, Temp] = {}
    epoch = 0  # changes whenever `exec` may
    for block in function.blocks:
        epoch += 1
        kept = []
        for instr in block.instrs:
            if names:
                instr.rename(names)
            if _is_pure(instr):
                # A constant is cheaper to make again than to keep in a register.
                is_local = depends_on_exec(instr) or not refs(instr.uses)
                key = (_key(instr), epoch * is_local)
                earlier, scope = known.get(key, (None, block.scope))
                if earlier is not None and scope.holds(block.scope):
                    for old, new in zip(refs(instr.defs), refs(earlier.defs), strict=True):
                        names[old.temp] = new.temp
                    continue
                known[key] = instr, block.scope
            elif has_exec(instr.defs):
                epoch += 1
            kept.append(instr)
        block.instrs = kept


def hoist(function: MachineFunction) -> None:
    """Arithmetic that is the same in every iteration goes before its loop."""
    loops: dict[Scope, list[Block]] = {}
    for block in function.blocks:
        if block.scope.preheader is not None:
            loops.setdefault(block.scope, []).append(block)
    for loop, blocks in sorted(loops.items(), key=lambda item: -item[0].depth):
        assert loop.preheader is not None
        room = _MOST_HOISTED
        for block in blocks:
            kept = []
            for instr in block.instrs:
                if room and _is_invariant(instr, loop):
                    _put(instr, loop.preheader, len(loop.preheader.instrs) - 1)
                    room -= 1
                else:
                    kept.append(instr)
            block.instrs = kept


def _is_invariant(instr: Instr, loop: Scope) -> bool:
    is_free = _is_pure(instr) and not depends_on_exec(instr) and "load" not in instr.name
    return is_free and not any(loop.holds(use.temp.scope) for use in refs(instr.uses))


def _put(instr: Instr, block: Block, index: int) -> None:
    block.instrs.insert(index, instr)
    for result in refs(instr.defs):
        result.temp.scope = block.scope


def sink(function: MachineFunction) -> None:
    """What only one arm uses goes to the start of that arm, so that a wave may skip it."""
    needed_in: dict[Temp, Scope] = {}
    for block in reversed(function.blocks):
        kept, arms = [], []
        for instr in reversed(block.instrs):
            scope = block.scope
            if _is_pure(instr) and not depends_on_exec(instr):
                users = [needed_in[r.temp] for r in refs(instr.defs) if r.temp in needed_in]
                scope = _sinking_place(block.scope, users)
            if scope is block.scope:
                kept.append(instr)
            else:
                arms.append((instr, scope))
            for use in refs(instr.uses):
                needed_in[use.temp] = _common(needed_in.get(use.temp, scope), scope)
        block.instrs = kept[::-1]
        for instr, scope in arms:
            assert scope.first is not None
            _put(instr, scope.first, 0)


def _common(first: Scope, second: Scope) -> Scope:
    while not first.holds(second) and first.parent is not None:
        first = first.parent
    return first


def _sinking_place(home: Scope, users: list[Scope]) -> Scope:
    place = users[0] if users else home
    for user in users:
        place = _common(place, user)
    while place.loop_depth > home.loop_depth and place.parent is not None:
        place = place.parent
    return place if home.holds(place) else home


def remove_dead_code(function: MachineFunction) -> None:
    definers: dict[Temp, list[Instr]] = {}
    pending = []
    for instr in function.instrs():
        if instr.is_pinned:
            pending.append(instr)
        else:
            for result in refs(instr.defs):
                definers.setdefault(result.temp, []).append(instr)
    live = set(pending)
    while pending:
        for use in refs(pending.pop().uses):
            found = definers.pop(use.temp, ())
            pending += found
            live.update(found)
    for block in function.blocks:
        block.instrs = [instr for instr in block.instrs if instr in live]
