"""Takes a function out of SSA: gives a local variable to each value that is not folded.

A construct's result or parameter takes over the variable of a value that it is given, if that
value is dead by then. So a source's `sum` is one variable again, and most copies vanish.
"""

from __future__ import annotations

from bisect import bisect_right

from wavec.ir import ops
from wavec.ir.editing import jumps_by_target
from wavec.ir.nodes import Const, Construct, Function, Jump, Op, Region, Result, Undef, Value
from wavec.ir.types import VOID
from wavec.shading.printing.folding import Folding
from wavec.shading.printing.syntax import Expr


class Local:
    def __init__(self, first: Value) -> None:
        self.first = first  # the value at whose definition it is declared
        self.hint = first.name
        self.is_counter = False
        self.initial: Value | None = None  # of a result: what it is unless a jump says otherwise
        self.expr: Expr | None = None  # its name and type, once it is declared


class _Level:
    """A construct that the walk is at, and the region that it stands in."""

    def __init__(self, construct: Construct, region: Region, repeats: bool) -> None:
        self.construct = construct
        self.region = region
        self.repeats = repeats  # the region is a loop's body


class Locals:
    def __init__(self, function: Function, folding: Folding) -> None:
        self.of: dict[Value, Local] = {}
        self.jumps = jumps_by_target(function.body)
        self.position: dict[Op, int] = {}
        self._folding = folding
        self._ends: dict[Region, int] = {}
        self._uses: dict[Value, list[int]] = {}
        self._homes: dict[Value, Region] = {}  # of the scalars whose variable can be taken over
        self._levels: list[_Level] = []
        self._number(function.body)
        self._assign(function.body)

    def read_by(self, source: Value) -> list[Local]:
        """The variables in a value's text."""
        if isinstance(source, Op) and source in self._folding.folded:
            return [x for inner in self._folding.sources[source] for x in self.read_by(inner)]
        return [self.of[source]] if source in self.of else []

    def _number(self, construct: Construct) -> None:
        for region in construct.regions:
            for op in region.ops:
                position = self.position[op] = len(self.position)
                for source in self._folding.sources[op]:
                    self._uses.setdefault(source, []).append(position)
                if isinstance(op, Construct):
                    self._number(op)
            self._ends[region] = len(self.position) - 1

    def _assign(self, construct: Construct) -> None:
        for region in construct.regions:
            for index, op in enumerate(region.ops):
                if isinstance(op, Construct):
                    self._levels.append(_Level(op, region, construct.info is ops.LOOP))
                    self._parameters(op)
                    self._results(op, region, region.ops[index + 1 : index + 2])
                    self._assign(op)
                    self._levels.pop()
                elif op not in self._folding.folded and op.values():
                    self.of[op] = Local(op)
                    if op.type is not VOID:
                        self._homes[op] = region

    def _parameters(self, loop: Construct) -> None:
        taken: set[Local] = set()
        for index, param in enumerate(loop.params):
            initial = loop.args[index]
            free = self._is_dead(initial, self.position[loop]) and self.of[initial] not in taken
            self._give(param, self.of[initial] if free else Local(param), loop.regions[0], taken)

    def _results(self, construct: Construct, region: Region, following: list[Op]) -> None:
        exits = [jump for jump in self.jumps.get(construct, []) if jump.info is ops.EXIT]
        taken: set[Local] = set()
        for index, result in enumerate(construct.results):
            given = [jump.args[index] for jump in exits]
            choices = self._carried(construct, given) + self._passed_on(result, following)
            end = self._ends[construct.regions[-1]]
            choices += [self.of[value] for value in given if self._is_dead(value, end)]
            choices = [local for local in choices if local not in taken]
            local = choices[0] if choices else Local(result)
            if not choices:
                self._initialize(local, construct, index)
            self._give(result, local, region, taken)

    def _give(self, value: Result, local: Local, home: Region, taken: set[Local]) -> None:
        self.of[value] = local
        self._homes[value] = home
        local.hint = local.hint or value.name
        taken.add(local)

    def _carried(self, loop: Construct, given: list[Value]) -> list[Local]:
        """The variables of the parameters that a loop's result is the last value of."""
        repeats = [jump for jump in self.jumps.get(loop, []) if jump.info is ops.CONTINUE]
        return [
            self.of[param]
            for index, param in enumerate(loop.params)
            if param in given or any(jump.args[index] in given for jump in repeats)
        ]

    def _passed_on(self, result: Result, following: list[Op]) -> list[Local]:
        """The variable that a jump straight after the construct would copy the result to."""
        jump = following[0] if following else None
        if not isinstance(jump, Jump) or result not in jump.args:
            return []
        targets = jump.target.params if jump.info is ops.CONTINUE else jump.target.results
        local = self.of[targets[jump.args.index(result)]]
        return [] if any(self.of.get(arg) is local for arg in jump.args) else [local]

    def _initialize(self, local: Local, construct: Construct, index: int) -> None:
        """Move a constant from an exit that does nothing else to the variable's declaration."""
        branch: Op = construct
        if construct.info is ops.LOOP:
            branch = next(op for op in construct.regions[0].ops if op not in self._folding.folded)
        for region in branch.regions if isinstance(branch, Construct) else []:
            jump = region.ops[0]
            if isinstance(jump, Jump) and jump.target is construct and jump.info is ops.EXIT:
                value = jump.args[index]
                if isinstance(value, Const) or value in self._homes:
                    if isinstance(value, Result) and value.op is construct:
                        continue
                    local.initial = value
                    jump.args[index] = Undef(value.type)
                    return

    def _is_dead(self, value: Value, after: int) -> bool:
        """Whether the value has a variable that nothing reads on any path from this position."""
        home = self._homes.get(value)
        if home is None:
            return False
        uses = self._uses[value]
        for level in reversed(self._levels):
            if level is not self._levels[-1]:
                after = self._ends[level.construct.regions[-1]]
            if bisect_right(uses, after) < bisect_right(uses, self._ends[level.region]):
                return False
            if level.region is home or level.repeats:
                return level.region is home
        return False
