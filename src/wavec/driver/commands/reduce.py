"""`wavec reduce`: shrink a shader while a fault, or the user's command, still holds."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from time import monotonic
from typing import Final

from wavec.check.exploring import shared_wave_sizes
from wavec.check.reducing.reducer import reduce_text
from wavec.check.reference import Reference, usable_cases
from wavec.check.sides import Side
from wavec.driver import status
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.flags.running import wave_size_of
from wavec.driver.flags.source import FROM, SOURCE_FLAGS, input_from, source_words
from wavec.driver.fuzzing.faults import fault_of, side_of
from wavec.driver.fuzzing.reduction import Guard, has_symptom, self_contained, succeeds
from wavec.driver.fuzzing.reports import account, report_text, runnable_test
from wavec.driver.fuzzing.targets import (
    EXTENSIONS,
    TARGET_FLAGS,
    Subject,
    Target,
    targets_from,
    timeout_of,
)
from wavec.driver.outside_compiler import OutsideProgram, profile_of
from wavec.driver.pipeline_files import open_pipeline
from wavec.driver.runtime import deep_recursion
from wavec.driver.streams import STANDARD_STREAM, protect_inputs, write_output
from wavec.run.dispatch import Dispatch, default_wave_size
from wavec.run.pipeline.binding import bind_pipeline
from wavec.support.diagnostics import UsageError, error_at

FLAGS: Final = FlagTable(
    "[FLAGS] SHADER",
    [
        *TARGET_FLAGS,
        Flag("--command", "COMMAND", "shrink while `COMMAND FILE` ends with status 0"),
        Flag("--pipeline", "FILE.yaml", "use the data of a pipeline file, and generate none"),
        Flag("--wave-size", "N", "try only this wave size"),
        Flag("--seed", "N", "generate other inputs (default 0)"),
        Flag("--seconds", "N", "stop after this time, with the smallest shader so far"),
        Flag("-o --output", "STEM", "write STEM.test, STEM.txt and the shader (SHADER.reduced)"),
        FROM,
        *SOURCE_FLAGS,
    ],
)


def run(arguments: Arguments) -> int:
    targets = targets_from(arguments)
    if len(targets) + len(arguments.values("--command")) != 1:
        raise UsageError("reduce takes one of --via, --compiler, --tool and --command")
    path = arguments.only_input()
    if path == STANDARD_STREAM:
        raise UsageError("reduce needs a file, not standard input")
    file = input_from(arguments, path)
    if file.format.name not in EXTENSIONS:
        raise UsageError("reduce shrinks HLSL and GLSL")
    stem, extension = os.path.splitext(path)
    stem = arguments.value("-o") or f"{stem}.reduced"
    outputs = [stem + ending for ending in (extension, ".test", ".txt")]
    protect_inputs([path, *arguments.values("--pipeline")], outputs)
    flags, timeout = tuple(source_words(arguments)), timeout_of(arguments)
    subject = Subject(path, file.source().text, file.format.name, flags, timeout)
    job = _Job(arguments, subject, stem, stem + extension)
    with deep_recursion:
        if targets:
            job.keep_fault(targets[0])
        else:
            job.keep_success(OutsideProgram("--command", arguments.value("--command"), timeout))
    return status.DONE


class _Job:
    def __init__(self, arguments: Arguments, subject: Subject, stem: str, shader_path: str) -> None:
        self._arguments = arguments
        self._subject = subject
        self._stem = stem
        self._shader_path = shader_path

    def keep_fault(self, target: Target) -> None:
        side = self._read(target.for_vulkan)
        cases = self._cases(side, target.for_vulkan)
        if target.via == "amdgpu" and cases[0].wave_size in (32, 64):
            target = replace(target, wave_size=cases[0].wave_size)
        fault = fault_of(self._subject, target, Reference(side, cases))
        if fault is None:
            raise error_at(None, f"nothing to reduce: {target.name} shows no fault in {side.name}")
        case = fault.difference[1].trial.case if fault.difference else cases[0]
        guard = Guard(Reference(side, [case]), target.for_vulkan)
        target, symptom = fault.target, fault.symptom
        small = self._reduce(lambda subject: has_symptom(subject, guard, target, symptom))
        reference = guard.admit(small)
        if reference is None or (fault := fault_of(small, target, reference)) is None:
            raise error_at(None, f"the fault does not show every time; see {self._shader_path}")
        paragraphs, case = account(small, fault, reference)
        self._finish(small, paragraphs, runnable_test(small, reference.side, case))

    def keep_success(self, command: OutsideProgram) -> None:
        """The shader need not be one that wavec can run. If it is, it stays so."""
        guard = None
        try:
            side = self._read(None)
            guard = Guard(Reference(side, self._cases(side, None, most=1)), None)
        except Exception as error:  # it may be wavec's own crash that the command looks for
            if isinstance(error, UsageError) or self._arguments.has("--pipeline"):
                raise
        if not succeeds(command, self._subject):
            raise error_at(None, f"nothing to reduce: {command.name} fails on the whole shader")

        def holds(subject: Subject) -> bool:
            return bool(guard is None or guard.admit(subject)) and succeeds(command, subject)

        small = self._reduce(holds)
        reference = guard.admit(small) if guard else None
        test = runnable_test(small, reference.side, reference.cases[0]) if reference else ""
        self._finish(small, [f"This command succeeds on the shader: {command.command}"], test)

    def _read(self, for_vulkan: bool | None) -> Side:
        subject = self._subject = self_contained(self._subject, for_vulkan)
        side = side_of(subject, for_vulkan)
        self._subject = subject.with_defaults(profile_of(side.module), side.module.entry.name)
        return side

    def _cases(
        self, side: Side, for_vulkan: bool | None, most: int | None = None
    ) -> list[Dispatch]:
        wave_size, path = wave_size_of(self._arguments), self._arguments.value("--pipeline")
        if path:
            pipeline = open_pipeline(path)
            size = wave_size or pipeline.wave_size or default_wave_size(side.module)
            for_vulkan = self._subject.compilation(for_vulkan).source.for_vulkan
            return [bind_pipeline(side.module, pipeline, for_vulkan, size)]
        sizes, seed = shared_wave_sizes([side], wave_size), self._arguments.integer("--seed", 0)
        cases = list(islice(usable_cases(side, sizes, seed), most))
        if not cases:
            raise error_at(None, "no generated input suits the shader; give one with --pipeline")
        return cases

    def _reduce(self, holds: Callable[[Subject], bool]) -> Subject:
        """Each gain is saved at once, so that an interrupted run keeps it."""
        end = monotonic() + (self._arguments.integer("--seconds", 0, minimum=1) or math.inf)

        def is_gain(text: str) -> bool:
            if is_kept := holds(replace(self._subject, text=text)):
                write_output(self._shader_path, text)
            return is_kept

        text = reduce_text(self._subject.text, is_gain, lambda: monotonic() < end)
        write_output(self._shader_path, text)
        return replace(self._subject, name=self._shader_path, text=text)

    def _finish(self, small: Subject, paragraphs: list[str], test: str) -> None:
        report, paths = report_text(paragraphs, small), [self._shader_path]
        for ending, content in ((".test", test), (".txt", report)):
            if content:
                write_output(self._stem + ending, content)
                paths.append(self._stem + ending)
        before, after = (len(each.text.splitlines()) for each in (self._subject, small))
        summary = f"From {before} lines to {after}. Wrote {', '.join(paths)}"
        write_output(STANDARD_STREAM, f"{report}\n{summary}\n")
