"""Numbers the points of a function, so that points with one id have the same lanes active.

A new id starts in a divergent arm, in a loop that loses lanes, after a statement that some lanes
can escape, and after `demote`. Inside a loop an id stands for one iteration's lanes.
"""

from __future__ import annotations

from typing import Final

from wavec.analysis.effects import effects_of
from wavec.analysis.uniformity import Uniformity
from wavec.ir import ops
from wavec.ir.nodes import Construct, Function, Op, Region

_UNKNOWN: Final = -1


class LaneSets:
    """A point is a convergent op, the start of a construct, or the start of a region."""

    def __init__(self, function: Function, uniformity: Uniformity | None = None) -> None:
        self._uniformity = Uniformity(function) if uniformity is None else uniformity
        self._ids: dict[Op | Region, int] = {}
        self._count = 0
        self._construct(function.body, 0)

    def id(self, point: Op | Region) -> int:
        return self._ids.get(point, _UNKNOWN)

    def same(self, a: Op | Region, b: Op | Region) -> bool:
        """A point made after the analysis ran is the same as no other."""
        return self.id(a) == self.id(b) != _UNKNOWN

    def _fresh(self) -> int:
        self._count += 1
        return self._count

    def _construct(self, construct: Construct, outer: int) -> bool:
        """Returns whether a lane can be demoted inside."""
        self._ids[construct] = outer
        splits = self._uniformity.splits(construct)
        if construct.info is ops.LOOP and effects_of(construct).flags & ops.DEMOTES:
            splits = True
        demotes = False
        for region in construct.regions:
            current = self._ids[region] = self._fresh() if splits else outer
            for op in region.ops:
                if isinstance(op, Construct):
                    demotes_inside = self._construct(op, current)
                    demotes = demotes or demotes_inside
                    if demotes_inside or self._uniformity.leaks(op):
                        current = self._fresh()
                elif op.info.flags & ops.DEMOTES:
                    demotes = True
                    current = self._fresh()
                elif op.info.flags & ops.CONVERGENT:
                    self._ids[op] = current
        return demotes
