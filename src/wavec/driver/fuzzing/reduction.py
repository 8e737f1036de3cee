"""What must stay true of a shader while it shrinks."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from wavec.check.reference import Reference, carried_over
from wavec.driver.fuzzing.faults import fault_of, side_of
from wavec.driver.fuzzing.targets import Subject, Target
from wavec.driver.outside_compiler import OutsideProgram, scratch_folder
from wavec.support.diagnostics import CompileError

_STEP_RATIO: Final = 4  # a smaller program that runs this much longer has lost a loop's exit
_LEAST_STEPS: Final = 2000


class Guard:
    """Keeps a shader valid, and free of any undefined behaviour that it did not have at first.

    Otherwise reduction drifts to a program with which a compiler may do anything.
    """

    def __init__(self, original: Reference, for_vulkan: bool | None) -> None:
        self._original = original
        self._for_vulkan = for_vulkan
        self._flaws = original.flaws()
        steps = max((trial.execution.steps for trial in original.trials()), default=0)
        self._budget = max(_STEP_RATIO * steps, _LEAST_STEPS)

    def admit(self, subject: Subject) -> Reference | None:
        try:
            side = side_of(subject, self._for_vulkan)
            cases = [carried_over(case, side.module) for case in self._original.cases]
            for case in cases:
                case.budget = self._budget
            reference = Reference(side, cases)
            return reference if reference.flaws() <= self._flaws else None
        except Exception:  # even a crash of wavec's own only rules this one text out
            return None


def has_symptom(subject: Subject, guard: Guard, target: Target, symptom: str) -> bool:
    reference = guard.admit(subject)
    fault = None if reference is None else fault_of(subject, target, reference)
    return fault is not None and (fault.target.name, fault.symptom) == (target.name, symptom)


def succeeds(command: OutsideProgram, subject: Subject) -> bool:
    with scratch_folder() as folder:
        try:
            command.run([*command.words, subject.save(folder)])
        except CompileError:
            return False
    return True


def self_contained(subject: Subject, for_vulkan: bool | None) -> Subject:
    """With its includes in place, so that they shrink too and the result can be moved."""
    from wavec.shading.preprocessor import render

    if subject.language != "hlsl" or "include" not in subject.text:
        return subject
    result = subject.compilation(for_vulkan).preprocess(subject.file())
    if not result.files:
        return subject
    lines = render(result.tokens).splitlines(keepends=True)
    return replace(subject, text="".join(line for line in lines if not line.startswith("#line")))
