"""`wavec opt`: run chosen passes on LLVM IR or on the IR's own text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from wavec.driver.compilation import LEVELS, Compilation
from wavec.driver.flags import Arguments, Flag, FlagTable, ignored, parse_choice, suggestion, under
from wavec.driver.flags.passes import PASS_FLAGS, run_observed
from wavec.driver.flags.source import FROM, compilation_from
from wavec.driver.formats import FORMATS, Input, format_of_path, identify, llvm
from wavec.driver.streams import (
    STANDARD_STREAM,
    STDIN_NAME,
    protect_inputs,
    read_bytes,
    write_output,
)
from wavec.ir.module import Module
from wavec.passes.manager import PASSES, run_passes
from wavec.passes.pipelines import optimize
from wavec.support.diagnostics import UsageError

_ALWAYS_TRUE: Final = ("lcssa", "verify")  # of whatever wavec writes
_NESTING: Final = re.compile(r"\b(?:module|cgscc|function|loop|loop-mssa)\(|\)")
_WIR_HEADER: Final = re.compile(rb"^wir \d", re.MULTILINE)

FLAGS: Final = FlagTable(
    "[IN] [-PASS... | -passes=PASS,... | -O LEVEL] -S [-o OUT]",
    [
        Flag("-o", "FILE", "where to write; the default, `-`, is standard output"),
        Flag("-S", "", "write text, which is all that wavec writes"),
        Flag("-disable-output", "", "write nothing"),
        Flag("-passes -p", "LIST", "run these passes, in order; `default<O2>` is a level"),
        Flag("-O", "LEVEL", "run the passes of a level: 0 to 3, or s"),
        *under("passes", *[Flag(f"-{name}", "", "run this pass") for name in sorted(PASSES)]),
        FROM,
        *PASS_FLAGS,
        ignored("-lcssa", "", "loops are always closed"),
        ignored("-f", "", "the output is text"),
        ignored("-verify-each", "", "checks cannot change the output"),
    ],
    any_dashes=True,
)


def run(arguments: Arguments) -> int:
    path = arguments.only_input() if arguments.inputs else STANDARD_STREAM
    output = arguments.value("-o", STANDARD_STREAM)
    protect_inputs([path], [output])
    steps = _steps(arguments)
    compilation = compilation_from(arguments)
    data = read_bytes(path)
    guess = "wir" if _WIR_HEADER.search(data) else "llvm"
    name = STDIN_NAME if path == STANDARD_STREAM else path
    file = identify(name, data, arguments.value("--from"), guess)
    if file.format.name not in ("llvm", "wir"):
        raise UsageError(f"opt takes LLVM IR or .wir text, and '{name}' is {file.format.name}")
    silent = arguments.has("-disable-output")
    wants_text = arguments.has("-S") or format_of_path(output) is file.format
    if file.format.name == "llvm" and not (wants_text or silent):
        raise UsageError("writing LLVM bitcode is not supported; pass -S for text")

    def transform(module: Module) -> None:
        for step in steps:
            if step in PASSES:
                run_passes(module, [step], compilation.observer)
            else:
                optimize(module, step, compilation.observer, library=file.format.name == "wir")

    text, result = run_observed(
        arguments, compilation, lambda: compilation.step(lambda: _run(file, compilation, transform))
    )
    if not silent:
        write_output(output, text)
    return result


def _steps(arguments: Arguments) -> list[str]:
    """Passes and levels, in the order of the command line."""
    steps: list[str] = []
    for flag, values in arguments.given:
        if flag == "-O":
            steps.append(parse_choice(flag, values[0], LEVELS))
        elif flag[1:] in PASSES:
            steps.append(flag[1:])
        elif flag == "-passes":
            names = [name.strip() for name in _NESTING.sub("", values[0]).split(",")]
            steps += [_step(name) for name in names if name and name not in _ALWAYS_TRUE]
    return steps


def _step(name: str) -> str:
    if name.startswith("default<O") and name.endswith(">"):
        return parse_choice("default<O...>", name[len("default<O") : -1], LEVELS)
    if name not in PASSES:
        known = suggestion(name, PASSES) or f"; there are: {', '.join(sorted(PASSES))}"
        raise UsageError(f"there is no pass '{name}'{known}")
    return name


def _run(file: Input, compilation: Compilation, transform: Callable[[Module], None]) -> bytes | str:
    source = llvm.parse(file) if file.format.name == "llvm" else None
    if source is not None and not source.is_dxil():
        from wavec.llvm.rewriting import rewrite_module
        from wavec.llvm.text.printer import print_module

        rewrite_module(source, transform)
        return print_module(source)
    module = file.format.reader()(file, compilation)
    transform(module)
    written = (file.format if source is None else FORMATS["dxil"]).writer()(module, compilation)
    return written if isinstance(written, str) else FORMATS["dxil"].listing(written)
