"""The buffers of a dispatch, as tables of addresses and sizes. No contents are copied."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavec.ir.module import IMAGE, SAMPLER, Variable
from wavec.run.dispatch import Dispatch
from wavec.run.jit import workspace as fields
from wavec.run.jit.workspace import DESCRIPTOR_FIELDS, Layout
from wavec.run.resources import Buffer, Resource
from wavec.support.diagnostics import UsageError
from wavec.support.limits import MAX_BUFFER_BYTES

_MAX_TABLE: Final = 1 << 22


class Descriptors:
    """Native code may use `address` for as long as this lives."""

    def __init__(self, layout: Layout, dispatch: Dispatch) -> None:
        self._counters: dict[Buffer, np.ndarray] = {}
        self._no_counter = np.zeros(1, np.uint32)
        self._tables: list[np.ndarray] = []
        own = self._table(len(layout.descriptors))
        self.address: int = own.ctypes.data
        for variable, row in layout.descriptors.items():
            bound = dispatch.resources.get(variable, {})
            if variable.space in (IMAGE, SAMPLER) or variable not in layout.program.used:
                continue
            if not variable.shape:
                self._describe(own[row], variable, bound.get(0))
                continue
            length = max(bound, default=-1) + 1
            if length > _MAX_TABLE:
                raise UsageError(f"the JIT takes indices of '{variable.name}' below {_MAX_TABLE}")
            table = self._table(length)
            own[row, fields.ADDRESS], own[row, fields.SIZE] = table.ctypes.data, length
            for index, resource in bound.items():
                self._describe(table[index], variable, resource)

    def store_counters(self) -> None:
        for buffer, counter in self._counters.items():
            buffer.counter = int(counter[0])

    def _table(self, length: int) -> np.ndarray:
        table = np.zeros((length + 1, DESCRIPTOR_FIELDS), np.uint64)
        table[:, fields.COUNTER] = self._no_counter.ctypes.data
        self._tables.append(table)
        return table

    def _describe(self, row: np.ndarray, variable: Variable, buffer: Resource | None) -> None:
        if not isinstance(buffer, Buffer):
            return
        if buffer.size > MAX_BUFFER_BYTES:
            raise UsageError(
                f"'{variable.name}' has over {MAX_BUFFER_BYTES} bytes, the JIT's limit"
            )
        if variable.is_writable() and buffer.data.readonly:
            raise UsageError(f"'{variable.name}' is read-only, but the shader may write to it")
        counter = self._counters.setdefault(buffer, np.array([buffer.counter], np.uint32))
        row[fields.ADDRESS] = np.frombuffer(buffer.data, np.uint8).ctypes.data
        row[fields.MAPPED], row[fields.SIZE] = min(buffer.mapped, buffer.size), buffer.size
        row[fields.COUNTER] = counter.ctypes.data
