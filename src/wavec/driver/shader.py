"""The Python API: `load`, `loads` and `Shader`."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from wavec.driver.compilation import DEFAULT_LEVEL, Compilation
from wavec.driver.flags import Arguments, FlagTable
from wavec.driver.flags.output import OUTPUT_FLAGS, apply_output_flags
from wavec.driver.flags.source import SOURCE_FLAGS, compilation_from, parse_source_flags
from wavec.driver.formats import Input, format_named, identify
from wavec.driver.runtime import deep_recursion
from wavec.driver.streams import read_bytes
from wavec.run.dispatch import DEFAULT_BUDGET
from wavec.support.diagnostics import Diagnostic, UsageError

if TYPE_CHECKING:
    from wavec.run.engines import Runner

# The source flags are in it so that one which is given to `compile` can be told where it belongs.
_OUTPUT_TABLE = FlagTable("", [*OUTPUT_FLAGS, *SOURCE_FLAGS])


class Shader:
    """A shader in any format that wavec reads. `load` and `loads` make one.

    Source text is read anew for each target, because buffer layouts and `__spirv__` differ
    between them. So its errors are raised by the methods, as CompileError.
    """

    def __init__(self, file: Input, arguments: Arguments) -> None:
        self._file = file
        self._arguments = arguments
        self._runner: Runner | None = None

    def __repr__(self) -> str:
        return f"<wavec.Shader {self._file.path!r} ({self._file.format.name})>"

    def __reduce__(self) -> tuple[type[Shader], tuple[Input, Arguments]]:
        """Pickled without the code that a run has made of it."""
        return Shader, (self._file, self._arguments)

    def compile(
        self, format: str, *, optimize: int | str = DEFAULT_LEVEL, flags: Sequence[str] = ()
    ) -> bytes | str:
        """Compile to `format`, giving bytes, or str for a text format.

        `optimize` is 0 to 3, or "s". `flags` are output flags of `wavec compile`, such as
        `["--no-maximal-reconvergence"]`.
        """
        arguments = _OUTPUT_TABLE.parse([f"-O{optimize}", *_words("flags", flags)])
        if arguments.inputs:
            raise UsageError(f"'{arguments.inputs[0]}' is not an output flag")
        if misplaced := arguments.last_of(*(flag.name for flag in SOURCE_FLAGS)):
            raise UsageError(f"{misplaced} is a source flag, so give it to `load` or `loads`")
        file, compilation = open_shader(self)
        apply_output_flags(arguments, compilation)
        return compilation.compile(file, format_named(format))

    def run(
        self,
        buffers: Mapping[str, Any],
        *,
        groups: int | Sequence[int] = (1, 1, 1),
        wave_size: int | None = None,
        engine: str | None = None,
        budget: int = DEFAULT_BUDGET,
        invocations: int | None = None,
    ) -> dict[str, Any]:
        """Run on the CPU. `buffers` maps resources' names to NumPy arrays, changed in place.

        `wave_size` defaults to the one that the shader requires, or 32. `engine` is "reference"
        or "jit", and by default goes by the job's size. `budget` bounds the operations of a
        group, and `invocations` counts vertices or pixels.

        Gives a vertex or pixel shader's outputs by name, or raises RunError.
        """
        from wavec.driver.running import runner_for
        from wavec.run.arrays import run_with_arrays

        if self._runner is None:
            file, compilation = open_shader(self)
            self._runner = runner_for(compilation.read_to_run(file))
        with deep_recursion:
            return run_with_arrays(
                self._runner,
                buffers,
                groups=groups,
                wave_size=wave_size,
                engine=engine,
                budget=budget,
                invocations=invocations,
            )

    def reflect(self, format: str | None = None) -> dict[str, Any]:
        """What `wavec reflect` prints. Source text gets the layouts of the target `format`."""
        from wavec.driver.reflection import reflect

        file, compilation = open_shader(self)
        module = compilation.read(file, None if format is None else format_named(format))
        with deep_recursion:
            return reflect(module)


def open_shader(shader: Shader) -> tuple[Input, Compilation]:
    """A shader's input, and a new compilation that has its flags."""
    compilation = compilation_from(shader._arguments)
    compilation.on_warning = _warn
    return shader._file, compilation


def load(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    profile: str | None = None,
    entry: str | None = None,
    defines: Mapping[str, object] | None = None,
    include_folders: Sequence[str | os.PathLike[str]] = (),
    flags: Sequence[str] = (),
) -> Shader:
    """Load a file, whose format goes by its content or extension unless `format` names it.

    `profile`, `entry`, `defines` and `include_folders` are dxc's -T, -E, -D and -I. `flags` holds
    any other source flags, such as `["-HV", "2018"]`.
    """
    arguments = _source_arguments(profile, entry, defines, include_folders, flags)
    name = os.fsdecode(path)
    file = identify(name, read_bytes(name), format or "", "hlsl" if profile else "")
    return Shader(file, arguments)


def loads(
    text: str | bytes,
    format: str | None = None,
    *,
    name: str = "<string>",
    profile: str | None = None,
    entry: str | None = None,
    defines: Mapping[str, object] | None = None,
    include_folders: Sequence[str | os.PathLike[str]] = (),
    flags: Sequence[str] = (),
) -> Shader:
    """As `load`, from memory. `name` stands for the path. The format defaults to HLSL."""
    arguments = _source_arguments(profile, entry, defines, include_folders, flags)
    if isinstance(text, (os.PathLike, int)):  # of which `bytes` would make something else
        raise TypeError("loads takes a shader's text or bytes; load takes a path")
    data = text.encode(errors="replace") if isinstance(text, str) else bytes(text)
    return Shader(identify(name, data, format or "", "hlsl"), arguments)


def _source_arguments(
    profile: str | None,
    entry: str | None,
    defines: Mapping[str, object] | None,
    include_folders: Sequence[str | os.PathLike[str]],
    flags: Sequence[str],
) -> Arguments:
    arguments = parse_source_flags(_words("flags", flags))
    if profile:
        arguments.add("-T", [profile])
    if entry:
        arguments.add("-E", [entry])
    if defines and not isinstance(defines, Mapping):
        raise TypeError('defines must map macros to their values, as in {"BINS": 4}')
    for macro, body in (defines or {}).items():
        text = int(body) if isinstance(body, bool) else body
        arguments.add("-D", [macro if body is None else f"{macro}={text}"])
    for folder in _words("include_folders", include_folders):
        arguments.add("-I", [folder])
    compilation_from(arguments)  # so that a wrong flag is reported where it was written
    return arguments


def _words(parameter: str, words: Sequence[str | os.PathLike[str]]) -> list[str]:
    if isinstance(words, (str, os.PathLike)):
        raise TypeError(f"{parameter} must be a list of strings, not a single one")
    return [os.fspath(word) for word in words]


def _warn(warning: Diagnostic) -> None:
    """At the line that called wavec, however deep in a compile this is."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("wavec."):
        level, frame = level + 1, frame.f_back
    warnings.warn(str(warning), UserWarning, stacklevel=level)
