"""Which ways out of a loop need a guard once the loop is only a cycle in a graph.

In `loop { if c { wave op; exit } }` the wave operation runs once an iteration. In a graph its
block cannot reach the back edge, so it lies after the natural loop, where all lanes run it
together. A guard is a branch back into the loop that is never taken, and that nobody can fold.
"""

from __future__ import annotations

from wavec.analysis.effects import flags_of
from wavec.ir import ops
from wavec.ir.nodes import Construct, Jump, Op
from wavec.support.diagnostics import Diagnostics

Guards = dict[Op, list[Construct]]  # for a terminator, the loops to branch back to, innermost first


def find_guards(body: Construct, every_exit: bool = False) -> Guards:
    """The guards that keep each convergent op inside its natural loops.

    With `every_exit`, a loop that holds a convergent op is guarded on all ways out. That also
    keeps the op inside when a later optimizer threads a done flag or folds a branch.
    """
    finder = _Finder()
    finder.survey(body, False)
    if finder.holders and finder.repeated:
        if not every_exit:
            finder.find_stranded(body, 0)
        finder.place(body, 0, every_exit)
    return finder.guards


def warn_of_exit_paths(body: Construct, diagnostics: Diagnostics, remedy: str) -> None:
    """For output that has no guards, and does not declare maximal reconvergence."""
    for jump in list(find_guards(body))[:1]:
        diagnostics.warning(
            jump.location,
            "a driver may run the wave operations that lead to this exit after the loop, with "
            f"other lanes; {remedy} forbids that",
        )


def _is_convergent(op: Op) -> bool:
    return bool(flags_of(op) & ops.CONVERGENT)


class _Finder:
    """A set of enclosing loops is an int with one bit for each depth."""

    def __init__(self) -> None:
        self.guards: Guards = {}
        self.repeated: set[Construct] = set()  # loops that have a `continue`
        self.holders: set[Construct] = set()  # loops around a convergent op
        self.stranded: set[Op] = set()  # convergent ops and holders that reach no `continue`
        self.depths: dict[Construct, int] = {}  # how many repeated loops are around a construct
        self.repeats_after: dict[Construct, int] = {}
        self.owed_after: dict[Construct, int] = {}
        self.loops: list[Construct] = []

    def survey(self, construct: Construct, in_loop: bool) -> bool:
        """Fill in `repeated` and `holders`. The result says if a loop's convergent op is inside."""
        is_loop = construct.info is ops.LOOP
        in_loop = in_loop or is_loop
        holds = False
        for region in construct.regions:
            for op in region.ops:
                if isinstance(op, Construct):
                    holds = self.survey(op, in_loop) or holds
                elif in_loop:
                    if isinstance(op, Jump):
                        if op.info is ops.CONTINUE:
                            self.repeated.add(op.target)
                    elif not holds:
                        holds = _is_convergent(op)
        if holds and is_loop:
            self.holders.add(construct)
        return holds

    def find_stranded(self, construct: Construct, depth: int) -> int:
        """Walk backwards. The result is the loops that can still repeat from the start."""
        self.depths[construct] = depth
        inner = depth + 1 if construct in self.repeated else depth
        innermost = (1 << inner) >> 1
        at_start = 0
        for region in construct.regions:
            repeats = 0
            for op in reversed(region.ops):
                if isinstance(op, Construct):
                    self.repeats_after[op] = repeats
                    repeats = self.find_stranded(op, inner)
                    matters = op in self.holders and op in self.repeated
                elif isinstance(op, Jump):
                    if op.info is ops.CONTINUE:
                        repeats = 1 << self.depths[op.target]
                    else:
                        repeats = self.repeats_after.get(op.target, 0)
                    matters = False
                else:
                    matters = _is_convergent(op)
                if matters and innermost and not repeats & innermost:
                    self.stranded.add(op)
            at_start |= repeats
        return at_start & (1 << depth) - 1

    def place(self, construct: Construct, owed_before: int, every_exit: bool) -> None:
        """Walk forwards, with the loops that the path so far owes a guard."""
        depth = self.depths[construct] = len(self.loops)
        if construct in self.repeated:
            self.loops.append(construct)
            if every_exit and construct in self.holders:
                owed_before |= 1 << depth
        for region in construct.regions:
            owed = owed_before
            for op in region.ops:
                if op in self.stranded:
                    owed |= 1 << len(self.loops) - 1
                if isinstance(op, Construct):
                    self.place(op, owed, every_exit)
                    owed = self.owed_after.get(op, 0)
                elif owed and op.info.flags & ops.TERMINATOR:
                    self._pay(op, owed)
        del self.loops[depth:]

    def _pay(self, terminator: Op, owed: int) -> None:
        kept = 0
        if isinstance(terminator, Jump):
            target = terminator.target
            kept = self.depths[target]
            if terminator.info is ops.CONTINUE:
                kept += 1
            else:
                self.owed_after[target] = self.owed_after.get(target, 0) | owed & (1 << kept) - 1
        left = [self.loops[d] for d in range(len(self.loops) - 1, kept - 1, -1) if owed >> d & 1]
        if left:
            self.guards[terminator] = left
