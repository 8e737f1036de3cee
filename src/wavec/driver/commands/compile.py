"""`wavec compile`: any input to any output."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.formats import Format, format_named, format_of_path
from wavec.driver.output_flags import OUTPUT_FLAGS, apply_output_flags
from wavec.driver.pass_flags import PASS_FLAGS, run_observed
from wavec.driver.source_flags import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.streams import STANDARD_STREAM, make_rule, protect_inputs, write_output
from wavec.support.diagnostics import UsageError

FLAGS: Final = FlagTable(
    "IN -o OUT [FLAGS]",
    [
        Flag("-o --output", "FILE", "where to write; the default, `-`, is standard output"),
        FROM,
        Flag("--to", "FORMAT", "the output's format, where its extension does not tell"),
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
    protect_inputs([path], [output, depfile])
    compilation = compilation_from(arguments)
    apply_output_flags(arguments, compilation)
    file = input_from(arguments, path)

    content, result = run_observed(
        arguments, compilation, lambda: compilation.compile(file, target)
    )
    write_output(output, content)
    if depfile:
        write_output(depfile, make_rule(output, [path, *compilation.dependencies]))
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
