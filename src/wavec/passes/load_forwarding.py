"""load-forwarding: gives a read the values of an earlier read or store of the same place.

Legality: nothing between the two may write that place or order it, on any path, in any
iteration. Coherent memory is always read afresh. A store to a buffer is not forwarded where it
may have been dropped: by a helper lane, or for being out of bounds.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.analysis.aliasing import DEVICE, is_volatile, may_clobber, memory_of
from wavec.ir import ops
from wavec.ir.access import path_operands
from wavec.ir.module import PIXEL, Module
from wavec.ir.nodes import Const, Op, Value
from wavec.passes.gvn import ValueTable, key_of, path_key
from wavec.passes.rewriter import Rewriter

_MOST_WRITES_CROSSED: Final = 48


class Memory:
    """What is known of memory at one point of a forward walk."""

    def __init__(self, module: Module, table: ValueTable, rewriter: Rewriter) -> None:
        self.may_clobber: Callable[[Op, Op], bool] = may_clobber
        self.saw_overwrite = False
        self._table = table
        self._rewriter = rewriter
        self._drops_stores = module.robust or module.stage == PIXEL
        self._writes: list[Op] = []
        self._write_times: list[int] = []

    def expect(self, write: Op) -> None:
        """Note a write that comes after everything placed so far."""
        self._writes.append(write)
        self._write_times.append(self._rewriter.clock)

    def write(self, op: Op) -> None:
        """Note an op that writes or orders memory, just before it is placed."""
        self.expect(op)
        if op.info is ops.STORE:
            key = path_key(op, op.imm)
            earlier = self._table.get(key)
            if earlier is not None and earlier.info is ops.STORE:
                self.saw_overwrite = True
            self._table.put(key, op, earlier)

    def read(self, op: Op) -> list[Value] | None:
        """The values that a read will give, if they are at hand; or else note it."""
        if is_volatile(op):
            return None
        key = path_key(op, op.imm) if op.info is ops.LOAD else key_of(op)
        earlier = self._table.get(key)
        if earlier is not None:
            values = self._values(earlier, op)
            wanted = op.values()
            fits = len(values) >= len(wanted) and values[0].type is wanted[0].type
            if fits and self._table.runs_alike(earlier, op):
                return values
        elif op.info is ops.LOAD and op.imm and len(op.results) == 1:
            component = op.args[op.imm]
            vector = self._table.get(path_key(op, op.imm - 1))
            if vector is not None and isinstance(component, Const):
                values = self._values(vector, op)
                if component.bits < len(values):
                    return [values[component.bits]]
        self._table.put(key, op, earlier)
        return None

    def _values(self, earlier: Op, read: Op) -> list[Value]:
        """What `earlier` moved, or nothing if memory may no longer hold it."""
        memory = memory_of(read)
        if memory is not None:
            if earlier.info is ops.STORE and memory is DEVICE and self._drops_stores:
                return []
            since = self._rewriter.positions[earlier]
            index = len(self._writes) - 1
            last = index - _MOST_WRITES_CROSSED
            while index >= 0 and self._write_times[index] >= since:
                if index == last or self.may_clobber(self._writes[index], read):
                    return []
                index -= 1
        return path_operands(earlier) if earlier.info is ops.STORE else earlier.values()
