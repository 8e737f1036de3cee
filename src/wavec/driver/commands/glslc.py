"""`wavec glslc`: the drop-in for shaderc's GLSL compiler."""

from __future__ import annotations

import os
import struct
import sys
from typing import Final

from wavec.driver import status
from wavec.driver.compilation import DEFAULT_LEVEL, Compilation
from wavec.driver.flags import Arguments, FlagTable, parse_choice
from wavec.driver.flags.glslc import GLSLC_FLAGS
from wavec.driver.formats import FORMATS, open_input
from wavec.driver.main import explain
from wavec.driver.streams import STANDARD_STREAM, make_rule, write_outputs
from wavec.shading.glsl.dialect import VERSIONS
from wavec.shading.glsl.stages import STAGE_NAMES
from wavec.shading.preprocessor import render
from wavec.support.diagnostics import CompileError, UsageError

FLAGS: Final = FlagTable("[FLAGS] FILE...", GLSLC_FLAGS)

_LEVELS: Final = {"": "0", "-O0": "0", "-O": DEFAULT_LEVEL, "-Os": "s"}
_ENVIRONMENTS: Final = {"vulkan": (1, 0), **{f"vulkan1.{n}": (1, n) for n in range(5)}}
_SPIRV_VERSIONS: Final = {f"spv1.{n}": (1, n) for n in range(7)}
_WORDS_PER_LINE: Final = 4


def run(arguments: Arguments) -> int:
    _check_usage(arguments)
    result = status.DONE
    for path, stage in _staged_inputs(arguments):
        try:
            _process(arguments, path, stage)
        except BrokenPipeError:
            raise
        except (CompileError, OSError) as error:  # the other inputs are still compiled
            print(explain(error, None)[0], file=sys.stderr)
            result = status.FAILED
    return result


def _check_usage(arguments: Arguments) -> None:
    if not arguments.inputs:
        raise UsageError("no input file")
    if arguments.value("-x") == "hlsl" or (
        not arguments.has("-x") and any(path.endswith(".hlsl") for path in arguments.inputs)
    ):
        raise UsageError("HLSL is not supported here; use 'wavec dxc -spirv'")
    arguments.choice("-x", ["glsl"])
    if len(arguments.inputs) > 1:
        if not arguments.last_of("-c", "-S", "-E", "-M"):
            raise UsageError("linking is not supported; compile several files with -c")
        if arguments.last_of("-o", "-MF", "-MT"):
            raise UsageError(f"{arguments.last_of('-o', '-MF', '-MT')} takes a single input")
    if arguments.has("-mfmt") and arguments.last_of("-S", "-E", "-M"):
        raise UsageError("-mfmt applies only to binary output")
    if arguments.last_of("-MF", "-MT") and not arguments.last_of("-M", "-MD"):
        raise UsageError("-MF and -MT need -M or -MD")


def _staged_inputs(arguments: Arguments) -> list[tuple[str, str]]:
    """Each input, with the stage of the last `-fshader-stage` before it."""
    stage = ""
    stages: dict[str, str] = {}
    for name, values in arguments.given:
        if name == "-fshader-stage":
            stage = STAGE_NAMES[parse_choice(name, values[0], STAGE_NAMES)]
        elif not name:
            stages[values[0]] = stage
    return [(path, stages.get(path, stage)) for path in arguments.inputs]


def _configure(arguments: Arguments, stage: str) -> Compilation:
    compilation = Compilation()
    source, spirv = compilation.source, compilation.spirv
    compilation.diagnostics.warnings_are_errors = arguments.has("-Werror")
    compilation.diagnostics.show_warnings = not arguments.last_of("-w", "-M")
    compilation.level = _LEVELS[arguments.last_of("-O0", "-O", "-Os")]
    source.stage = stage
    source.glsl_version = arguments.choice("-std", VERSIONS)
    source.defines = [definition.partition("=")[::2] for definition in arguments.values("-D")]
    source.include_folders = arguments.values("-I")
    source.auto_bind_uniforms = arguments.has("-fauto-bind-uniforms")
    source.auto_map_locations = arguments.has("-fauto-map-locations")
    spirv.vulkan_version = _ENVIRONMENTS[arguments.choice("--target-env", _ENVIRONMENTS, "vulkan")]
    spirv.spirv_version = _SPIRV_VERSIONS.get(
        arguments.choice("--target-spv", _SPIRV_VERSIONS), (0, 0)
    )
    spirv.maximal_reconvergence = False  # it needs a device extension, so only the source can ask
    spirv.storage_only_types = True
    spirv.debug_lines = arguments.has("-g")
    spirv.preserve_interface = compilation.level == "0"
    spirv.preserve_bindings = compilation.level == "0" or arguments.has("-fpreserve-bindings")
    return compilation


def _process(arguments: Arguments, path: str, stage: str) -> None:
    compilation = _configure(arguments, stage)
    format = arguments.choice("-mfmt", ("bin", "c", "num"), "bin")
    file = open_input(path, "glsl")
    product = _default_output(path, ".spvasm" if arguments.has("-S") else ".spv")
    content: bytes | str
    if arguments.last_of("-E", "-M"):
        content = render(compilation.preprocess(file).tokens)
        output = arguments.value("-o", STANDARD_STREAM)
    else:
        spirv = FORMATS["spirv"]
        binary = compilation.compile(file, spirv)
        assert isinstance(binary, bytes)
        content = spirv.listing(binary) if arguments.has("-S") else _encoded(binary, format)
        default = product if arguments.last_of("-c", "-S") else "a.spv"
        output = product = arguments.value("-o", default)
    sources = [file.path, *compilation.dependencies]
    outputs = [] if arguments.has("-M") else [(output, content)]
    if arguments.last_of("-M", "-MD"):
        depfile = arguments.value("-MF", output if arguments.has("-M") else f"{product}.d")
        outputs.append((depfile, make_rule(arguments.value("-MT", product), sources)))
    write_outputs(outputs, sources)


def _default_output(path: str, suffix: str) -> str:
    """In the current folder. An extension stays only if it names a stage."""
    name = "a" if path == STANDARD_STREAM else os.path.basename(path)
    stem, extension = os.path.splitext(name)
    return (name if extension[1:] in STAGE_NAMES else stem) + suffix


def _encoded(binary: bytes, format: str) -> bytes | str:
    if format == "bin":
        return binary
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", binary)]
    starts = range(0, len(words), _WORDS_PER_LINE)
    text = ",\n".join([",".join(words[start : start + _WORDS_PER_LINE]) for start in starts])
    return f"{{{text}}}\n" if format == "c" else f"{text}\n"
