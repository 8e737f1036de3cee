"""Running one `.test` file, from its source to its verdict."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Final

from wavec.driver.compilation import Compilation
from wavec.driver.flags.source import compilation_from, parse_source_flags
from wavec.driver.formats import FORMATS, Input
from wavec.driver.outside_compiler import OutsideCompiler, scratch_folder
from wavec.driver.round_trip import quiet, read_back, written
from wavec.driver.running import runner_for
from wavec.driver.runtime import deep_recursion
from wavec.driver.streams import read_source, write_output
from wavec.ir.module import Module
from wavec.passes.specialize import specialize
from wavec.run.dispatch import (
    DEFAULT_BUDGET,
    DEFAULT_WAVE_SIZE,
    RunError,
    allowed_wave_sizes,
    default_wave_size,
)
from wavec.run.pipeline.binding import bind_pipeline
from wavec.run.pipeline.model import Pipeline
from wavec.run.pipeline.reading import read_pipeline
from wavec.run.pipeline.results import broken_rules, dump_data
from wavec.run.suite.conditions import Platform
from wavec.run.suite.matching import match_checks
from wavec.run.suite.script import Run, Script, Unsupported
from wavec.support.diagnostics import CompileError, UsageError

PASSED: Final = "passed"
FAILED: Final = "failed"
SKIPPED: Final = "skipped"

# What a test's compile line may say that only concerns the binary.
_OUTPUT_FLAGS: Final = ("-O0", "-O1", "-O2", "-O3", "-Od", "-Zi", "-Vd", "-Qembed_debug")


@dataclass(frozen=True)
class Route:
    """How a test's shader gets to an engine."""

    wave_size: int | None = None
    engine: str | None = None
    via: str = ""  # the name of a format
    compiler: OutsideCompiler | None = None
    budget: int = DEFAULT_BUDGET

    def apis(self) -> list[bool]:
        """The values of `Platform.for_vulkan` that it can serve, the preferred one first."""
        if self.compiler is not None:
            return [self.compiler.is_for_vulkan]
        fixed = FORMATS[self.via].for_vulkan if self.via else None
        return [False, True] if fixed is None else [fixed]


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str = ""


def run_test(path: str, route: Route) -> Verdict:
    """Whatever is wrong with the file is part of the verdict."""
    warnings: list[str] = []
    try:
        with deep_recursion:
            script = Script(read_source(path))
            plan = script.plan(route.apis(), route.wave_size or DEFAULT_WAVE_SIZE)
            for run in plan.runs:
                pipeline = read_pipeline(script.source, *script.parts[run.pipeline])
                warnings += map(str, pipeline.warnings)
                if plan.other_tools and not run.checks and not pipeline.rules:
                    raise Unsupported(f"only `{plan.other_tools[0]}` could judge it")
                if faults := _faults(script, run, pipeline, plan.platform, route):
                    return Verdict(FAILED, "\n".join([*faults, *warnings]))
    except Unsupported as reason:
        return Verdict(SKIPPED, str(reason))
    except (CompileError, RunError, UsageError, OSError) as error:
        return Verdict(FAILED, str(error))
    return Verdict(PASSED, "\n".join(warnings))


def _faults(
    script: Script, run: Run, pipeline: Pipeline, platform: Platform, route: Route
) -> list[str]:
    module, for_vulkan = _module(script, run, pipeline, platform, route)
    size = _wave_size(module, pipeline, platform, route)
    dispatch = bind_pipeline(module, pipeline, for_vulkan, size)
    dispatch.budget = route.budget
    printed: list[str] = []
    dispatch.on_print = printed.append
    outcome = runner_for(module).run(dispatch, route.engine)
    faults = broken_rules(pipeline)
    if run.checks:
        output = "".join(printed) + dump_data(list(pipeline.data.values()))
        try:
            match_checks(script.source, run.checks, output)
        except CompileError as error:
            faults.append(str(error))
    return [*faults, *map(str, outcome.warnings())] if faults else []


def _wave_size(module: Module, pipeline: Pipeline, platform: Platform, route: Route) -> int:
    if route.wave_size is None and pipeline.wave_size is not None:
        return pipeline.wave_size
    size = platform.wave_size
    is_asked_for = route.wave_size is not None or size != DEFAULT_WAVE_SIZE
    if is_asked_for and size in allowed_wave_sizes(module):
        return size
    return default_wave_size(module, size)


def _save_parts(script: Script, folder: str) -> None:
    """They may include each other. One whose name would leave the folder is left out."""
    for name in script.parts:
        if all(re.fullmatch(r"\w[\w.+-]*", step) for step in name.split("/")):
            path = os.path.join(folder, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_output(path, script.part(name))


def _module(
    script: Script, run: Run, pipeline: Pipeline, platform: Platform, route: Route
) -> tuple[Module, bool]:
    """The shader at the end of the route, and whether it has Vulkan's bindings."""
    with scratch_folder() as folder:
        _save_parts(script, folder)
        flags = [flag.replace("%t", folder) for flag in run.flags]
        if route.compiler is not None:
            file = route.compiler.compile(os.path.join(folder, run.source), flags, run.language)
            return quiet(Compilation()).read(file), bool(file.format.for_vulkan)
        arguments = parse_source_flags([flag for flag in flags if flag not in _OUTPUT_FLAGS])
        compilation = quiet(compilation_from(arguments))
        options = compilation.source
        options.entry = options.entry or pipeline.entry
        options.stage = options.stage or pipeline.stage
        options.for_vulkan = platform.for_vulkan
        options.include_folders.append(folder)
        # Blank lines give messages the line numbers of the test itself.
        text = "\n" * (script.first_line(run.source) - 1) + script.part(run.source)
        module = compilation.read(Input(script.source.path, text.encode(), FORMATS[run.language]))
    if route.via == "amdgpu":  # machine code is for one wave size
        compilation.wave_size = _wave_size(module, pipeline, platform, route)
        if compilation.wave_size not in (32, 64):
            raise Unsupported(f"AMDGPU has no waves of {compilation.wave_size} lanes")
        if pipeline.flushes_denormals:
            compilation.dxil.denormals = "ftz"
    if route.via and not FORMATS[route.via].specializable:
        specialize(module, pipeline.spec_constants)
    if route.via:
        compilation.optimize(module)
        module = read_back(written(module, compilation, FORMATS[route.via]), module, compilation)
    return module, platform.for_vulkan
