"""gvn: reuses the result of an equal operation that has already run, and what branches imply.

Legality: two convergent operations are one only if the same lanes run both; it is not enough
that the first dominates the second. Under a test `a == b`, only a constant may stand for the
other side. In particular `x` never stands for `wave_read_first(x)`, which is uniform by nature
while `x` is so only under the test.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.analysis.lane_sets import LaneSets
from wavec.ir import ops
from wavec.ir.nodes import FALSE, TRUE, Const, Construct, Op, Value, const_bits

Key = tuple[object, ...]

_DEEPEST_FACT: Final = 4  # in a condition made of `and` and `or`


def may_merge(first: Op, second: Op, lanes: LaneSets) -> bool:
    return lanes.same(first, second)


def may_substitute(old: Value, new: Value) -> bool:
    return isinstance(new, Const)


def identity(value: Value) -> object:
    """Constants are not shared, so their bits stand for them; the op implies their type."""
    return value.bits if isinstance(value, Const) else value


def key_of(op: Op) -> Key:
    args = op.args
    if len(args) == 2 and not op.results:
        return (op.info, identity(args[0]), identity(args[1]), op.flags, op.type)
    parts: list[object] = [op.info, op.type, op.flags, op.imm]
    for arg in args:
        parts.append(identity(arg))
    return tuple(parts)


def path_key(access: Op, length: int) -> Key:
    """Stands for the ref and the first `length` indices."""
    return tuple([identity(access.args[index]) for index in range(length + 1)])


class ValueTable:
    """The ops and the facts that are available at one point of a forward walk."""

    def __init__(self) -> None:
        self.may_merge: Callable[[Op, Op, LaneSets], bool] = may_merge
        self.may_substitute: Callable[[Value, Value], bool] = may_substitute
        self.lanes: LaneSets | None = None
        self.wants_lanes = False  # with them, convergent ops might have been merged
        self.facts: dict[Value, Value] = {}
        self._ops: dict[Key, Op] = {}
        self._keys: list[Key] = []  # in order of entry, each with what it hid
        self._hidden: list[Op | None] = []
        self._scopes: list[tuple[int, int]] = []

    def clear(self) -> None:
        self.facts, self._ops, self._keys, self._hidden = {}, {}, [], []

    def open_scope(self) -> None:
        self._scopes.append((len(self._keys), len(self.facts)))

    def close_scope(self, keep: bool = False) -> None:
        """Forget what the scope added, unless its ops have moved to the region around it."""
        key_count, fact_count = self._scopes.pop()
        if keep:
            return
        while len(self._keys) > key_count:
            key, hidden = self._keys.pop(), self._hidden.pop()
            if hidden is None:
                del self._ops[key]
            else:
                self._ops[key] = hidden
        while len(self.facts) > fact_count:
            self.facts.popitem()

    def get(self, key: Key) -> Op | None:
        return self._ops.get(key)

    def put(self, key: Key, op: Op, hidden: Op | None) -> None:
        """`hidden` is what `get` gave for the key."""
        self._ops[key] = op
        self._keys.append(key)
        self._hidden.append(hidden)

    def number(self, op: Op) -> Op | None:
        """An earlier op that equals this one, which reads no changing memory; or enter it."""
        key = key_of(op)
        earlier = self._ops.get(key)
        if earlier is None and op.info.flags & ops.COMMUTES and not isinstance(op.args[1], Const):
            swapped = self._ops.get((op.info, op.args[1], op.args[0], op.flags, op.type))
            if swapped is not None:
                return swapped
        if earlier is not None and self.runs_alike(earlier, op):
            return earlier
        self.put(key, op, earlier)
        return None

    def runs_alike(self, first: Op, second: Op) -> bool:
        if not second.info.flags & ops.CONVERGENT:
            return True
        if self.lanes is None:
            self.wants_lanes = True
            return False
        return self.may_merge(first, second, self.lanes)

    def apply_facts(self, op: Op) -> None:
        args = op.args
        for index in range(len(args)):
            known = self.facts.get(args[index])
            if known is not None:
                args[index] = known

    def enter_arm(self, branch: Construct, arm: int) -> None:
        """Assume what is true of the lanes in an arm."""
        if branch.info is ops.IF:
            self._assume(branch.args[0], arm == 0, _DEEPEST_FACT)
        elif arm < len(branch.cases) and len(branch.cases[arm]) == 1:
            selector = branch.args[0]
            self.facts.setdefault(selector, const_bits(selector.type, branch.cases[arm][0]))

    def _assume(self, condition: Value, truth: bool, depth: int) -> None:
        if isinstance(condition, Const):
            return
        self.facts.setdefault(condition, TRUE if truth else FALSE)
        if not isinstance(condition, Op) or depth == 0:
            return
        info, args = condition.info, condition.args
        if info is (ops.AND if truth else ops.OR):
            self._assume(args[0], truth, depth - 1)
            self._assume(args[1], truth, depth - 1)
        elif info is (ops.EQ if truth else ops.NE):
            for old, new in ((args[0], args[1]), (args[1], args[0])):
                if not isinstance(old, Const) and self.may_substitute(old, new):
                    self.facts.setdefault(old, new)
