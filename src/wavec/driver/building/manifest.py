"""Reading a manifest, and listing the compiles that it asks for."""

from __future__ import annotations

import itertools
import math
import os
import re
import string
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Final

from wavec.driver.building.jobs import Job, check_flags
from wavec.driver.formats import FORMATS, Format
from wavec.driver.streams import read_source
from wavec.support.diagnostics import CompileError, UsageError, error_at
from wavec.support.limits import MAX_PERMUTATIONS
from wavec.support.source import RecordedLocation

VERSION: Final = 1

_SHARED_KEYS: Final = ("targets", "profile", "flags", "include", "defines", "matrix", "name")
_TOP_KEYS: Final = ("version", "output", "shader", *_SHARED_KEYS)
_SHADER_KEYS: Final = ("source", "entries", *_SHARED_KEYS)
_DEFAULT_NAME: Final = "{stem}{suffix}"
_UNSAFE_IN_NAMES: Final = re.compile(r"[^\w+=.-]")


class _Invalid(Exception):
    pass


@dataclass(frozen=True)
class _Shader:
    source: str
    entries: dict[str, str]  # each with its profile; "" is for the front end to infer
    targets: list[Format]
    flags: tuple[str, ...]
    defines: dict[str, str]
    matrix: dict[str, list[str]]
    name: str

    def count(self) -> int:
        return len(self.entries) * len(self.targets) * math.prod(map(len, self.matrix.values()))

    def jobs(self, folder: str) -> Iterator[Job]:
        stem = os.path.splitext(os.path.basename(self.source))[0]
        for entry, profile in self.entries.items():
            flags = (*(("-E", entry) if entry else ()), *(("-T", profile) if profile else ()))
            for values in itertools.product(*self.matrix.values()):
                chosen = dict(zip(self.matrix, values, strict=True))
                defines = tuple((self.defines | chosen).items())
                safe = {macro: _UNSAFE_IN_NAMES.sub("_", value) for macro, value in chosen.items()}
                parts = [entry] * bool(entry) + [f"{macro}={safe[macro]}" for macro in safe]
                fields = {"stem": stem, "entry": entry, "suffix": "".join(f".{p}" for p in parts)}
                name = self.name.format_map(safe | fields)
                for target in self.targets:
                    output = os.path.join(folder, name + target.extensions[0])
                    yield Job(self.source, target.name, flags + self.flags, defines, output)


class Manifest:
    """Paths in it are relative to the manifest's own folder."""

    def __init__(self, path: str, output: str = "") -> None:
        self.path = path
        self._folder = os.path.dirname(path)
        try:
            top = tomllib.loads(read_source(path).text)
            _check_keys(top, _TOP_KEYS)
            if _get(top, "version", int, VERSION) != VERSION:
                raise _Invalid(f"this wavec reads manifests of version {VERSION} only")
            self.output = output or self._resolve(_get(top, "output", str, "build"))
            if isinstance(top.get("shader"), dict):
                raise _Invalid("write [[shader]], with two pairs of brackets")
            tables = _list(top, "shader", dict)
            if not tables:
                raise _Invalid("there is no [[shader]]")
            self._shaders = [self._shader(top, table, n + 1) for n, table in enumerate(tables)]
            self.count = sum(shader.count() for shader in self._shaders)
            if self.count > MAX_PERMUTATIONS:
                raise _Invalid(f"{self.count} outputs exceed the limit of {MAX_PERMUTATIONS}")
            self._check_outputs()
        except (tomllib.TOMLDecodeError, _Invalid) as error:
            raise error_at(RecordedLocation(path), str(error)) from None

    def jobs(self) -> Iterator[Job]:
        for shader in self._shaders:
            yield from shader.jobs(self.output)

    def _resolve(self, path: str) -> str:
        if "\0" in path:
            raise _Invalid("a path holds a null character")
        return os.path.normpath(os.path.join(self._folder, path.replace("\\", "/")))

    def _shader(self, top: dict[str, Any], table: dict[str, Any], number: int) -> _Shader:
        """A shader's lists and tables add to those at the top; the rest replaces them."""
        try:
            _check_keys(table, _SHADER_KEYS)
            if "source" not in table:
                raise _Invalid("'source' is missing")
            both, either = (top, table), top | table
            folders = [self._resolve(path) for t in both for path in _list(t, "include", str)]
            flags = [word for t in both for word in _list(t, "flags", str)]
            shader = _Shader(
                source=self._resolve(_get(table, "source", str, "")),
                entries=_entries(table, _get(either, "profile", str, "")),
                targets=[_target(name) for name in _list(either, "targets", str) or ["spirv"]],
                flags=(*flags, *(word for folder in folders for word in ("-I", folder))),
                defines={k: _text(k, v) for t in both for k, v in _macros(t, "defines").items()},
                matrix={k: _axis(k, v) for t in both for k, v in _macros(t, "matrix").items()},
                name=_get(either, "name", str, _DEFAULT_NAME),
            )
            _check_name(shader)
            for profile in shader.entries.values():
                check_flags((*(("-T", profile) if profile else ()), *shader.flags))
        except (_Invalid, UsageError) as error:
            raise _Invalid(f"in [[shader]] number {number}: {error}") from None
        except CompileError as error:
            raise _Invalid(
                f"in [[shader]] number {number}: {error.diagnostics[0].message}"
            ) from None
        return shader

    def _check_outputs(self) -> None:
        """Compared without case, as some file systems do."""
        sources = {os.path.abspath(shader.source).lower() for shader in self._shaders}
        extensions = {os.path.splitext(source)[1] for source in sources}
        seen: set[int] = set()  # hashes, as millions of names would fill the memory
        for job in self.jobs():
            output = job.output.lower()
            if hash(output) in seen:
                raise _Invalid(f"two outputs are named '{job.output}'; set 'name' to part them")
            if (
                os.path.splitext(output)[1] in extensions
                and os.path.abspath(output).lower() in sources
            ):
                raise _Invalid(f"the output '{job.output}' would overwrite a source")
            seen.add(hash(output))


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            raise _Invalid(f"unknown key '{key}'; the keys here are {', '.join(known)}")


