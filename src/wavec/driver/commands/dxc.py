"""`wavec dxc`: the drop-in for Microsoft's HLSL compiler."""

from __future__ import annotations

import os
import sys
from typing import Final

from wavec.driver import status
from wavec.driver.compilation import DEFAULT_LEVEL, Compilation
from wavec.driver.flags import Arguments, FlagTable
from wavec.driver.flags.dxc import DXC_FLAGS
from wavec.driver.flags.dxil import apply_dxil_flags
from wavec.driver.flags.source import compilation_from
from wavec.driver.formats import FORMATS, Format, Input, open_input
from wavec.driver.streams import STANDARD_STREAM, make_rule, protect_inputs, write_outputs
from wavec.shading.options import VulkanOptions
from wavec.support.diagnostics import WARNING, CompileError, Diagnostic, UsageError, error_at
from wavec.support.source import RecordedLocation

Outputs = list[tuple[str, bytes | str]]

FLAGS: Final = FlagTable("-T PROFILE [FLAGS] FILE", DXC_FLAGS, slashes=True)

_OUTPUT_FLAGS: Final = ("-Fo", "-Fc", "-Fh", "-Fe", "-Fi", "-MF")
_LEVELS: Final = {"-Od": "0", "-O0": "0", "-O1": "1", "-O2": "2", "-O3": "3", "": DEFAULT_LEVEL}
_LINE_DEBUG_KINDS: Final = ("file", "source", "line", "tool")
_RICH_DEBUG_KINDS: Final = ("rich", "rich-with-source", "vulkan", "vulkan-with-source")
_HEADER_BYTES_PER_LINE: Final = 12


def run(arguments: Arguments) -> int:
    _take_preprocessed_name(arguments)
    path = arguments.only_input()
    # Already now, as -Fe is written even if the compile fails.
    protect_inputs([path], [arguments.value(name) for name in _OUTPUT_FLAGS])
    compilation = _configure(arguments)
    if not arguments.has("-Fe"):
        _process(arguments, compilation, path)
        return status.DONE
    messages: list[Diagnostic] = []
    compilation.on_warning = messages.append
    try:
        _process(arguments, compilation, path)
    except CompileError as error:
        messages += error.diagnostics
        raise
    finally:
        log = "".join(f"{message}\n" for message in messages)
        write_outputs([(arguments.value("-Fe"), log)], compilation.dependencies)
    return status.DONE


def _take_preprocessed_name(arguments: Arguments) -> None:
    """Read `-P FILE INPUT`, as fxc and older releases of dxc spell it, as `-P -Fi FILE INPUT`."""
    if not arguments.has("-P") or arguments.has("-Fi") or len(arguments.inputs) != 2:
        return
    for (name, _), (following, values) in zip(arguments.given, arguments.given[1:], strict=False):
        if name == "-P" and not following:
            arguments.inputs.remove(values[0])
            arguments.add("-Fi", values)
            return


def _configure(arguments: Arguments) -> Compilation:
    compilation = compilation_from(arguments)
    source = compilation.source
    source.entry = source.entry or "main"
    if not source.for_vulkan:
        source.vulkan = VulkanOptions()
    if source.enable_16bit_types and source.stage and source.shader_model < (6, 2):
        raise UsageError("-enable-16bit-types needs shader model 6.2 or later")
    if source.enable_16bit_types and source.hlsl_version < 2018:
        raise UsageError("-enable-16bit-types needs HLSL 2018 or later")
    arguments.choice("-encoding", ["utf8"])
    level = arguments.last_of("-Od", "-O0", "-O1", "-O2", "-O3")
    compilation.level = _LEVELS[level]
    apply_dxil_flags(arguments, compilation.dxil)
    compilation.dxil.optimizations_disabled = level == "-Od"
    # The declaration needs a device extension, which dxc's users have not agreed to.
    compilation.spirv.maximal_reconvergence = arguments.has("-fspv-enable-maximal-reconvergence")
    compilation.spirv.debug_lines = arguments.has("-Zi") or arguments.has("-fspv-debug")
    return compilation


