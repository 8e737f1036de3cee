"""`wavec compile`: any input to any output."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import OUTPUT_FILE, Arguments, Flag, FlagTable
from wavec.driver.flags.output import OUTPUT_FLAGS, apply_output_flags
from wavec.driver.flags.passes import PASS_FLAGS, run_observed
from wavec.driver.flags.source import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.formats import FORMATS, Format, format_named, format_of_path
from wavec.driver.streams import STANDARD_STREAM, make_rule, write_outputs
from wavec.support.diagnostics import UsageError

FLAGS: Final = FlagTable(
    "IN -o OUT [FLAGS]",
    [
        OUTPUT_FILE,
        FROM,
        Flag("--to", "FORMAT", f"the output's format: {', '.join(FORMATS)}"),
        Flag("--depfile -MF", "FILE", "write the files that OUT depends on, for Make or Ninja"),
        *PASS_FLAGS,
        *OUTPUT_FLAGS,
        *SOURCE_FLAGS,
    ],
)


def run(arguments: Arguments) -> int:
    path = arguments.only_input()
    output = arguments.value("-o", STANDARD_STREAM)
    depfile = arguments.value("--depfile")
    target = _target(arguments, output)
    if depfile and STANDARD_STREAM in (path, output):
        raise UsageError("--depfile needs files as the input and the output")
    compilation = compilation_from(arguments)
    apply_output_flags(arguments, compilation)
    file = input_from(arguments, path)

    content, result = run_observed(
        arguments, compilation, lambda: compilation.compile(file, target)
    )
    sources = [path, *compilation.dependencies]
    outputs = [(output, content)]
    if depfile:
        outputs.append((depfile, make_rule(output, sources)))
    write_outputs(outputs, sources)
    return result


def _target(arguments: Arguments, output: str) -> Format:
    if arguments.has("--to"):
        return format_named(arguments.value("--to"))
    if output == STANDARD_STREAM:
        raise UsageError("name an output file with -o, or a format for standard output with --to")
    target = format_of_path(output)
    if target is None:
        raise UsageError(f"cannot tell the format of '{output}'; name it with --to")
    return target
