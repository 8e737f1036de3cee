"""One table-driven parser for the flags of every command and drop-in.

argparse would cost more to import than a compile does, and cannot spell dxc's flags. The other
modules here hold the groups of flags that commands share, and the drop-ins' long tables.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Final

from wavec.driver.flags.response_files import expand_response_files
from wavec.support.diagnostics import UsageError

HONOURED: Final = "honoured"
IGNORED: Final = "ignored"
REFUSED: Final = "refused"

_MAIN_HEADING: Final = "flags"
_LONGEST_JOINABLE: Final = len("-Fre")
_HELP_COLUMN: Final = 30
_HELP_WIDTH: Final = 100


class Flag:
    """One flag, such as `Flag("-o --output", "FILE", "where to write")`.

    `names` holds its spellings, and `Arguments` knows it by the first. `values` has one word for
    each value that it takes, or is `[=WORD]` if the value may be left out. A value may follow
    `=`, and may be joined to a short name, as in `-DNAME`.
    """

    def __init__(self, names: str, values: str, meaning: str, treatment: str = HONOURED) -> None:
        self.names = names.split()
        self.name = self.names[0]
        self.values = values
        self.meaning = meaning
        self.treatment = treatment
        self.heading = _MAIN_HEADING
        self.value_is_optional = values.startswith("[=")
        self.value_count = 0 if self.value_is_optional else len(values.split())

    def help(self) -> list[str]:
        """Its spellings, and beside or under them its meaning."""
        gap = " " if self.value_count else ""
        head = f"  {', '.join(self.names)}{gap}{self.values}"
        lines = _wrapped(self.meaning, " " * _HELP_COLUMN)
        if len(head) + 2 > _HELP_COLUMN:
            return [head, *lines]
        return [head + lines[0][len(head) :], *lines[1:]]


def _wrapped(text: str, indent: str) -> list[str]:
    from textwrap import wrap

    return [indent + line for line in wrap(text, _HELP_WIDTH - len(indent), break_on_hyphens=False)]


def under(heading: str, *flags: Flag) -> list[Flag]:
    """Flags that `--help` lists together, after the command's own."""
    for flag in flags:
        flag.heading = heading
    return list(flags)


def ignored(names: str, values: str, reason: str) -> Flag:
    """A flag of another tool that cannot change wavec's result."""
    return Flag(names, values, reason, IGNORED)


def refused(names: str, values: str, reason: str) -> Flag:
    """A flag of another tool that asks for something that wavec does not do."""
    return Flag(names, values, reason, REFUSED)


HELP: Final = Flag("--help -h -help -?", "", "print this help")
VERSION: Final = Flag("--version", "", "print wavec's version")
OUTPUT_FILE: Final = Flag(
    "-o --output", "FILE", "where to write; the default, `-`, is standard output"
)


class Arguments:
    """A parsed command line. Where a flag is repeated, the last one wins."""

    def __init__(self) -> None:
        self.inputs: list[str] = []
        # Each flag's name and values, in order. An input has the name "".
        self.given: list[tuple[str, list[str]]] = []
        self._latest: dict[str, list[str]] = {}

    def add(self, name: str, values: list[str]) -> None:
        self.given.append((name, values))
        self._latest[name] = values

    def has(self, name: str) -> bool:
        return name in self._latest

    def value(self, name: str, default: str = "") -> str:
        values = self._latest.get(name)
        return values[0] if values else default

    def values(self, name: str) -> list[str]:
        """The values of every use of the flag, in order."""
        return [value for given, values in self.given if given == name for value in values]

    def integer(self, name: str, default: int, minimum: int = 0) -> int:
        return parse_integer(name, self.value(name), minimum) if self.has(name) else default

    def choice(self, name: str, choices: Iterable[str], default: str = "") -> str:
        return parse_choice(name, self.value(name), choices) if self.has(name) else default

    def last_of(self, *names: str) -> str:
        """Which of these flags, that override each other, came last; or ""."""
        for name, _ in reversed(self.given):
            if name in names:
                return name
        return ""

    def only_input(self) -> str:
        if not self.inputs:
            raise UsageError("no input file")
        if len(self.inputs) > 1:
            listed = ", ".join(f"'{path}'" for path in self.inputs)
            raise UsageError(f"expected one input file, not {listed}")
        return self.inputs[0]


