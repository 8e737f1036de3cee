"""The ways in which a source gets compiled: by wavec, by another compiler, or through a tool."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import Final

from wavec.driver.compilation import LEVELS, Compilation
from wavec.driver.flags import Arguments, Flag, parse_choice
from wavec.driver.flags.source import DEFAULT_HLSL_VERSION, compilation_from, parse_source_flags
from wavec.driver.formats import FORMATS, Input
from wavec.driver.fuzzing.watchdog import rehearsed
from wavec.driver.outside_compiler import (
    DEFAULT_TIMEOUT,
    OutsideCompiler,
    OutsideTool,
    scratch_folder,
)
from wavec.driver.round_trip import quiet, read_back, written
from wavec.ir.module import Module
from wavec.ir.validator import validate
from wavec.passes.manager import PassObserver
from wavec.passes.specialize import specialize
from wavec.support.diagnostics import CompileError, UsageError

OWN_TARGETS: Final = ("spirv", "dxil", "llvm", "hlsl", "glsl", "amdgpu")
EXTENSIONS: Final = {"hlsl": ".hlsl", "glsl": ".comp"}

TARGET_FLAGS: Final = [
    Flag("--via", "FORMAT", f"test wavec's output in this format: {', '.join(OWN_TARGETS)}"),
    Flag("--compiler", "COMMAND", "test what `COMMAND FLAGS -Fo OUT SOURCE` writes"),
    Flag("--tool", "COMMAND", "test a command that turns the file {in.EXT} into {out.EXT}"),
    Flag("--timeout", "SECONDS", f"the most that one compile may take (default {DEFAULT_TIMEOUT})"),
    Flag("-O", "LEVEL", "how wavec optimizes: 0 to 3, or s"),
    Flag("--mcpu -mcpu", "GPU", "the AMD GPU that wavec writes code for"),
]


@dataclass(frozen=True)
class Subject:
    """Source text, with the source flags that it is read by.

    With a `timeout`, wavec's own work on it is held to that many seconds.
    """

    name: str
    text: str
    language: str
    flags: tuple[str, ...] = ()
    timeout: int = 0

    def file(self) -> Input:
        return Input(self.name, self.text.encode(), FORMATS[self.language])

    def compilation(self, for_vulkan: bool | None) -> Compilation:
        compilation = quiet(compilation_from(parse_source_flags(list(self.flags))))
        if for_vulkan is not None:
            compilation.source.for_vulkan = for_vulkan
        return compilation

    def read(self, for_vulkan: bool | None) -> Module:
        if self.timeout:
            rehearsed(partial(_try_reading, replace(self, timeout=0), for_vulkan), self.timeout)
        return self.compilation(for_vulkan).read(self.file())

    def with_defaults(self, profile: str, entry: str = "main") -> Subject:
        """With flags for what another compiler would not infer, or might take otherwise."""
        defaults = [("-T", profile), ("-HV", DEFAULT_HLSL_VERSION)]
        defaults += [] if entry == "main" else [("-E", entry)]
        words = [word for pair in defaults if pair[0] not in self.flags for word in pair]
        return replace(self, flags=(*words, *self.flags)) if self.language == "hlsl" else self

    def save(self, folder: str) -> str:
        path = os.path.join(folder, os.path.basename(self.name))
        with open(path, "wb") as stream:
            stream.write(self.text.encode())
        return path


class Unreadable(Exception):
    """Something was compiled, and wavec cannot read it."""


@dataclass(frozen=True)
class Target:
    """It has one of `via`, `compiler` and `tool`. The rest is for wavec, which feeds a tool."""

    via: str = ""
    compiler: OutsideCompiler | None = None
    tool: OutsideTool | None = None
    level: str = ""
    mcpu: str = ""
    wave_size: int = 0  # of machine code

    @property
    def name(self) -> str:
        program = self.compiler or self.tool
        return self.via if program is None else program.name

    @property
    def for_vulkan(self) -> bool | None:
        """None leaves it to the source flags."""
        if self.compiler is not None:
            return self.compiler.is_for_vulkan or None
        return (FORMATS[self.via] if self.tool is None else self.tool.takes).for_vulkan

    @property
    def has_textures(self) -> bool:
        formats = {self.via} if self.tool is None else {self.tool.takes.name, self.tool.gives.name}
        return formats.isdisjoint(("llvm", "amdgpu", "hsaco"))

    def words(self) -> list[str]:
        """The flags that name it."""
        if self.compiler is not None:
            return ["--compiler", self.compiler.command]
        words = ["--via", self.via] if self.tool is None else ["--tool", self.tool.command]
        words += [f"-O{self.level}"] * bool(self.level)
        return words + ["--mcpu", self.mcpu] * bool(self.mcpu)

    def feeder(self, subject: Subject) -> Target | None:
        """How wavec makes the input of a tool that does not take the source itself."""
        if self.tool is None or self.tool.takes.name == subject.language:
            return None
        return Target(self.tool.takes.name, level=self.level)

    def output(self, subject: Subject) -> Input:
        """Raises CompileError."""
        if self.compiler is not None:
            with scratch_folder() as folder:
                return self.compiler.compile(subject.save(folder), list(subject.flags))
        if self.tool is not None:
            feeder = self.feeder(subject)
            return self.tool.convert((feeder.output(subject) if feeder else subject.file()).data)
        if subject.timeout:
            task = partial(_try_compiling, replace(subject, timeout=0), self)
            if (data := rehearsed(task, subject.timeout)) is not None:
                return Input(f"<as {self.via}>", data, FORMATS[self.via])
        return self.own_output(subject)[1]

    def own_output(
        self, subject: Subject, observer: PassObserver | None = None
    ) -> tuple[Module, Input]:
        """The module as wavec's writer left it, and what that wrote. Raises CompileError."""
        compilation, target = subject.compilation(self.for_vulkan), FORMATS[self.via]
        compilation.level, compilation.observer = self.level or compilation.level, observer
        compilation.mcpu, compilation.wave_size = self.mcpu, self.wave_size
        module = compilation.read(subject.file(), target)
        if module.spec_constants and not target.specializable:
            specialize(module)
        compilation.optimize(module)
        validate(module)
        return module, written(module, compilation, target)

    def compiled(self, subject: Subject, original: Module) -> Module:
        """Raises CompileError and Unreadable."""
        file = self.output(subject)
        try:
            return read_back(file, original, subject.compilation(self.for_vulkan))
        except CompileError as error:
            raise Unreadable(str(error)) from None


