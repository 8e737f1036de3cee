"""Watching the interpreter run.

This module is never compiled, so that plain Python can derive from its classes. The lists that
an observer is given belong to the interpreter, which does not change them afterwards. Lists of
values are indexed by lane, and mean something only in the active lanes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wavec.ir.module import Variable
    from wavec.ir.nodes import Op
    from wavec.run.dispatch import Finding
    from wavec.run.interpreter.state import Wave
    from wavec.run.resources import Buffer
    from wavec.run.values import Lane


class Access:
    """One lane's read or write of one scalar in memory that threads share. An atomic is both.

    `offset` and `size` are in bytes of `buffer`. Typed group memory has no buffer, and counts
    in scalars of `variable`. An observer may set the `read` of a load to what the lane is to get.
    """

    def __init__(
        self,
        op: Op,
        lane: int,
        variable: Variable,
        buffer: Buffer | None,
        offset: int,
        size: int,
        read: Lane | None,
        written: Lane | None,
    ) -> None:
        self.op = op
        self.lane = lane
        self.variable = variable
        self.buffer = buffer
        self.offset = offset
        self.size = size
        self.read = read
        self.written = written


class Observer:
    """Override what you need. Without an observer, the interpreter prepares none of this."""

    def group(self, waves: list[Wave]) -> None:
        """A group starts, with fresh group memory. Outside compute, each wave is a group."""

    def wave_operation(
        self,
        wave: Wave,
        op: Op,
        lanes: list[int],
        operands: list[list[Lane]],
        results: list[list[Lane]],
    ) -> None:
        """`lanes` took part in a wave or quad operation, a derivative, or a counter's update."""

    def access(self, wave: Wave, access: Access) -> None:
        """Group memory, a buffer or an image was accessed in bounds, other than by a sampler."""

    def branch(self, wave: Wave, op: Op, arms: list[list[int]]) -> None:
        """An `if` or a `switch` sent these lanes to each of its regions."""

    def iteration(self, wave: Wave, loop: Op, number: int, lanes: list[int]) -> None:
        """`lanes` start an iteration. The first is number 0."""

    def fence(self, wave: Wave, op: Op, lanes: list[int]) -> None:
        """`lanes` passed a fence or a wave barrier."""

    def barrier(self, waves: list[Wave], op: Op) -> None:
        """The whole group has reached a barrier, and goes on."""

    def finding(self, wave: Wave, lane: int, finding: Finding) -> None:
        """A lane used an undefined value, or went out of bounds: each time, not just the first."""
