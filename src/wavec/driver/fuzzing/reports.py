"""What goes into a bug report: a `.test` file with the right results, and a short text."""

from __future__ import annotations

import shlex
from typing import Any, Final

from wavec.check.exploring import Settings
from wavec.check.reference import Reference
from wavec.check.refinement import compare
from wavec.check.sides import Side, copy_case
from wavec.driver.command_lines import join_command
from wavec.driver.fuzzing.faults import Fault, cause_of
from wavec.driver.fuzzing.targets import EXTENSIONS, Subject
from wavec.driver.version import VERSION
from wavec.run.dispatch import Dispatch
from wavec.run.pipeline.model import EXACT, FLOAT_ULP
from wavec.run.pipeline.writing import pipeline_document, pipeline_text

_FLOAT_RULE: Final = {"Rule": FLOAT_ULP, "ULPT": 8}


def runnable_test(subject: Subject, side: Side, case: Dispatch) -> str:
    """It expects what the source leaves in each buffer that it may write."""
    after = copy_case(case)
    side.execute(after, None)
    document = pipeline_document(side.module, case)
    resources = document["DescriptorSets"][0]["Resources"]
    writable = {resource["Name"] for resource in resources if resource["Kind"].startswith("RW")}
    rules: list[dict[str, Any]] = []
    for buffer in pipeline_document(side.module, after)["Buffers"]:
        if (name := buffer["Name"]) in writable:
            expected = f"Expected_{name}"
            document["Buffers"].append({**buffer, "Name": expected})
            rule = _FLOAT_RULE if buffer["Format"].startswith("Float") else {"Rule": EXACT}
            rules.append({"Result": name, **rule, "Actual": name, "Expected": expected})
    source = f"source{EXTENSIONS[subject.language]}"
    compile = "%dxc_target {} -Fo" if subject.language == "hlsl" else "%glslc_target {} -o"
    flags = shlex.join(subject.flags)  # lit reads RUN lines alike on every system
    lines = [
        f"#--- {source}",
        subject.text,
        "//--- pipeline.yaml",
        pipeline_text({**document, "Results": rules}) + "...",
        "#--- end",
        "",
        *["# REQUIRES: Vulkan"] * (subject.language == "glsl" or "-spirv" in subject.flags),
        "# RUN: split-file %s %t",
        f"# RUN: {compile.format(flags)} %t.o %t/{source}",
        "# RUN: %offloader %t/pipeline.yaml %t.o",
    ]
    return "\n".join(lines) + "\n"


def account(subject: Subject, fault: Fault, reference: Reference) -> tuple[list[str], Dispatch]:
    """Paragraphs about the fault, and the plainest input that still shows it."""
    title = f"{fault.target.name}: {cause_of(fault, subject, reference)}"
    how = f"Found by wavec {VERSION} with: {join_command([*fault.target.words(), *subject.flags])}"
    if fault.difference is not None:
        other, mismatch = fault.difference
        case = mismatch.trial.case
        verdict = compare(reference.side, other, Settings(0, case.wave_size, case))
        if verdict.difference is not None:
            return [title, how, str(verdict)], verdict.difference.mismatch.trial.case
    return [title, how, fault.details], reference.cases[0]


def report_text(paragraphs: list[str], subject: Subject) -> str:
    """The source goes last, with the line numbers that the paragraphs refer to."""
    lines = [f"{n:4}  {line}".rstrip() for n, line in enumerate(subject.text.splitlines(), 1)]
    return "\n\n".join([*paragraphs, "\n".join([f"{subject.name}:", *lines])]) + "\n"