def _try_reading(subject: Subject, for_vulkan: bool | None) -> None:
    subject.read(for_vulkan)


def _try_compiling(subject: Subject, target: Target) -> bytes:
    module, file = target.own_output(subject)
    read_back(file, module, subject.compilation(target.for_vulkan))
    return file.data


def timeout_of(arguments: Arguments) -> int:
    return arguments.integer("--timeout", DEFAULT_TIMEOUT, minimum=1)


def targets_from(arguments: Arguments) -> list[Target]:
    """Those that the flags name, which may be none."""
    timeout = timeout_of(arguments)
    names = [name for value in arguments.values("--via") for name in value.split(",")]
    targets = [own_target(parse_choice("--via", name, OWN_TARGETS), arguments) for name in names]
    for command in arguments.values("--compiler"):
        targets.append(Target(compiler=OutsideCompiler(command, timeout)))
    for command in arguments.values("--tool"):
        tool = OutsideTool(command, timeout)
        if not {tool.takes.name, tool.gives.name} <= {*OWN_TARGETS, "hsaco"}:
            raise UsageError(f"--tool works with these formats: {', '.join(OWN_TARGETS)}, hsaco")
        targets.append(Target(tool=tool, level=_level_of(arguments)))
    return targets


def own_target(name: str, arguments: Arguments) -> Target:
    mcpu = arguments.value("--mcpu") if name == "amdgpu" else ""
    return Target(name, level=_level_of(arguments), mcpu=mcpu)


def _level_of(arguments: Arguments) -> str:
    return arguments.choice("-O", LEVELS) if arguments.has("-O") else ""
