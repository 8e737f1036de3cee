"""Settings of the Python runtime that a command or a compile changes, and puts back."""

from __future__ import annotations

import gc
import sys
from _thread import allocate_lock
from collections.abc import Callable
from io import StringIO
from typing import Final

from wavec.support.limits import RECURSION_LIMIT

Undo = Callable[[], None]


class _Setting:
    """A context that may nest and may overlap between threads: the last one out restores."""

    def __init__(self, change: Callable[[], Undo]) -> None:
        self._change = change
        self._undo: Undo = lambda: None
        self._holders = 0
        self._lock = allocate_lock()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._undo = self._change()
            self._holders += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._undo()


def _raise_recursion_limit() -> Undo:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, RECURSION_LIMIT))
    return lambda: sys.setrecursionlimit(before)


def _pause_collector() -> Undo:
    undo = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    return undo


def _supply_missing_streams() -> Undo:
    missing = [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]
    for name in missing:
        setattr(sys, name, StringIO())

    def undo() -> None:
        for name in missing:
            setattr(sys, name, None)

    return undo


# A program with no console, as under Windows' pythonw, has None for its standard streams.
standard_streams: Final = _Setting(_supply_missing_streams)
deep_recursion: Final = _Setting(_raise_recursion_limit)
# A compile makes many objects and drops few, so collecting during one only costs time.
collector_paused: Final = _Setting(_pause_collector)
