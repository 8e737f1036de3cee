"""Trying the program of each seed on each target, on any workers."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Final

from wavec.check.fuzzing.features import FEATURES, NARROW, TEXTURES
from wavec.check.fuzzing.programs import Program, generate
from wavec.check.reference import Reference
from wavec.driver.fuzzing.faults import cause_of, failure, fault_of, side_of
from wavec.driver.fuzzing.targets import EXTENSIONS, Subject, Target
from wavec.driver.runtime import deep_recursion
from wavec.driver.workers import Workers
from wavec.run.pipeline.writing import pipeline_document
from wavec.support.diagnostics import UsageError

_PROFILE: Final = "cs_6_6"
_BATCH: Final = 4  # seeds in one task
_LEVELS: Final = ("3", "3", "3", "3", "s", "1", "0", "0")
_MACHINES: Final = (("gfx900", 64), ("gfx1010", 32), ("gfx1030", 32), ("gfx1030", 64))
_SMALL_WAVES: Final = (4, 8, 8, 16)


@dataclass(frozen=True)
class Plan:
    """What each seed is to go through. Seeds take the languages in turn."""

    targets: tuple[Target, ...]
    languages: tuple[str, ...]
    size: int
    flags: tuple[str, ...] = ()  # for the source
    timeout: int = 0

    def program(self, seed: int) -> Program:
        is_portable = not all(target.via for target in self.targets)
        features = set(FEATURES)
        if not all(target.has_textures for target in self.targets):
            features.remove(TEXTURES)
        if any(re.fullmatch(r"cs_(5_\d|6_[01])", flag) for flag in self.flags):
            features.remove(NARROW)
        language = self.languages[seed % len(self.languages)]
        return generate(seed, language, self.size, is_portable, features)

    def subject(self, program: Program) -> Subject:
        name = f"seed-{program.seed}{EXTENSIONS[program.language]}"
        flags = (*self.flags, *(flag for flag in program.flags if flag not in self.flags))
        subject = Subject(name, program.text, program.language, flags, self.timeout)
        return subject.with_defaults(_PROFILE)


@dataclass(frozen=True)
class Finding:
    """`target` is None if the fault shows as soon as wavec reads and runs the source."""

    subject: Subject
    target: Target | None
    cause: str
    details: str
    pipeline: dict[str, Any] | None = None


@dataclass
class Result:
    language: str
    findings: list[Finding] = field(default_factory=list)


def try_seed(plan: Plan, seed: int) -> Result:
    program, random = plan.program(seed), Random(f"settings {seed}")
    subject, result = plan.subject(program), Result(program.language)
    level, (mcpu, wave_size) = random.choice(_LEVELS), random.choice(_MACHINES)
    if any(target.mcpu for target in plan.targets):
        wave_size = 64
    try:
        # The programs' buffers have one layout in both APIs, so one reading serves all targets.
        side = side_of(subject, None)
        sizes = enumerate((wave_size, random.choice(_SMALL_WAVES)))
        reference = Reference(side, [program.case(side.module, n, size) for n, size in sizes])
        flaws = ", ".join(sorted(reference.flaws()))
    except UsageError:
        raise
    except Exception as error:
        failed = failure(Target(), error)
        return Result(program.language, [Finding(subject, None, failed.symptom, failed.details)])
    if flaws:
        return Result(program.language, [Finding(subject, None, "is not well defined", flaws)])
    for target in plan.targets:
        target = replace(target, level=target.level or level)
        if target.via == "amdgpu":
            target = replace(target, mcpu=target.mcpu or mcpu, wave_size=wave_size)
        if (fault := fault_of(subject, target, reference)) is not None:
            case = fault.difference[1].trial.case if fault.difference else reference.cases[0]
            cause = cause_of(fault, subject, reference)
            pipeline = pipeline_document(side.module, case)
            result.findings.append(Finding(subject, fault.target, cause, fault.details, pipeline))
    return result


def _try_seeds(plan: Plan, seeds: range) -> list[Result]:
    with deep_recursion:
        return [try_seed(plan, seed) for seed in seeds]


def run_campaign(
    plan: Plan, seeds: range, workers: Workers, may_go_on: Callable[[], bool]
) -> Iterator[Result]:
    """In the order of the seeds, so that the number of workers changes nothing."""
    waiting: deque[Future[list[Result]]] = deque()
    for start in range(0, len(seeds), _BATCH):
        if not may_go_on():
            break
        waiting.append(workers.executor.submit(_try_seeds, plan, seeds[start : start + _BATCH]))
        while waiting and (waiting[0].done() or len(waiting) >= 2 * workers.count):
            yield from waiting.popleft().result()
    for future in waiting:
        yield from future.result()