def parse_integer(name: str, text: str, minimum: int = 0) -> int:
    try:
        number = int(text, 16 if text[:2].lower() == "0x" else 10)
    except ValueError:
        raise UsageError(f"{name} takes a whole number, not '{text}'") from None
    if number < minimum:
        raise UsageError(f"{name} must be at least {minimum}, not {text}")
    return number


def parse_choice(name: str, text: str, choices: Iterable[str]) -> str:
    allowed = list(choices)
    if text not in allowed:
        raise UsageError(f"{name} takes one of {', '.join(allowed)}; not '{text}'")
    return text


class FlagTable:
    """The flags of one command. Build it once, at import.

    With `slashes`, `/Zpr` means `-Zpr`. With `any_dashes`, `-flag` and `--flag` are the same.
    """

    def __init__(
        self, usage: str, flags: Sequence[Flag], *, slashes: bool = False, any_dashes: bool = False
    ) -> None:
        self.usage = usage
        has_version = any(flag.name == VERSION.name for flag in flags)
        self.flags = [*flags, HELP] if has_version else [*flags, HELP, VERSION]
        self._slashes = slashes
        self._any_dashes = any_dashes
        self._by_name: dict[str, Flag] = {}
        for flag in self.flags:
            for name in flag.names:
                self._by_name.setdefault(self._normalize(name), flag)

    def parse(self, words: Sequence[str]) -> Arguments:
        arguments = Arguments()
        pending = expand_response_files(words)[::-1]
        while pending:
            word = pending.pop()
            if word == "--":
                arguments.inputs += reversed(pending)
                break
            found = self._recognize(word)
            if found is None:
                arguments.inputs.append(word)
                arguments.add("", [word])
                continue
            flag, values = found
            if flag.treatment == REFUSED:
                raise UsageError(f"{word} is not supported: {flag.meaning}")
            while len(values) < flag.value_count:
                if not pending:
                    raise UsageError(f"{word} needs {flag.values}")
                values.append(pending.pop())
            arguments.add(flag.name, values)
        return arguments

    def help(self) -> str:
        """The honoured flags under their headings, then the names of the ignored ones."""
        sections: dict[str, list[str]] = {_MAIN_HEADING: []}
        for flag in self.flags:
            if flag.treatment == HONOURED:
                sections.setdefault(flag.heading, []).extend(flag.help())
        if names := " ".join(flag.name for flag in self.flags if flag.treatment == IGNORED):
            sections["accepted and ignored"] = _wrapped(names, "  ")
        return "\n\n".join("\n".join([f"{title}:", *lines]) for title, lines in sections.items())

    def _normalize(self, word: str) -> str:
        return word[1:] if self._any_dashes and word.startswith("--") else word

    def _recognize(self, word: str) -> tuple[Flag, list[str]] | None:
        """The flag that `word` spells and any value joined to it, or None for an input."""
        if self._slashes and word.startswith("/"):
            found = self._look_up("-" + word[1:])
            return None if found is None or _looks_like_path(word) else found
        if word == "-" or not word.startswith("-"):
            return None
        found = self._look_up(self._normalize(word))
        if found is None:
            raise UsageError(f"unknown flag '{word}'{suggestion(word, self._by_name)}")
        return found

    def _look_up(self, word: str) -> tuple[Flag, list[str]] | None:
        flag = self._by_name.get(word)
        if flag is not None:
            return flag, []
        name, _, value = word.partition("=")
        flag = self._by_name.get(name)
        if flag is not None and flag.values:
            return flag, [value]
        for length in range(_LONGEST_JOINABLE, 1, -1):
            flag = self._by_name.get(word[:length])
            if flag is not None and flag.value_count and word[1] != "-":
                return flag, [word[length:]]
        return None


def _looks_like_path(word: str) -> bool:
    """Whether a word such as `/Data/a.hlsl` names a file, though `/D` is a flag."""
    folder = os.path.dirname(word)
    return os.path.isfile(word) or (folder != "/" and os.path.isdir(folder))


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message that names what a misspelt `word` may have meant, or ""."""
    from difflib import get_close_matches

    close = get_close_matches(word.partition("=")[0], list(known), n=1, cutoff=0.75)
    return f"; did you mean '{close[0]}'?" if close else ""
