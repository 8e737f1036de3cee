"""Which values can differ between the lanes that compute them together.

A value is divergent if its op or an operand is, or if divergent control picks the exit or the
iteration that it comes from. So a loop's counter can be uniform inside the loop, while the
result that carries it out is divergent.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import image_of, variable_of
from wavec.ir.layout import SUBPASS
from wavec.ir.module import INPUT, OUTPUT, PRIVATE
from wavec.ir.nodes import Const, Construct, Function, Jump, Op, Result, Value, same_value, word
from wavec.ir.types import VOID

_POSITIONS: Final = ("thread_id", "local_id")
_UNIFORM_BUILTINS: Final = (
    "group_id", "group_count", "wave_index", "wave_count", "base_vertex", "base_instance",
    "draw_index", "device_index",
)  # fmt: skip


class Uniformity:
    """Uniform means equal across a wave, which need not be equal across a group."""

    def __init__(
        self,
        function: Function,
        group_size: list[Value] | None = None,
        divergent: list[Value] | None = None,
    ) -> None:
        """`divergent` has the parameters and buffers that differ; by default, every parameter."""
        self.divergent: set[Value] = set(function.params) if divergent is None else set(divergent)
        self._group_size = [] if group_size is None else group_size
        self._thinning: set[Construct] = set()
        self._leaking: set[Construct] = set()
        self._partial: set[Op] = set()
        self._enclosing: list[Construct] = []
        self._depths: dict[Construct, int] = {}
        self._jumps: dict[Construct, list[Jump]] = {}
        self._settled = False
        while not self._settled:
            self._settled = True
            self._construct(function.body, -1, -1)

    def is_divergent(self, value: Value) -> bool:
        return value in self.divergent

    def splits(self, construct: Construct) -> bool:
        """Whether lanes can take different arms, or leave a loop at different iterations."""
        if construct.info is ops.LOOP:
            return construct in self._thinning
        return bool(construct.args) and construct.args[0] in self.divergent

    def leaks(self, construct: Construct) -> bool:
        """Whether some lanes can escape past its end while others reach it."""
        return construct in self._leaking

    def is_partial(self, jump: Jump) -> bool:
        """Whether only some of the lanes that are in its target may take the jump together."""
        return jump in self._partial

    def _construct(self, construct: Construct, split: int, thinned: int) -> None:
        """`split` is the depth of the innermost construct of whose lanes only some may be here,
        and `thinned` that of the innermost loop that loses lanes from one iteration to the next."""
        depth = self._depths[construct] = len(self._enclosing)
        self._enclosing.append(construct)
        jumps: list[Jump] = []
        self._jumps[construct] = jumps
        for index, param in enumerate(construct.params):
            if construct.args[index] in self.divergent:
                self.divergent.add(param)
        if self.splits(construct):
            if construct.info is ops.LOOP:
                thinned = depth
            else:
                split = depth
        for region in construct.regions:
            self._region(region.ops, split, thinned)
        self._enclosing.pop()
        self._join([jump for jump in jumps if jump.info is ops.EXIT], construct.results)
        self._join([jump for jump in jumps if jump.info is ops.CONTINUE], construct.params)

    def _region(self, body: list[Op], split: int, thinned: int) -> None:
        for op in body:
            if isinstance(op, Construct):
                self._construct(op, split, thinned)
                if op in self._leaking:
                    split = len(self._enclosing) - 1
            elif isinstance(op, Jump):
                self._jump(op, split, thinned)
            elif op.info is ops.TERMINATE:
                self._escape(-1, max(split, thinned))
            elif self._diverges(op):
                if op.type is not VOID:
                    self.divergent.add(op)
                for index, result in enumerate(op.results):
                    if not (op.info is ops.LOAD and self._is_flat_axis(op, index)):
                        self.divergent.add(result)

    def _is_flat_axis(self, load: Op, component: int) -> bool:
        """Whether it is a thread's position along an axis on which groups are one thread wide."""
        varying = variable_of(load.args[0]).varying
        if not self._group_size or varying is None or varying.builtin not in _POSITIONS:
            return False
        axis = load.args[1] if load.imm else word(component)
        if not isinstance(axis, Const) or axis.bits >= len(self._group_size):
            return False
        return same_value(self._group_size[axis.bits], word(1))

    def _diverges(self, op: Op) -> bool:
        info = op.info
        if info.flags & (ops.UNIFORM | ops.DIVERGENT):
            return bool(info.flags & ops.DIVERGENT)
        if info is ops.WAVE_READ_LANE:
            return op.args[0] in self.divergent and op.args[1] in self.divergent
        if info is ops.IMAGE_LOAD and image_of(op.args[0]).dimension == SUBPASS:
            return True  # it reads at the lane's own pixel
        if info is ops.LOAD:
            variable = variable_of(op.args[0])
            if variable.space in (PRIVATE, OUTPUT):
                return True
            if variable.space == INPUT:
                varying = variable.varying
                if varying is None or varying.builtin not in _UNIFORM_BUILTINS:
                    return True
        return not self.divergent.isdisjoint(op.args)

    def _jump(self, jump: Jump, split: int, thinned: int) -> None:
        target = jump.target
        depth = self._depths[target]
        is_exit = jump.info is ops.EXIT
        self._jumps[target].append(jump)
        if thinned > depth or (thinned == depth and is_exit):
            # Lanes come by at different iterations, so even one value is several.
            split = max(split, thinned)
            for index, value in enumerate(jump.args):
                if isinstance(value, (Op, Result)):
                    self._mark(target.results[index] if is_exit else target.params[index], is_exit)
        if split >= depth:
            self._partial.add(jump)
            self._escape(depth, split)
            if is_exit:
                self._thin(target)

    def _escape(self, depth: int, split: int) -> None:
        for crossed in range(depth + 1, split + 1):
            self._leaking.add(self._enclosing[crossed])
            self._thin(self._enclosing[crossed])

    def _thin(self, construct: Construct) -> None:
        if construct.info is ops.LOOP and construct not in self._thinning:
            self._thinning.add(construct)
            self._settled = False

    def _join(self, jumps: list[Jump], merged: list[Result]) -> None:
        is_split = not self._partial.isdisjoint(jumps)
        for jump in jumps:
            for index, value in enumerate(jump.args):
                picked = is_split and not same_value(value, jumps[0].args[index])
                if picked or value in self.divergent:
                    self._mark(merged[index], jump.info is ops.EXIT)

    def _mark(self, value: Result, is_ahead: bool) -> None:
        """The walk has passed a parameter's uses, so a change to one needs another walk."""
        if value not in self.divergent:
            self.divergent.add(value)
            self._settled = self._settled and is_ahead
