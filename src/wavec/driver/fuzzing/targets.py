"""The ways in which a source gets compiled: by wavec, by another compiler, or through a tool."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass, replace
from typing import Final

from wavec.driver.compilation import LEVELS, Compilation
from wavec.driver.flags import Arguments, Flag, parse_choice
from wavec.driver.flags.source import DEFAULT_HLSL_VERSION, compilation_from, parse_source_flags
from wavec.driver.formats import FORMATS, Input
from wavec.driver.outside_compiler import DEFAULT_TIMEOUT, OutsideCompiler, OutsideTool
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
    Flag("--timeout", "SECONDS", f"the most that a command may take (default {DEFAULT_TIMEOUT})"),
    Flag("-O", "LEVEL", "how wavec optimizes: 0 to 3, or s"),
    Flag("--mcpu -mcpu", "GPU", "the AMD GPU that wavec writes code for"),
]


@dataclass(frozen=True)
class Subject:
    """Source text, with the source flags that it is read by."""

    name: str
    text: str
    language: str
    flags: tuple[str, ...] = ()

    def file(self) -> Input:
        return Input(self.name, self.text.encode(), FORMATS[self.language])

    def compilation(self, for_vulkan: bool | None) -> Compilation:
        compilation = quiet(compilation_from(parse_source_flags(list(self.flags))))
        if for_vulkan is not None:
            compilation.source.for_vulkan = for_vulkan
        return compilation

    def with_defaults(self, profile: str, entry: str = "main") -> Subject:
        """With flags for what another compiler would not infer, or might take otherwise."""
        defaults = {"-T": profile, "-HV": DEFAULT_HLSL_VERSION} | (
            {} if entry == "main" else {"-E": entry}
        )
        words = [word for pair in defaults.items() if pair[0] not in self.flags for word in pair]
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
            return any(word in ("-spirv", "/spirv") for word in self.compiler.words) or None
        return (FORMATS[self.via] if self.tool is None else self.tool.takes).for_vulkan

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

    def output(self, subject: Subject, observer: PassObserver | None = None) -> Input:
        """Raises CompileError."""
        if self.compiler is not None:
            with tempfile.TemporaryDirectory(prefix="wavec-") as folder:
                return self.compiler.compile(subject.save(folder), list(subject.flags))
        if self.tool is not None:
            feeder = self.feeder(subject)
            return self.tool.convert((feeder.output(subject) if feeder else subject.file()).data)
        compilation, target = subject.compilation(self.for_vulkan), FORMATS[self.via]
        compilation.level, compilation.observer = self.level or compilation.level, observer
        compilation.mcpu, compilation.wave_size = self.mcpu, self.wave_size
        module = compilation.read(subject.file(), target)
        if module.spec_constants and not target.specializable:
            specialize(module)
        compilation.optimize(module)
        validate(module)
        return written(module, compilation, target)

    def compiled(self, subject: Subject, original: Module) -> Module:
        """Raises CompileError and Unreadable."""
        file = self.output(subject)
        try:
            return read_back(file, original, subject.compilation(self.for_vulkan))
        except CompileError as error:
            raise Unreadable(str(error)) from None


def targets_from(arguments: Arguments) -> list[Target]:
    """Those that the flags name, which may be none."""
    level = arguments.choice("-O", LEVELS) if arguments.has("-O") else ""
    timeout = arguments.integer("--timeout", DEFAULT_TIMEOUT, minimum=1)
    names = [name for value in arguments.values("--via") for name in value.split(",")]
    targets = [own_target(parse_choice("--via", name, OWN_TARGETS), arguments) for name in names]
    for command in arguments.values("--compiler"):
        targets.append(Target(compiler=OutsideCompiler(command, timeout)))
    for command in arguments.values("--tool"):
        tool = OutsideTool(command, timeout)
        if not {tool.takes.name, tool.gives.name} <= {*OWN_TARGETS, "hsaco"}:
            raise UsageError(f"--tool works with these formats: {', '.join(OWN_TARGETS)}, hsaco")
        targets.append(Target(tool=tool, level=level))
    return targets


def own_target(name: str, arguments: Arguments) -> Target:
    level = arguments.choice("-O", LEVELS) if arguments.has("-O") else ""
    return Target(name, level=level, mcpu=arguments.value("--mcpu") if name == "amdgpu" else "")
