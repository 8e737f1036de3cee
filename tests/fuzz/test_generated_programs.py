"""The generator's promises, judged by the checker, by other compilers and by a Vulkan driver."""

import runpy
from pathlib import Path

import pytest

from wavec.check.fuzzing import forms
from wavec.check.fuzzing.programs import LANGUAGES, generate
from wavec.check.reference import Reference
from wavec.driver.fuzzing.faults import side_of
from wavec.driver.fuzzing.targets import EXTENSIONS, Subject

pytestmark = pytest.mark.usefixtures("deep_stack")


def reference_of(program, wave_sizes):
    name = f"program{EXTENSIONS[program.language]}"
    side = side_of(Subject(name, program.text, program.language, program.flags), True)
    return Reference(side, [program.case(side.module, *each) for each in enumerate(wave_sizes)])


def results(reference):
    return [
        {variable.binding.index: bytes(buffer.data) for (variable, _), buffer in buffers.items()}
        for buffers in (trial.execution.buffers for trial in reference.trials())
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_program_is_well_defined_and_means_the_same_in_both_languages(seed):
    hlsl, glsl = (reference_of(generate(seed, name), (4, 32, 8, 64)) for name in LANGUAGES)
    assert hlsl.flaws() == glsl.flaws() == set()
    assert results(hlsl) == results(glsl)


@pytest.mark.parametrize("seed", range(20, 26))
def test_the_order_of_waves_and_lanes_changes_nothing(seed):
    forward, shuffled = (reference_of(generate(seed, "hlsl"), (4,)) for _ in range(2))
    shuffled.cases[0].schedule = 7
    assert results(forward) == results(shuffled)


def test_a_seed_decides_the_program():
    assert generate(5, "hlsl") == generate(5, "hlsl")
    assert len({generate(seed, "hlsl").text for seed in range(50)}) == 50


def test_programs_have_what_breaks_compilers():
    text = "".join(generate(seed, "hlsl").text for seed in range(200))
    wanted = ["switch (", "continue;", "return;", "while (todo", "inout ", "GroupSync", "QuadRead"]
    wanted += ["int16_t(", "Rows[Bias", "transpose(m)", "Raw.Store2", "Add(Typed[", "Xor(Grid["]
    wanted += [form.partition("(")[0] for table in forms.WAVE.values() for form in table]
    assert [word for word in wanted if word not in text] == []


@pytest.mark.parametrize("seed", range(3))
def test_other_compilers_accept_the_programs(seed, dxc, tool):
    program = generate(seed, "hlsl", 60)
    assert dxc.compile(program.text, "-T", "cs_6_6", *program.flags)
    flags = ("--target-env=vulkan1.3", "-fshader-stage=compute", "-S", "-o", "-", "-")
    assert "OpEntryPoint" in tool("glslc")(*flags, input=generate(seed, "glsl", 60).text)


def test_a_vulkan_driver_agrees_with_the_interpreter(lavapipe):
    script = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "fuzz_on_vulkan.py")
    assert [script["problem"](seed, lavapipe.device.subgroup_size) for seed in range(6)] == [""] * 6
