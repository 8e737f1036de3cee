"""The Python API: `load`, `loads` and `Shader`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from wavec.driver.compilation import DEFAULT_LEVEL, Compilation
from wavec.driver.flags import Arguments, FlagTable
from wavec.driver.formats import Input, format_named, identify
from wavec.driver.output_flags import OUTPUT_FLAGS, apply_output_flags
from wavec.driver.runtime import deep_recursion
from wavec.driver.source_flags import compilation_from, parse_source_flags
from wavec.driver.streams import read_bytes
from wavec.support.diagnostics import Diagnostic, UsageError

if TYPE_CHECKING:
    from wavec.run.engines import Runner

_OUTPUT_TABLE = FlagTable("", OUTPUT_FLAGS)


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
        file, compilation = open_shader(self)
        apply_output_flags(arguments, compilation)
        return compilation.compile(file, format_named(format))

    def run(
        self,
        buffers: Mapping[str, Any],
        *,
        groups: int | Sequence[int] = (1, 1, 1),
        wave_size: int | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Run on the CPU. `buffers` maps resources' names to NumPy arrays, changed in place.

        Gives a vertex or pixel shader's outputs by name, or raises RunError.
        """
        from wavec.driver.running import runner_for
        from wavec.run.arrays import run_with_arrays

        if self._runner is None:
            file, compilation = open_shader(self)
            self._runner = runner_for(compilation.read_to_run(file))
        with deep_recursion:
            return run_with_arrays(
                self._runner, buffers, groups=groups, wave_size=wave_size, **options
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
    name = os.fspath(path)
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
    for macro, body in (defines or {}).items():
        arguments.add("-D", [f"{macro}={int(body) if isinstance(body, bool) else body}"])
    for folder in _words("include_folders", include_folders):
        arguments.add("-I", [folder])
    compilation_from(arguments)  # so that a wrong flag is reported where it was written
    return arguments


def _words(parameter: str, words: Sequence[str | os.PathLike[str]]) -> list[str]:
    if isinstance(words, str):
        raise TypeError(f"{parameter} must be a list of strings, not one string")
    return [os.fspath(word) for word in words]


def _warn(warning: Diagnostic) -> None:
    warnings.warn(str(warning), UserWarning, stacklevel=1)