def _process(arguments: Arguments, compilation: Compilation, path: str) -> None:
    if arguments.has("-dumpbin"):
        file = open_input(path, fallback="hlsl")
        if not file.data.startswith(file.format.magic):
            raise error_at(RecordedLocation(file.path), "-dumpbin takes a DXIL or SPIR-V binary")
        write_outputs(_binary_outputs(arguments, file.data, file.format), [path])
        return
    file = open_input(path, "hlsl")
    if arguments.has("-P") or arguments.has("-M"):
        outputs = _preprocess(arguments, compilation, file)
    else:
        outputs = _compile(arguments, compilation, file)
    sources = [file.path, *compilation.dependencies]
    if arguments.has("-H"):
        for included in compilation.dependencies:
            print(f"; Opening file [{included}]", file=sys.stderr)
    if arguments.last_of("-M", "-MD", "-MF"):
        default = STANDARD_STREAM if arguments.has("-M") else _beside(file, ".d")
        target = arguments.value("-Fo") or arguments.value("-Fh") or file.path
        outputs.append((arguments.value("-MF", default), make_rule(target, sources)))
    write_outputs(outputs, sources)


def _preprocess(arguments: Arguments, compilation: Compilation, file: Input) -> Outputs:
    from wavec.shading.preprocessor import render

    tokens = compilation.preprocess(file).tokens
    if not arguments.has("-P"):
        return []
    return [(arguments.value("-Fi") or _beside(file, ".i"), render(tokens))]


def _compile(arguments: Arguments, compilation: Compilation, file: Input) -> Outputs:
    if not arguments.has("-T"):
        raise UsageError("no target profile; give one such as -T cs_6_6")
    _warn_of_missing_debug_information(arguments, compilation)
    target = FORMATS["spirv" if compilation.source.for_vulkan else "dxil"]
    if arguments.last_of("-print-after", "-print-after-all", "-ftime-report"):
        from wavec.driver.observers import Observers

        print_after = arguments.values("-print-after")
        print_all, timed = arguments.has("-print-after-all"), arguments.has("-ftime-report")
        with Observers(print_after, print_all, timed) as compilation.observer:
            binary = compilation.compile(file, target)
    else:
        binary = compilation.compile(file, target)
    assert isinstance(binary, bytes)
    return _binary_outputs(arguments, binary, target)


def _warn_of_missing_debug_information(arguments: Arguments, compilation: Compilation) -> None:
    """These warnings are about wavec and not the shader, so -WX does not make them errors."""
    kind = arguments.choice("-fspv-debug", _LINE_DEBUG_KINDS + _RICH_DEBUG_KINDS)
    if not compilation.diagnostics.show_warnings:
        return
    if not compilation.source.for_vulkan and arguments.has("-Zi"):
        compilation.on_warning(Diagnostic(WARNING, "-Zi: no debug information is written to DXIL"))
    elif compilation.source.for_vulkan and kind in _RICH_DEBUG_KINDS:
        message = f"-fspv-debug={kind}: only source lines are written"
        compilation.on_warning(Diagnostic(WARNING, message))


def _binary_outputs(arguments: Arguments, binary: bytes, format: Format) -> Outputs:
    outputs: Outputs = []
    if arguments.has("-Fh"):
        name = arguments.value("-Vn", f"g_{arguments.value('-E', 'main')}")
        outputs.append((arguments.value("-Fh"), _c_header(name, binary)))
    if arguments.has("-Fo"):
        outputs.append((arguments.value("-Fo"), binary))
    if arguments.has("-Fc") or not outputs:
        outputs.append((arguments.value("-Fc", STANDARD_STREAM), format.listing(binary)))
    return outputs


def _c_header(name: str, binary: bytes) -> str:
    if not all(part.isidentifier() for part in name.split("::")):
        raise UsageError(f"'{name}' cannot name an array in C; choose a name with -Vn")
    rows = [
        ", ".join(f"0x{byte:02x}" for byte in binary[start : start + _HEADER_BYTES_PER_LINE])
        for start in range(0, len(binary), _HEADER_BYTES_PER_LINE)
    ]
    return f"const unsigned char {name}[] = {{\n  " + ",\n  ".join(rows) + "\n};\n"


def _beside(file: Input, extension: str) -> str:
    """The input's name with another extension, or standard output for standard input."""
    if not os.path.isfile(file.path):
        return STANDARD_STREAM
    return os.path.splitext(file.path)[0] + extension
