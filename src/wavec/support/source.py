"""Source texts and positions in them."""

from __future__ import annotations

from bisect import bisect_right


class Source:
    """One text, with `\\n` line ends. Lines are counted only when somebody asks for one."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._line_starts: list[int] = []
        # What `#line` said, in order: (physical line, the number it gets, the path it gets).
        self.line_marks: list[tuple[int, int, str]] = []

    def physical_line(self, offset: int) -> int:
        """The 1-based line that holds `offset`, whatever `#line` says."""
        if not self._line_starts:
            starts = [0]
            end = self.text.find("\n")
            while end >= 0:
                starts.append(end + 1)
                end = self.text.find("\n", end + 1)
            self._line_starts = starts
        return bisect_right(self._line_starts, offset)

    def presumed_position(self, offset: int) -> tuple[str, int]:
        """The path and line of `offset` as `#line` renames them."""
        line = self.physical_line(offset)
        for first, number, path in reversed(self.line_marks):
            if first <= line:
                return path, number + line - first
        return self.path, line


class Location:
    """A position in a source. Tokens are locations, so keeping one costs no allocation."""

    def __init__(self, source: Source, offset: int) -> None:
        self.source = source
        self.offset = offset

    def path(self) -> str:
        return self.source.presumed_position(self.offset)[0]

    def line(self) -> int:
        """The 1-based line, or 0 where there are no lines."""
        return self.source.presumed_position(self.offset)[1]

    def column(self) -> int:
        """The 1-based column, or 0 where it is not known."""
        return self.offset - self.source.text.rfind("\n", 0, self.offset)

    def line_text(self) -> str:
        """The whole source line, or "" where the text is not at hand."""
        text = self.source.text
        end = text.find("\n", self.offset)
        return text[text.rfind("\n", 0, self.offset) + 1 : end if end >= 0 else len(text)]

    def __str__(self) -> str:
        numbers = [str(number) for number in (self.line(), self.column()) if number]
        return ":".join([self.path(), *numbers])


class RecordedLocation(Location):
    """A position known only by its numbers, as debug information gives it.

    With no line, it stands for a whole file: binary readers put the offset in their message.
    """

    def __init__(self, path: str, line: int = 0, column: int = 0) -> None:
        super().__init__(Source(path, ""), 0)
        self._line = line
        self._column = column

    def line(self) -> int:
        return self._line

    def column(self) -> int:
        return self._column
