"""`wavec compile`: any input to any output."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Final

from wavec.driver import status
from wavec.driver.compilation import Compilation
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.formats import Format, Input, format_named, format_of_path
from wavec.driver.output_flags import OUTPUT_FLAGS, apply_output_flags
from wavec.driver.source_flags import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.streams import STANDARD_STREAM, make_rule, protect_inputs, write_output
from wavec.support.diagnostics import UsageError, error_at

if TYPE_CHECKING:
    from wavec.passes.manager import PassObserver

FLAGS: Final = FlagTable(
    "IN -o OUT [FLAGS]",
    [
        Flag("-o --output", "FILE", "where to write; the default, `-`, is standard output"),
        FROM,
        Flag("--to", "FORMAT", "the output's format, where its extension does not tell"),
        Flag("--depfile -MF", "FILE", "write the files that OUT depends on, for Make or Ninja"),
        Flag("--verify", "", "run the shader before and after each pass, and compare"),
        Flag("--print-after", "PASS", "print the IR after that pass, on standard error"),
        Flag("--print-after-all", "", "print the IR after each pass"),
        Flag("--time-passes", "", "print the time that each pass takes"),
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

    doubt = ""
    if arguments.has("--verify"):
        content, doubt = _compile_verified(arguments, compilation, file, target)
    else:
        content = _compile(arguments, compilation, file, target)
    write_output(output, content)
    if depfile:
        write_output(depfile, make_rule(output, [path, *compilation.dependencies]))
    if doubt:
        print(f"wavec: --verify is inconclusive: {doubt}", file=sys.stderr)
        return status.INCONCLUSIVE
    return status.DONE


def _compile(
    arguments: Arguments,
    compilation: Compilation,
    file: Input,
    target: Format,
    verifier: PassObserver | None = None,
) -> bytes | str:
    print_after = arguments.values("--print-after")
    print_all, timed = arguments.has("--print-after-all"), arguments.has("--time-passes")
    if not (print_after or print_all or timed or verifier):
        return compilation.compile(file, target)
    from wavec.driver.observers import Observers

    with Observers(print_after, print_all, timed, verifier) as compilation.observer:
        return compilation.compile(file, target)


def _compile_verified(
    arguments: Arguments, compilation: Compilation, file: Input, target: Format
) -> tuple[bytes | str, str]:
    """The output, and the reason why it could not be verified or ""."""
    from wavec.check.verify import PassChangedResult, Verifier

    verifier = Verifier()
    try:
        content = _compile(arguments, compilation, file, target, verifier)
    except PassChangedResult as change:
        raise error_at(None, str(change)) from None
    return content, verifier.inconclusive or ""


def _target(arguments: Arguments, output: str) -> Format:
    if arguments.has("--to"):
        return format_named(arguments.value("--to"))
    if output == STANDARD_STREAM:
        raise UsageError("name an output file with -o, or a format for standard output with --to")
    target = format_of_path(output)
    if target is None:
        raise UsageError(f"cannot tell the format of '{output}'; name it with --to")
    return target
