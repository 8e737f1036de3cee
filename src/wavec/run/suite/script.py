"""A test's parts, as `split-file` cuts them, and its lit directives."""

from __future__ import annotations

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Final

from wavec.run.dispatch import WAVE_SIZES
from wavec.run.suite.conditions import Platform, holds
from wavec.run.suite.matching import CheckOptions, check_options
from wavec.support.diagnostics import error_at
from wavec.support.source import Location, Source

_PART: Final = re.compile(r"^(?://|.)--- +(\S+)[ \t]*(?:\n|\Z)", re.MULTILINE)
# An `%if` whose arms hold no other.
_ARM: Final = r"%\{((?:(?!%if\b|%\}).)*)%\}"
_BRANCH: Final = re.compile(rf"%if\s([^%]*){_ARM}(?:\s*%else\s*{_ARM}|(?!\s*%else))")
_DEFINITION: Final = re.compile(r"(%\{[\w:-]+\})\s*=\s*(.*)")
_PART_PREFIX: Final = "%t/"
_MOST_CHARACTERS: Final = 1 << 14  # of a command

# The language of each compiler, and its flag for the output.
_COMPILERS: Final = {"%dxc_target": ("hlsl", "-Fo"), "%glslc_target": ("glsl", "-o")}


@dataclass
class Run:
    """A `%offloader` line, with the line that made its shader."""

    source: str  # the name of a part
    language: str
    flags: list[str]
    pipeline: str  # the name of a part
    checks: CheckOptions | None  # if the output goes to FileCheck


@dataclass
class Plan:
    """What a test's RUN lines ask for on one platform."""

    platform: Platform
    runs: list[Run]
    other_tools: list[str]


@dataclass
class _Directive:
    keyword: str
    text: str
    location: Location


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

    def plan(self, apis: list[bool], wave_size: int) -> Plan:
        """On the first platform that the test allows, and on which it runs a shader.

        `apis` are the values of `Platform.for_vulkan` to choose from. Raises Unsupported.
        """
        if not self._directives("RUN"):
            raise error_at(Location(self.source, 0), "this is no test: it has no RUN line")
        platforms = [
            Platform(for_vulkan, size, compiler)
            for compiler in ("", "DXC", "Clang")
            for size in (wave_size, *WAVE_SIZES)
            for for_vulkan in apis
        ]
        if "DirectXBinding" not in self.source.text and "VulkanBinding" in self.source.text:
            platforms.sort(key=lambda platform: not platform.for_vulkan)
        allowed = [platform for platform in platforms if not self._objection(platform)]
        if not allowed:
            raise Unsupported(self._objection(platforms[0]))
        for platform in allowed:
            with suppress(Unsupported):
                return self._plan_on(platform)
        return self._plan_on(allowed[0])  # for its reason

    def _objection(self, platform: Platform) -> str:
        """The directive that keeps the test from running on a platform, or ""."""
        for each in self._directives("REQUIRES|UNSUPPORTED"):
            for condition in filter(str.strip, each.text.split(",")):
                if holds(condition, platform.has, each.location) != (each.keyword == "REQUIRES"):
                    return f"{each.keyword}: {condition.strip()}"
        return ""

    def _plan_on(self, platform: Platform) -> Plan:
        shaders: dict[str, tuple[str, str, list[str]]] = {}
        plan = Plan(platform, [], [])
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
                consumer = words[pipe + 1 :]
                if (checks := check_options(consumer)) is None and consumer:
                    raise Unsupported(f"it pipes to `{' '.join(consumer)}`")
                plan.runs.append(Run(*used[0], self._take_part(words[:pipe], location), checks))
            elif words[0] != "split-file":
                plan.other_tools.append(words[0])
        if not plan.runs:
            raise Unsupported("no RUN line runs a shader")
        return plan

    def _directives(self, keywords: str) -> list[_Directive]:
        """A line that ends in a backslash goes on in the next."""
        found: list[_Directive] = []
        for match in re.finditer(rf"\b({keywords}):(.*)", self.source.text):
            text = match[2].strip()
            if found and found[-1].text.endswith("\\"):
                found[-1].text = f"{found[-1].text[:-1]} {text}"
            else:
                found.append(_Directive(match[1], text, Location(self.source, match.start())))
        return found

    def _commands(self, platform: Platform) -> list[tuple[list[str], Location]]:
        commands = []
        defined: dict[str, str] = {}
        for each in self._directives("RUN|DEFINE|REDEFINE"):
            if each.keyword != "RUN":
                if definition := _DEFINITION.fullmatch(each.text):
                    defined[definition[1]] = definition[2]
                continue
            try:
                words = shlex.split(_expanded(each, defined, platform))
            except ValueError as error:
                raise error_at(each.location, f"cannot read this RUN line: {error}") from None
            words = [word for word in words if word != "2>&1"]
            while words:
                end = words.index("&&") if "&&" in words else len(words)
                commands += [(words[:end], each.location)] if end else []
                words = words[end + 1 :]
        return commands

    def _take_part(self, words: list[str], location: Location) -> str:
        """Remove the last word that names a part, and give that name."""
        for word in reversed(words):
            if word.startswith(_PART_PREFIX) and word.removeprefix(_PART_PREFIX) in self.parts:
                words.remove(word)
                return word.removeprefix(_PART_PREFIX)
        raise error_at(location, "this RUN line names no part of the test")


def _expanded(run: _Directive, defined: dict[str, str], platform: Platform) -> str:
    """A definition may use earlier ones, so the latest goes first."""
    line = run.text
    for name, value in reversed(defined.items()):
        if len(line) <= _MOST_CHARACTERS:
            line = line.replace(name, value[: _MOST_CHARACTERS + 1])
    if len(line) > _MOST_CHARACTERS:
        raise error_at(run.location, f"this RUN line is over {_MOST_CHARACTERS} characters long")
    while branch := _BRANCH.search(line):
        arm = branch[2] if holds(branch[1], platform.has, run.location) else branch[3] or ""
        line = line[: branch.start()] + arm + line[branch.end() :]
    return line
