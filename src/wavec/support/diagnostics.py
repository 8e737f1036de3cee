"""Errors and warnings, in the form that clang prints them."""

from __future__ import annotations

from typing import Final

from wavec.support.limits import MAX_ERRORS
from wavec.support.source import Location, Source

ERROR: Final = "error"
WARNING: Final = "warning"
NOTE: Final = "note"

_EXCERPT_WIDTH: Final = 160


class Diagnostic:
    """One message, with the notes that explain it and the `#include` lines that led to it."""

    def __init__(self, severity: str, message: str, location: Location | None = None) -> None:
        self.severity = severity
        self.message = message
        self.location = location
        self.notes: list[Diagnostic] = []
        self.included_from: list[Location] = []  # outermost first

    def __str__(self) -> str:
        lines = [f"In file included from {at.path()}:{at.line()}:" for at in self.included_from]
        where = self.location
        lines.append(f"{'wavec' if where is None else where}: {self.severity}: {self.message}")
        if where is not None:
            lines += _excerpt(where)
        return "\n".join([*lines, *(str(note) for note in self.notes)])


def _excerpt(location: Location) -> list[str]:
    """The source line and a caret, cut to a window if the line is very long."""
    text = location.line_text()
    if not text.strip():
        return []
    column = location.column() - 1
    start = max(0, column - _EXCERPT_WIDTH // 2) if len(text) > _EXCERPT_WIDTH else 0
    window = text[start : start + _EXCERPT_WIDTH]
    shown = "".join([c if c == "\t" or c.isprintable() else "?" for c in window])
    indent = "".join([c if c == "\t" else " " for c in shown[: column - start]])
    return [shown, indent + "^"]


class CompileError(Exception):
    """The input is invalid, or uses something that wavec does not support."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join([str(diagnostic) for diagnostic in self.diagnostics])


class FatalError(CompileError):
    """A compile error after which a reader must not try to go on, such as a limit passed."""


class UnsupportedError(CompileError):
    """Valid source that wavec cannot compile. A front end may hold it back until it is used."""


class UsageError(Exception):
    """The command line or the call is wrong, whatever the shader says."""


def error_at(location: Location | None, message: str) -> CompileError:
    """An error to raise."""
    return CompileError([Diagnostic(ERROR, message, location)])


def fatal_at(location: Location | None, message: str) -> FatalError:
    """An error to raise, which ends the compile."""
    return FatalError([Diagnostic(ERROR, message, location)])


def unsupported_at(location: Location | None, what: str) -> UnsupportedError:
    """An error to raise, which refuses `what` by name."""
    return UnsupportedError([Diagnostic(ERROR, f"{what} is not supported", location)])


class Diagnostics:
    """Collects the messages of one compile, so that one run can report several errors."""

    def __init__(self, warnings_are_errors: bool = False, show_warnings: bool = True) -> None:
        self.warnings_are_errors = warnings_are_errors
        self.show_warnings = show_warnings
        self.messages: list[Diagnostic] = []
        self.error_count = 0
        # Sources are shared between compiles, so who included one is recorded here.
        self.includers: dict[Source, Location] = {}

    def error(self, location: Location | None, message: str) -> None:
        self.add(Diagnostic(ERROR, message, location))

    def warning(self, location: Location | None, message: str) -> None:
        if self.show_warnings:
            self.add(Diagnostic(ERROR if self.warnings_are_errors else WARNING, message, location))

    def recover(self, error: CompileError) -> None:
        """Record a raised error so that the caller can go on. A fatal one is raised again."""
        if isinstance(error, FatalError):
            raise error
        self.record(error)
        self._stop_if_flooded()

    def record(self, error: CompileError) -> None:
        """Record whatever part of a raised error is not recorded yet."""
        for diagnostic in error.diagnostics:
            if diagnostic not in self.messages:
                self._append(diagnostic)

    def add(self, diagnostic: Diagnostic) -> None:
        self._append(diagnostic)
        self._stop_if_flooded()

    def _stop_if_flooded(self) -> None:
        if self.error_count >= MAX_ERRORS:
            raise fatal_at(None, "too many errors; stopping now")

    def raise_if_failed(self) -> None:
        if self.error_count:
            raise CompileError(list(self.messages))

    def _append(self, diagnostic: Diagnostic) -> None:
        where = diagnostic.location
        for earlier in self.messages[-MAX_ERRORS:]:  # a template or an inlined call repeats itself
            if earlier.location is where and earlier.message == diagnostic.message:
                return
        chain: list[Location] = []
        while where is not None and where.source in self.includers:
            where = self.includers[where.source]
            if where in chain:
                break
            chain.insert(0, where)
        diagnostic.included_from = chain
        self.messages.append(diagnostic)
        if diagnostic.severity == ERROR:
            self.error_count += 1
