"""Decides which ops are written inside their use, and which get a statement of their own.

To fold an op is to run it later. `_may_move` is the one rule for that, in every language.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.analysis.aliasing import is_volatile, reads_changing_memory
from wavec.analysis.effects import flags_of
from wavec.ir import ops
from wavec.ir.layout import RawType
from wavec.ir.module import Variable
from wavec.ir.nodes import PRECISE, Const, Construct, Function, Jump, Op, Value
from wavec.ir.types import BOOL
from wavec.shading.printing.operands import printed_sources

_LARGEST_EXPRESSION: Final = 10  # in ops, so that lines stay readable


class _Tree:
    """An op with all that is folded into it."""

    def __init__(self, op: Op, time: int) -> None:
        self.op = op
        self.effects = _effects(op)
        self.time = time  # how many side effects came before it
        self.size = 1


def _effects(op: Op) -> int:
    flags = flags_of(op)
    if flags & ops.READS and not reads_changing_memory(op):
        return flags & ~ops.READS
    if flags & ops.READS and op.info is not ops.CALL and is_volatile(op):
        return flags | ops.ORDERS
    return flags


def _may_move(tree: _Tree, user: _Tree) -> bool:
    """Whether running `tree` as a part of `user` gives what running it in its place does."""
    if tree.effects & ops.SIDE_EFFECTS:
        return False
    if tree.effects & (ops.READS | ops.CONVERGENT) and tree.time != user.time:
        return False
    return not (tree.effects & ops.CONVERGENT and _may_skip_operands(user.op))


def _may_skip_operands(op: Op) -> bool:
    """As `?:`, `&&` and `||` do, in some lanes."""
    return op.info is ops.SELECT or (op.type is BOOL and op.info in (ops.AND, ops.OR))


def is_precise(op: Op) -> bool:
    """Whether it is arithmetic that must end in a variable that is declared `precise`."""
    if not op.flags & PRECISE or op.info.evaluate is None:
        return False
    return op.values()[0].type.is_float and op.args[-1].type.is_float


def _reads_well(tree: _Tree, user: _Tree) -> bool:
    if tree.size + user.size > _LARGEST_EXPRESSION:
        return False
    if is_precise(tree.op) and not is_precise(user.op):
        return False
    return isinstance(user.op, Jump) or user.op.info is ops.LOOP or not tree.op.values()[0].name


def _is_a_name(op: Op) -> bool:
    """Whether its text is only the name of something that never changes."""
    if op.info is not ops.LOAD:
        return op.info is ops.HANDLE or (not op.args and not op.info.flags & ops.IMPURE)
    variable = op.args[0]
    return (
        isinstance(variable, Variable)
        and not isinstance(variable.content, RawType)
        and not reads_changing_memory(op)
        and all(isinstance(index, Const) for index in op.args[1:])
    )


class Folding:
    """`needs_statement` names the ops that the language cannot write as an expression."""

    def __init__(self, function: Function, needs_statement: Callable[[Op], bool]) -> None:
        self.folded: set[Value] = set()
        self.sources: dict[Op, list[Value]] = {}
        self.mentions: dict[Value, int] = {}
        self._needs_statement = needs_statement
        self._count(function.body)
        self._decide(function.body)

    def _count(self, construct: Construct) -> None:
        for region in construct.regions:
            for op in region.ops:
                sources = self.sources[op] = printed_sources(op)
                for source in sources:
                    self.mentions[source] = self.mentions.get(source, 0) + 1
                if isinstance(op, Construct):
                    self._count(op)

    def _decide(self, construct: Construct) -> None:
        for region in construct.regions:
            waiting: dict[Value, _Tree] = {}
            time = 0
            for op in region.ops:
                if _is_a_name(op):
                    self.folded.add(op)
                    continue
                user = _Tree(op, time)
                for source in self.sources[op]:
                    tree = waiting.get(source)
                    if tree is not None and _may_move(tree, user) and _reads_well(tree, user):
                        self.folded.add(source)
                        user.effects |= tree.effects
                        user.size += tree.size
                if user.effects & ops.SIDE_EFFECTS:
                    time += 1
                if isinstance(op, Construct):
                    waiting = {}  # variables change in there, and lanes part
                    self._decide(op)
                elif self.mentions.get(op) == 1 and not self._needs_statement(op):
                    waiting[op] = user
