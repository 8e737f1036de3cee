"""Typed access to YAML, with errors that point into the file."""

from __future__ import annotations

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Final

import yaml

from wavec.support.diagnostics import WARNING, CompileError, Diagnostic, error_at
from wavec.support.limits import MAX_NESTING
from wavec.support.source import Location, Source

# Every scalar stays a string: YAML 1.1's guesses differ from those of the suite's parser.
_LOADER: Final = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LIKENESS: Final = 0.85  # of a key to the one that it misspells
_TRUE: Final = ("true", "yes", "on", "y", "1")
_FALSE: Final = ("false", "no", "off", "n", "0")
_SPACES: Final = str.maketrans("\t\N{NO-BREAK SPACE}", "  ")
_OCTAL: Final = re.compile(r"-?0[0-7]+")


def parse_integer(text: str) -> int:
    """As C does: a leading zero means octal."""
    return int(text, 8) if _OCTAL.fullmatch(text) else int(text, 0)


def parse_real(text: str) -> float:
    if "x" in text.lower():
        return float.fromhex(text)
    return float(re.sub(r"\.(?=inf|nan)", "", text.lower()))


class _File:
    """`asked` has the keys that were looked for in each mapping."""

    def __init__(self, source: Source, start: int) -> None:
        self.asked: dict[yaml.Node, set[str]] = {}
        self._source = source
        self._start = start

    def location_of(self, node: yaml.Node) -> Location:
        return Location(self._source, self._start + node.start_mark.index)


class Node:
    """A value in the file, or the absence of one, which is blamed on the enclosing mapping."""

    def __init__(self, key: str, node: yaml.Node | None, place: Location, file: _File) -> None:
        self._key = key
        self._node = node
        self._file = file
        self.location = place if node is None else file.location_of(node)

    def __bool__(self) -> bool:
        return self._node is not None and self._node.value != ""

    def __getitem__(self, key: str) -> Node:
        if self and not isinstance(self._node, yaml.MappingNode):
            raise self.error("must be a mapping")
        found = None
        if self._node is not None:
            self._file.asked.setdefault(self._node, set()).add(key)
            found = next((value for name, value in self._node.value if name.value == key), None)
        return Node(key, found, self.location, self._file)

    def key_warnings(self) -> list[Diagnostic]:
        """For when all has been read: the file's repeated keys, and those that look misspelt.

        Other unknown keys pass, as the format has many that do not change a result.
        """
        warnings: list[Diagnostic] = []
        for mapping, asked in self._file.asked.items():
            keys = [str(name.value) for name, _ in mapping.value]
            absent = {key.lower(): key for key in sorted(asked.difference(keys))}
            seen: set[str] = set()
            for key, (name, _) in zip(keys, mapping.value, strict=True):
                if key in seen:
                    message = f"'{key}' is given twice; the first counts"
                elif key not in asked and (
                    meant := get_close_matches(key.lower(), absent, 1, _LIKENESS)
                ):
                    message = f"unknown key '{key}'; did you mean '{absent[meant[0]]}'?"
                else:
                    seen.add(key)
                    continue
                warnings.append(Diagnostic(WARNING, message, self._file.location_of(name)))
        return warnings

    def error(self, problem: str) -> CompileError:
        return error_at(self.location, f"'{self._key}' {problem}")

    def is_list(self) -> bool:
        return isinstance(self._node, yaml.SequenceNode)

    def items(self) -> list[Node]:
        if self and not self.is_list():
            raise self.error("must be a list")
        nodes = self._node.value if self._node is not None else []
        return [Node(self._key, node, self.location, self._file) for node in nodes]

    def text(self, default: str | None = None) -> str:
        if not self:
            if default is None:
                raise self.error("is missing")
            return default
        if not isinstance(self._node, yaml.ScalarNode):
            raise self.error("must be a single value")
        return str(self._node.value)

    def choice(self, choices: Collection[str], default: str | None = None) -> str:
        text = self.text(default)
        if text not in choices:
            raise self.error(f"takes one of {', '.join(choices)}; not '{text}'")
        return text

    def flag(self) -> bool:
        text = self.text("false")
        if text.lower() not in (*_TRUE, *_FALSE):
            raise self.error(f"takes true or false, not '{text}'")
        return text.lower() in _TRUE

    def integer(self, default: int | None = None, least: int = 0, most: int = 0xFFFFFFFF) -> int:
        text = self.text(None if default is None else str(default))
        try:
            number = parse_integer(text)
        except ValueError:
            raise self.error(f"takes a whole number, not '{text}'") from None
        if not least <= number <= most:
            raise self.error(f"must be from {least} to {most}, not {text}")
        return number

    def real(self, default: float | None = None) -> float:
        text = self.text(None if default is None else str(default))
        try:
            return parse_real(text)
        except (ValueError, OverflowError):
            raise self.error(f"takes a number, not '{text}'") from None


def parse_yaml(source: Source, start: int, end: int) -> Node:
    """The first document in a part of a source."""
    # LLVM's parser drops empty list entries and takes tabs as spaces. Offsets stay as they are.
    text = re.sub(r",(?=\s*,)", " ", source.text[start:end]).translate(_SPACES)
    location = Location(source, start)
    try:
        _check_shape(text, location)
        root = next(yaml.compose_all(text, _LOADER), None)
    except yaml.MarkedYAMLError as error:
        offset = start + (error.problem_mark.index if error.problem_mark else 0)
        where = Location(source, offset)
        hint = "; indent with spaces, not tabs" if where.line_text().startswith("\t") else ""
        raise error_at(where, f"not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise error_at(location, "not valid YAML: it holds control characters") from None
    return Node("the pipeline", root, location, _File(source, start))


def _check_shape(text: str, location: Location) -> None:
    """Composing recurses with no guard, and aliases can make a small file huge."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.DocumentEndEvent):
            return
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise error_at(location, f"the pipeline nests deeper than the limit of {MAX_NESTING}")
        if isinstance(event, yaml.AliasEvent):
            raise error_at(location, "a pipeline cannot use YAML aliases")
