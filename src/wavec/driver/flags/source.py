"""dxc's source flags, which every command that reads a shader takes."""

from __future__ import annotations

from typing import Final

from wavec.driver.compilation import Compilation
from wavec.driver.flags import Arguments, Flag, FlagTable, under
from wavec.driver.flags.vulkan import VULKAN_FLAGS, apply_vulkan_flags
from wavec.driver.formats import FORMATS, Input, open_input
from wavec.shading.options import HLSL_202X, SourceOptions
from wavec.support.diagnostics import UsageError, error_at

_STAGES: Final = {"cs": "compute", "vs": "vertex", "ps": "pixel"}
_UNSUPPORTED_STAGES: Final = {
    "gs": "geometry shaders",
    "hs": "hull shaders",
    "ds": "domain shaders",
    "ms": "mesh shaders",
    "as": "amplification shaders",
    "lib": "libraries, ray tracing and work graphs",
    "rootsig": "root signatures without a shader",
}
_OLDEST_MODEL: Final = (6, 0)
_NEWEST_MODEL: Final = (6, 8)
_PROMOTED_MODELS: Final = ((4, 0), (4, 1), (5, 0), (5, 1))
_HLSL_VERSIONS: Final = {"2016": 2016, "2017": 2017, "2018": 2018, "2021": 2021, "202x": HLSL_202X}

DEFAULT_HLSL_VERSION: Final = "2021"

_READABLE: Final = [name for name, row in FORMATS.items() if row.readable]
FROM: Final = Flag("--from", "FORMAT", f"the input's format: {', '.join(_READABLE)}")

_LANGUAGE_FLAGS: Final = under(
    "source text, as for dxc",
    Flag("-T", "PROFILE", "the stage (cs, vs or ps) and shader model (6_0 to 6_8), as in cs_6_6"),
    Flag("-E", "NAME", "the entry function"),
    Flag("-D", "NAME[=VALUE]", "define a macro"),
    Flag("-U", "NAME", "undefine a macro"),
    Flag("-I", "FOLDER", "look for includes here too"),
    Flag("-HV", "VERSION", "the HLSL version: 2016, 2017, 2018, 2021 (the default) or 202x"),
    Flag("-enable-16bit-types", "", "make half and the min-precision types 16 bits wide"),
    Flag("-Zpr", "", "store matrices by rows"),
    Flag("-Zpc", "", "store matrices by columns (the default)"),
    Flag("-Gis -fno-finite-math-only", "", "treat every float operation as precise"),
    Flag("-auto-binding-space", "SPACE", "the register space of resources that name none"),
    Flag("-rootsig-define", "MACRO", "take the root signature from this macro"),
    Flag("-WX -Werror", "", "treat warnings as errors"),
    Flag("-no-warnings -w", "", "print no warnings"),
    Flag("-spirv", "", "target Vulkan: its layouts, `[[vk::...]]` and `__spirv__`"),
)
SOURCE_FLAGS: Final = [*_LANGUAGE_FLAGS, *VULKAN_FLAGS]

_SOURCE_TABLE: Final = FlagTable("", SOURCE_FLAGS, slashes=True)


def compilation_from(arguments: Arguments) -> Compilation:
    """A new compilation, set up by the source flags. Make one for each input."""
    compilation = Compilation()
    compilation.diagnostics.warnings_are_errors = arguments.has("-WX")
    compilation.diagnostics.show_warnings = not arguments.has("-no-warnings")
    options = compilation.source
    if arguments.has("-T"):
        _set_profile(options, arguments.value("-T"))
    options.entry = arguments.value("-E")
    for name, values in arguments.given:
        if name == "-D":
            macro, equals, body = values[0].partition("=")
            options.defines.append((macro, body if equals else "1"))
            options.undefines = [other for other in options.undefines if other != macro]
        elif name == "-U":
            options.undefines.append(values[0])
        elif name == "-I":
            options.include_folders.append(values[0])
    options.hlsl_version = _HLSL_VERSIONS[
        arguments.choice("-HV", _HLSL_VERSIONS, DEFAULT_HLSL_VERSION)
    ]
    options.enable_16bit_types = arguments.has("-enable-16bit-types")
    options.row_major = arguments.last_of("-Zpr", "-Zpc") == "-Zpr"
    options.strict_floats = arguments.has("-Gis")
    options.auto_binding_space = arguments.integer("-auto-binding-space", 0)
    options.root_signature_macro = arguments.value("-rootsig-define")
    options.for_vulkan = arguments.has("-spirv")
    apply_vulkan_flags(arguments, options.vulkan, compilation.spirv)
    return compilation


def parse_source_flags(words: list[str]) -> Arguments:
    """Parse a list that holds source flags and nothing else."""
    arguments = _SOURCE_TABLE.parse(words)
    if arguments.inputs:
        raise UsageError(f"'{arguments.inputs[0]}' is not a source flag")
    return arguments


def source_words(arguments: Arguments) -> list[str]:
    """The source flags of a command line, spelled for another command."""
    names = {flag.name for flag in SOURCE_FLAGS}
    words: list[str] = []
    for name, values in arguments.given:
        if name in names:
            is_joined = name.startswith("-fspv-") and values
            words += [f"{name}={values[0]}"] if is_joined else [name, *values]
    return words


def input_from(arguments: Arguments, path: str) -> Input:
    """Open an input. `--from` names its format, and `-T` suggests HLSL if nothing else tells."""
    return open_input(path, arguments.value("--from"), "hlsl" if arguments.has("-T") else "")


def _set_profile(options: SourceOptions, profile: str) -> None:
    prefix, _, model = profile.lower().partition("_")
    if prefix in _UNSUPPORTED_STAGES:
        raise error_at(None, f"-T {profile}: {_UNSUPPORTED_STAGES[prefix]} are not supported")
    major, _, minor = model.partition("_")
    if prefix not in _STAGES or not all(len(n) < 3 and n.isdecimal() for n in (major, minor)):
        raise UsageError(f"'{profile}' is not a profile; one looks like cs_6_6, vs_6_0 or ps_6_0")
    version = (int(major), int(minor))
    if version in _PROMOTED_MODELS:  # as dxc does
        version = _OLDEST_MODEL
    if not _OLDEST_MODEL <= version <= _NEWEST_MODEL:
        raise error_at(None, f"-T {profile}: only shader models 6.0 to 6.8 are supported")
    options.stage = _STAGES[prefix]
    options.shader_model = version
