"""sink: moves a computation into the one arm that uses it, so that other lanes skip it.

Legality: the op touches no memory and enters no loop. A convergent op moves only to an arm that
the same lanes run, and never if helper lanes take part in it, since they may retire at a branch.
What a derivative or a read of another lane takes in stays too. Shaders compute coordinates ahead
of a divergent branch on purpose, so that the lanes that skip it still hold them.
"""

from __future__ import annotations

from collections.abc import Callable

from wavec.analysis.lane_sets import LaneSets
from wavec.ir import ops
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Function, Op, Region, Result

Rule = Callable[[Op, Region, LaneSets], bool]


def may_sink_convergent(op: Op, arm: Region, lanes: LaneSets) -> bool:
    return lanes.same(op, arm)


def sink(module: Module, rule: Rule = may_sink_convergent) -> None:
    for function in module.functions:
        sinker = _Sinker(function, rule)
        for region in function.body.regions:
            sinker.plan(_Place(region, function.body, None))
        for place in sinker.places:
            place.region.ops = (place.kept + place.arrivals)[::-1]


class _Place:
    """A region, in the tree of regions."""

    def __init__(self, region: Region, owner: Construct, parent: _Place | None) -> None:
        self.region = region
        self.owner = owner
        self.parent = self if parent is None else parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.kept: list[Op] = []  # each the last first
        self.arrivals: list[Op] = []


def _common_place(a: _Place, b: _Place) -> _Place:
    while a is not b:
        if a.depth > b.depth:
            a = a.parent
        else:
            b = b.parent
    return a


class _Sinker:
    def __init__(self, function: Function, rule: Rule) -> None:
        self.function = function
        self.rule = rule
        self.lanes: LaneSets | None = None
        self.places: list[_Place] = []
        self.uses: dict[Op, _Place] = {}  # the innermost place that holds all of an op's uses

    def plan(self, place: _Place) -> None:
        """Backwards, so that an op's users have found their places before it does."""
        self.places.append(place)
        for op in reversed(place.region.ops):
            home = place
            if isinstance(op, Construct):
                for region in op.regions:
                    self.plan(_Place(region, op, place))
            elif self.uses.get(op, place).depth > place.depth and _is_movable(op):
                home = self.destination(op, place)
            (place.kept if home is place else home.arrivals).append(op)
            if op.info.flags & ops.HELPERS or op.info is ops.WAVE_READ_LANE:
                home = self.places[0]
            for arg in op.args:
                source = arg.op if isinstance(arg, Result) else arg
                if isinstance(source, Op):
                    self.uses[source] = _common_place(home, self.uses.get(source, home))

    def destination(self, op: Op, origin: _Place) -> _Place:
        best = origin
        place = self.uses[op]
        while place is not origin:
            if place.owner.info is ops.LOOP:
                best = origin
            elif best is origin and len(place.owner.regions) > 1 and self.may_enter(op, place):
                best = place
            place = place.parent
        return best

    def may_enter(self, op: Op, place: _Place) -> bool:
        if not op.info.flags & ops.CONVERGENT:
            return True
        if self.lanes is None:
            self.lanes = LaneSets(self.function)
        return self.rule(op, place.region, self.lanes)


def _is_movable(op: Op) -> bool:
    flags = op.info.flags
    if flags & ops.CONVERGENT:
        return not flags & (ops.SIDE_EFFECTS | ops.READS | ops.HELPERS)
    return op.info.evaluate is not None
