"""`wavec check`: compare two shaders, or find the hazards in one."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Final

from wavec.check.exploring import DEFAULT_EFFORT, Settings
from wavec.check.verdict import INCONCLUSIVE, Verdict, Witness
from wavec.driver import status
from wavec.driver.checking import Opened, check_inputs
from wavec.driver.command_lines import join_command
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.flags.running import wave_size_of
from wavec.driver.flags.source import (
    FROM,
    SOURCE_FLAGS,
    compilation_from,
    input_from,
    source_words,
)
from wavec.driver.formats import Input
from wavec.driver.outside_compiler import DEFAULT_TIMEOUT, OutsideCompiler, has_flag, profile_of
from wavec.driver.round_trip import quiet
from wavec.driver.runtime import deep_recursion
from wavec.driver.streams import STANDARD_STREAM, protect_inputs, write_output
from wavec.support.diagnostics import UsageError

FLAGS: Final = FlagTable(
    "[FLAGS] A [B]",
    [
        Flag("--compiler", "COMMAND", "make B by running `COMMAND FLAGS -Fo B A`"),
        Flag("--timeout", "SECONDS", f"the most that it may take (default {DEFAULT_TIMEOUT})"),
        Flag("--pipeline", "FILE.yaml", "use the data of a pipeline file, and generate none"),
        Flag("--pair", "NAME=NAME", "pair a resource of A with one of B"),
        Flag("--wave-size", "N", "try only this wave size (default: all that the shaders allow)"),
        Flag("--seed", "N", "choose other inputs (default 0)"),
        Flag("--effort", "N", "search N times as long (default 1)"),
        Flag("--witness", "FILE.yaml", "where to save a failing input (default: a temporary file)"),
        Flag("--json", "", "print the verdict as JSON"),
        Flag("--report", "FILE.html", "also write the verdict as a page, with pictures"),
        FROM,
        *SOURCE_FLAGS,
    ],
    slashes=True,
)

_QUIET_SECONDS: Final = 2.0
_LOGGED_SECONDS: Final = 10.0


def run(arguments: Arguments) -> int:
    paths = arguments.inputs
    if not 1 <= len(paths) <= (1 if arguments.has("--compiler") else 2):
        raise UsageError("check takes two shaders, or one with or without --compiler")
    outputs = [arguments.value(flag) for flag in ("--witness", "--report") if arguments.has(flag)]
    if STANDARD_STREAM in outputs:
        raise UsageError("--witness and --report take the name of a file")
    pipeline = arguments.value("--pipeline") or None
    protect_inputs([*paths, *filter(None, [pipeline])], outputs)
    seed, wave_size = arguments.integer("--seed", 0), wave_size_of(arguments)
    effort, pairs = arguments.integer("--effort", 1, minimum=1) * DEFAULT_EFFORT, _pairs(arguments)
    files = [input_from(arguments, path) for path in paths]
    if arguments.has("--compiler"):
        files.append(_compiled(arguments, files[0]))
    opened = [(file, compilation_from(arguments)) for file in files]
    with _progress() as on_progress:
        settings = Settings(seed, wave_size, effort=effort, on_progress=on_progress)
        verdict = check_inputs(opened, settings, pipeline, pairs)
    _save_witnesses(arguments, verdict, opened)
    text = json.dumps(verdict.to_dict(), indent=2) if arguments.has("--json") else str(verdict)
    write_output(STANDARD_STREAM, text + "\n")
    if arguments.has("--report"):
        from wavec.check.report import render_report
        from wavec.driver.commands.cfg import render_svg

        with deep_recursion:
            write_output(arguments.value("--report"), render_report(verdict, render_svg))
    if verdict.status == INCONCLUSIVE:
        return status.INCONCLUSIVE
    return status.DONE if verdict else status.FAILED


def _pairs(arguments: Arguments) -> dict[str, str]:
    pairs = {}
    for assignment in arguments.values("--pair"):
        first, equals, second = assignment.partition("=")
        if not equals:
            raise UsageError(f"--pair takes NAME=NAME, not '{assignment}'")
        pairs[first] = second
    return pairs


def _compiled(arguments: Arguments, file: Input) -> Input:
    """An outside compiler infers no profile and no entry, so it is told those of A."""
    if arguments.inputs[0] == STANDARD_STREAM:
        raise UsageError("--compiler needs a file, not standard input")
    timeout = arguments.integer("--timeout", DEFAULT_TIMEOUT, minimum=1)
    compiler = OutsideCompiler(arguments.value("--compiler"), timeout)
    flags = source_words(arguments)
    given = [*flags, *compiler.words]
    if file.format.name == "hlsl" and not has_flag(given, "T"):
        module = quiet(compilation_from(arguments)).read(file)
        flags += ["-T", profile_of(module)]
        if not has_flag(given, "E"):
            flags += ["-E", module.entry.name]
    return compiler.compile(file.path, flags, file.format.name)


@contextmanager
def _progress() -> Iterator[Callable[[float], None]]:
    """After a while, a line on standard error: kept up to date on a terminal, and rare in a log."""
    is_live, due, shown = sys.stderr.isatty(), monotonic() + _QUIET_SECONDS, ""

    def show(fraction: float) -> None:
        nonlocal due, shown
        if monotonic() >= due:
            due = monotonic() + (0.1 if is_live else _LOGGED_SECONDS)
            shown = f"wavec: checking, {min(fraction, 0.99):3.0%}"
            print(shown, end="\r" if is_live else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_live and shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)


def _save_witnesses(arguments: Arguments, verdict: Verdict, opened: list[Opened]) -> None:
    """B shares A's file where it has the same names and layouts."""
    paths: dict[str, str] = {}
    for witness in verdict.witnesses():
        position = verdict.sides.index(witness.side)
        if position and verdict.pairing is not None and verdict.pairing.is_plain():
            witness.path = verdict.witnesses()[0].path
        else:
            if witness.pipeline not in paths:
                paths[witness.pipeline] = _witness_path(arguments, witness, len(paths))
                write_output(paths[witness.pipeline], witness.pipeline)
            witness.path = paths[witness.pipeline]
        if position < len(arguments.inputs):
            witness.replay = _replay(arguments, opened[position], witness.path)


def _witness_path(arguments: Arguments, witness: Witness, earlier: int) -> str:
    if arguments.has("--witness"):
        stem, extension = os.path.splitext(arguments.value("--witness"))
        return f"{stem}-{earlier + 1}{extension}" if earlier else stem + extension
    digest = hashlib.sha256(witness.pipeline.encode()).hexdigest()[:8]
    return os.path.join(tempfile.gettempdir(), f"wavec-witness-{digest}.yaml")


def _replay(arguments: Arguments, opened: Opened, witness_path: str) -> str:
    file, compilation = opened
    flags = ["--from", file.format.name] if arguments.has("--from") else []
    if file.format.name in ("hlsl", "glsl"):
        flags += source_words(arguments)
    if file.format.name == "hlsl":
        options = compilation.source
        implied = {"-spirv": options.for_vulkan, "-enable-16bit-types": options.enable_16bit_types}
        flags += [flag for flag, is_on in implied.items() if is_on and flag not in flags]
    return join_command(["wavec", "run", *flags, file.path, "--pipeline", witness_path])
