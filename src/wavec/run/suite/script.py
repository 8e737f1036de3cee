"""A test's parts, as `split-file` cuts them, and its lit directives."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_NESTING
from wavec.support.source import Location, Source

_PART: Final = re.compile(r"^(?://|.)--- +(\S+) *(?:\n|\Z)", re.MULTILINE)
_BRANCH: Final = re.compile(r"%if (.*?) %\{(.*?)%\}(?: *%else *%\{(.*?)%\})?")
_PART_PREFIX: Final = "%t/"

# Features that tests name, and that wavec implements for either API.
# The language of each, and its flag for the output.
_COMPILERS: Final = {"%dxc_target": ("hlsl", "-Fo"), "%glslc_target": ("glsl", "-o")}
_CAPABILITIES: Final = re.compile(
    r"Int16|Half|Double|Int64\w*|DerivativesInCompute|SM_6_[0-8]|Vulkan\w*Atomics?\w*"
    r"|shader\w+(Indexing|Atomic\w*)"
    r"|VK_(KHR|EXT)_(shader_\w+|compute_shader_derivatives|descriptor_indexing|scalar_block_layout)"
)


@dataclass(frozen=True)
class Platform:
    """What a test's conditions can ask about."""

    for_vulkan: bool
    wave_size: int
    compiler: str = ""  # "DXC" or "Clang", for a test that insists on one

    def has(self, feature: str) -> bool:
        api = "Vulkan" if self.for_vulkan else "DirectX"
        own = (api, f"WaveSize_{self.wave_size}", self.compiler, f"{self.compiler}-{api}", "*")
        return feature in own or _CAPABILITIES.fullmatch(feature) is not None


@dataclass
class Run:
    """A `%offloader` line, with the line that made its shader."""

    source: str  # the name of a part
    language: str
    flags: list[str]
    pipeline: str  # the name of a part
    prefixes: list[str]  # FileCheck's, if the output goes there


class Unsupported(Exception):
    """The test asks for something that the runner cannot do."""


class Script:
    def __init__(self, source: Source) -> None:
        self.source = source
        marks = list(_PART.finditer(source.text))
        ends = [*(mark.start() for mark in marks), len(source.text)][1:]
        self.parts = {mark[1]: (mark.end(), end) for mark, end in zip(marks, ends, strict=True)}

    def part(self, name: str) -> str:
        start, end = self.parts[name]
        return self.source.text[start:end]

    def first_line(self, name: str) -> int:
        return self.source.physical_line(self.parts[name][0])

    def objection(self, platform: Platform) -> str:
        """The directive that keeps the test from running on a platform, or ""."""
        for keyword, wanted in (("REQUIRES", True), ("UNSUPPORTED", False)):
            for line, location in self._directives(keyword):
                for condition in filter(str.strip, line.split(",")):
                    if _holds(condition, platform.has, location) != wanted:
                        return f"{keyword}: {condition.strip()}"
        return ""

    def runs(self, platform: Platform) -> tuple[list[Run], list[str]]:
        """The dispatches that the RUN lines ask for, and the other tools that they name."""
        shaders: dict[str, tuple[str, str, list[str]]] = {}
        runs, other_tools = [], []
        for words, location in self._commands(platform):
            if words[0] in _COMPILERS:
                language, output_flag = _COMPILERS[words[0]]
                output = words.index(output_flag) if output_flag in words[:-1] else 0
                if output:
                    flags = words[1:output] + words[output + 2 :]
                    shaders[words[output + 1]] = (self._take_part(flags, location), language, flags)
            elif words[0] == "%offloader":
                pipe = words.index("|") if "|" in words else len(words)
                used = [shaders[word] for word in words[:pipe] if word in shaders]
                if len(used) != 1:
                    raise Unsupported("it does not run exactly one shader")
                pipeline = self._take_part(words[:pipe], location)
                runs.append(Run(*used[0], pipeline, _prefixes(words[pipe + 1 :])))
            elif words[0] != "split-file":
                other_tools.append(words[0])
        return runs, other_tools

    def _directives(self, keyword: str) -> list[tuple[str, Location]]:
        """The text after each `KEYWORD:`. A line that ends in a backslash goes on in the next."""
        found: list[tuple[str, Location]] = []
        for match in re.finditer(rf"\b{keyword}:(.*)", self.source.text):
            line, location = match[1].strip(), Location(self.source, match.start())
            if found and found[-1][0].endswith("\\"):
                earlier, location = found.pop()
                line = f"{earlier[:-1]} {line}"
            found.append((line, location))
        return found

    def _commands(self, platform: Platform) -> list[tuple[list[str], Location]]:
        commands = []
        for line, location in self._directives("RUN"):
            while branch := _BRANCH.search(line):
                arm = branch[2] if _holds(branch[1], platform.has, location) else branch[3] or ""
                line = line[: branch.start()] + arm + line[branch.end() :]
            try:
                words = [word for word in shlex.split(line) if word != "2>&1"]
            except ValueError as error:
                raise error_at(location, f"cannot read this RUN line: {error}") from None
            while words:
                end = words.index("&&") if "&&" in words else len(words)
                commands += [(words[:end], location)] if end else []
                words = words[end + 1 :]
        return commands

    def _take_part(self, words: list[str], location: Location) -> str:
        """Remove the last word that names a part, and give that name."""
        for word in reversed(words):
            if word.startswith(_PART_PREFIX) and word.removeprefix(_PART_PREFIX) in self.parts:
                words.remove(word)
                return word.removeprefix(_PART_PREFIX)
        raise error_at(location, "this RUN line names no part of the test")


def _prefixes(consumer: list[str]) -> list[str]:
    if not consumer:
        return []
    words = [piece for word in consumer for piece in word.split("=", 1)]
    prefixes = []
    for position in range(len(words) - 2, 0, -1):
        if words[position].lstrip("-") in ("check-prefix", "check-prefixes"):
            prefixes += words[position + 1].split(",")
            del words[position : position + 2]
    if words != ["FileCheck", "%s"]:
        raise Unsupported(f"it pipes to `{' '.join(consumer)}`")
    return prefixes or ["CHECK"]


def _holds(condition: str, has: Callable[[str], bool], location: Location) -> bool:
    """Evaluate a condition such as `Int64 && (!Vulkan || Half)`."""
    tokens = re.findall(r"&&|\|\||[!()]|[^\s!()&|]+", condition)[::-1]
    malformed = error_at(location, f"cannot read the condition '{condition.strip()}'")

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def atom() -> bool:
        if accept("!"):
            return not atom()
        if accept("("):
            value = either()
            if not accept(")"):
                raise malformed
            return value
        if not tokens or tokens[-1] in ("&&", "||", ")"):
            raise malformed
        return has(tokens.pop())

    def both() -> bool:
        value = atom()
        while accept("&&"):
            value &= atom()
        return value

    def either() -> bool:
        value = both()
        while accept("||"):
            value |= both()
        return value

    if len(tokens) > MAX_NESTING:
        raise malformed
    value = either()
    if tokens:
        raise malformed
    return value
