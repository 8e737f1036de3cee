"""Passing values out of constructs as results.

In a graph a value may be used wherever its definition dominates. In the IR it is visible only to
the end of its region, so each use beyond that gets a result on every construct in between.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.editing import resolve
from wavec.ir.nodes import Construct, Jump, Op, Result, Value
from wavec.support.diagnostics import CompileError, error_at

_STILL_OPEN: Final = 1 << 60


def close_values(body: Construct) -> None:
    """Apply replacements, and make each value visible at its uses."""
    _Closer().visit(body, None)


def not_dominated(value: Value, use: Op) -> CompileError:
    what = f"'{value.name}'" if value.name else "a value"
    return error_at(use.location, f"{what} is used where its definition may not have run")


class _Scope:
    """A region. Positions count ops in the order of the text."""

    def __init__(self, construct: Construct, parent: _Scope | None) -> None:
        self.construct = construct
        self.parent = parent
        self.end = _STILL_OPEN


class _Closer:
    def __init__(self) -> None:
        self.position = 0
        self.definitions: dict[Value, tuple[_Scope, int]] = {}
        self.exits: dict[Construct, list[tuple[Jump, int]]] = {}
        self.ends: dict[Construct, int] = {}
        self.passed: dict[tuple[Construct, Value], Value] = {}

    def visit(self, construct: Construct, outer: _Scope | None) -> None:
        self.exits[construct] = []
        for region in construct.regions:
            scope = _Scope(construct, outer)
            for param in construct.params:
                self.definitions[param] = (scope, self.position)
            for op in region.ops:
                self.position += 1
                op.args = [self._visible(resolve(arg), self.position, op) for arg in op.args]
                if isinstance(op, Construct):
                    self.visit(op, scope)
                elif isinstance(op, Jump) and op.info is ops.EXIT:
                    self.exits[op.target].append((op, self.position))
                for value in op.values():
                    self.definitions[value] = (scope, self.position)
            scope.end = self.position
        self.ends[construct] = self.position

    def _visible(self, value: Value, position: int, use: Op) -> Value:
        """What stands for `value` at `position`."""
        if not isinstance(value, (Op, Result)):
            return value
        if value not in self.definitions:
            raise not_dominated(value, use)
        scope, defined_at = self.definitions[value]
        if defined_at >= position:
            raise not_dominated(value, use)
        if position <= scope.end:
            return value
        while scope.parent is not None and position > scope.parent.end:
            scope = scope.parent
        left = scope.construct
        if position <= self.ends.get(left, _STILL_OPEN):
            raise not_dominated(value, use)
        result = self.passed.get((left, value))
        if result is None:
            for jump, jump_position in self.exits[left]:
                jump.args.append(self._visible(value, jump_position, use))
            name = f"{value.name}.lcssa" if value.name else ""
            result = self.passed[left, value] = left.add_result(value.type, name)
        return result