def _get(table: dict[str, Any], key: str, kind: type, default: Any) -> Any:
    value = table.get(key, default)
    if type(value) is not kind:
        names = {str: "a string", int: "an integer", list: "an array", dict: "a table"}
        raise _Invalid(f"'{key}' must be {names[kind]}")
    return value


def _list(table: dict[str, Any], key: str, kind: type) -> list[Any]:
    values: list[Any] = _get(table, key, list, [])
    if not all(type(value) is kind for value in values):
        raise _Invalid(f"'{key}' must hold {'strings' if kind is str else 'tables'}")
    return values


def _macros(table: dict[str, Any], key: str) -> dict[str, Any]:
    macros: dict[str, Any] = _get(table, key, dict, {})
    for name in macros:
        if not (name.isascii() and name.isidentifier()):
            raise _Invalid(f"'{name}' in '{key}' is not a macro's name")
    return macros


def _text(macro: str, value: Any) -> str:
    if not isinstance(value, (str, int, float)):
        raise _Invalid(f"a value of '{macro}' must be a string, a number or a boolean")
    return str(int(value) if isinstance(value, bool) else value)


def _axis(macro: str, values: Any) -> list[str]:
    if not isinstance(values, list) or not values:
        raise _Invalid(f"'{macro}' in 'matrix' must be an array of its values")
    return [_text(macro, value) for value in values]


def _entries(table: dict[str, Any], profile: str) -> dict[str, str]:
    entries = table.get("entries", [""])
    if isinstance(entries, list) and all(isinstance(entry, str) for entry in entries):
        entries = dict.fromkeys(entries, profile)
    if not entries or not isinstance(entries, dict) or set(map(type, entries.values())) != {str}:
        raise _Invalid("'entries' must be an array of names, or a table of names and profiles")
    return entries


def _target(name: str) -> Format:
    if name not in FORMATS:
        raise _Invalid(f"unknown target '{name}'; the targets are {', '.join(FORMATS)}")
    return FORMATS[name]


def _check_name(shader: _Shader) -> None:
    known = ["stem", "entry", "suffix", *shader.matrix]
    try:
        parts = list(string.Formatter().parse(shader.name))
    except ValueError as error:
        raise _Invalid(f"'name' is malformed: {error}") from None
    for _, field, form, conversion in parts:
        if field is not None and (field not in known or form or conversion):
            raise _Invalid(f"'name' may hold only {', '.join(f'{{{word}}}' for word in known)}")
    path = PureWindowsPath(shader.name)  # which knows every system's separators and roots
    if path.anchor or ".." in path.parts or "\0" in shader.name:
        raise _Invalid("'name' must stay inside the output folder")
