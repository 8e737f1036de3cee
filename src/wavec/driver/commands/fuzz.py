"""`wavec fuzz`: test wavec, or another compiler, on generated programs."""

from __future__ import annotations

import math
from concurrent.futures import BrokenExecutor
from time import monotonic
from typing import Final

from wavec.check.fuzzing.programs import DEFAULT_SIZE, LANGUAGES
from wavec.driver import status
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.flags.source import SOURCE_FLAGS, compilation_from, source_words
from wavec.driver.fuzzing.campaign import Plan, run_campaign
from wavec.driver.fuzzing.tally import Tally
from wavec.driver.fuzzing.targets import (
    OWN_TARGETS,
    TARGET_FLAGS,
    Target,
    own_target,
    targets_from,
    timeout_of,
)
from wavec.driver.progress import progress_bar
from wavec.driver.streams import STANDARD_STREAM, write_output
from wavec.driver.workers import cluster_workers, local_workers, usable_cores
from wavec.support.diagnostics import UsageError, error_at

_DEFAULT_COUNT: Final = 100
_ENDLESS: Final = 2**31 - 1
_DEFAULT_FOLDER: Final = "findings"
_LARGEST_SIZE: Final = 1000

FLAGS: Final = FlagTable(
    "[FLAGS]",
    [
        *TARGET_FLAGS,
        Flag("--seed", "N", "the seed of the first program (default 0)"),
        Flag("--count", "N", f"how many programs to try (default {_DEFAULT_COUNT})"),
        Flag("--seconds", "N", "start no more programs after this time"),
        Flag("--language", "NAME", "generate only hlsl, or only glsl"),
        Flag("--size", "N", f"about how many statements a program has (default {DEFAULT_SIZE})"),
        Flag("--print", "", "print the first program, and test nothing"),
        Flag("-o --output", "FOLDER", f"where to save what fails (default: {_DEFAULT_FOLDER})"),
        Flag("-j --jobs", "N", "use this many processes (default: one for each core)"),
        Flag("--scheduler", "ADDRESS", "use the workers of this Dask scheduler"),
        *SOURCE_FLAGS,
    ],
)


def run(arguments: Arguments) -> int:
    plan, first = _plan(arguments), arguments.integer("--seed", 0)
    if arguments.has("--print"):
        write_output(STANDARD_STREAM, plan.program(first).text)
        return status.DONE
    is_open_ended = arguments.has("--seconds") and not arguments.has("--count")
    count = _ENDLESS if is_open_ended else arguments.integer("--count", _DEFAULT_COUNT, minimum=1)
    seconds = arguments.integer("--seconds", 0, minimum=1) or math.inf
    processes = min(arguments.integer("-j", usable_cores(), minimum=1), count)
    address, tally = arguments.value("--scheduler"), Tally(arguments.value("-o", _DEFAULT_FOLDER))
    with cluster_workers(address) if address else local_workers(processes) as workers:
        end, seeds = monotonic() + seconds, range(first, first + min(count, _ENDLESS))
        try:
            with progress_bar("Fuzzing", None if is_open_ended else count) as advance:
                for result in run_campaign(plan, seeds, workers, lambda: monotonic() < end):
                    tally.add(result)
                    advance()
        except BrokenExecutor:
            seed = first + tally.languages.total()
            raise error_at(None, f"a worker died, on seed {seed} or one soon after") from None
        finally:
            if tally.languages:
                write_output(STANDARD_STREAM, tally.report([each.name for each in plan.targets]))
    return status.FAILED if tally.groups else status.DONE


def _plan(arguments: Arguments) -> Plan:
    if arguments.inputs:
        raise UsageError("fuzz takes no files: it makes its own programs")
    if compilation_from(arguments).source.stage not in ("", "compute"):
        raise UsageError("the programs are compute shaders, so -T needs a profile like cs_6_6")
    size = arguments.integer("--size", DEFAULT_SIZE, minimum=1)
    if size > _LARGEST_SIZE:
        raise UsageError(f"--size is at most {_LARGEST_SIZE}")
    targets = targets_from(arguments) or [own_target(name, arguments) for name in OWN_TARGETS]
    flags = tuple(source_words(arguments))
    return Plan(tuple(targets), _languages(arguments, targets), size, flags, timeout_of(arguments))


def _languages(arguments: Arguments, targets: list[Target]) -> tuple[str, ...]:
    has_compiler = any(target.compiler for target in targets)
    if not arguments.has("--language"):
        return ("hlsl",) if has_compiler else LANGUAGES
    language = arguments.choice("--language", LANGUAGES)
    if has_compiler and language != "hlsl":
        raise UsageError("--compiler takes HLSL; for a GLSL compiler, use --tool with {in.comp}")
    return (language,)
