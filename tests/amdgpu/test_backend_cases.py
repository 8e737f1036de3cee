"""The shared cases as machine code: wavec's own, and llc's as a witness for the emulator."""

import pytest
from amdgpu_tools import GFX900, GFX1010, GFX1030, TARGETS, TRIPLE, assemble, flags, parse
from oracles.tools import Tool

from wavec.amdgpu import abi
from wavec.amdgpu.backend import Options, compile_module
from wavec.amdgpu.isa.layout import lay_out
from wavec.amdgpu.isa.printer import format_program
from wavec.driver.formats import amdgpu, llvm
from wavec.driver.testing import PASSED, Route, Verdict, run_test


def target_for(case_file, choices):
    """One that depends on the name alone, so that the cases share the targets out."""
    return choices[sum(case_file.stem.encode()) % len(choices)]


def compiled_by_llc(module, compilation, target):
    """llc's code, with the bindings that only wavec's metadata records."""
    text = llvm.write(module, compilation)
    program = parse.__wrapped__(Tool("llc")(f"-mtriple={TRIPLE}", *flags(target), input=text))
    module.robust = False
    recorded = abi.arguments_metadata(abi.default_signature(module))
    for entry, more in zip(
        program.kernel_metadata(module.entry.name)[".args"], recorded, strict=False
    ):
        entry |= {key: value for key, value in more.items() if key.startswith(".wavec_")}
    return program


def verdict_with(monkeypatch, case_file, target, compile_program):
    monkeypatch.setattr(amdgpu, "compile_program", compile_program)
    return run_test(str(case_file), Route(target.wave_size, via="amdgpu"))


def test_llc_s_code_gives_the_expected_results(monkeypatch, case_file):
    target = target_for(case_file, TARGETS)
    verdict = verdict_with(monkeypatch, case_file, target, lambda *a: compiled_by_llc(*a, target))
    assert verdict == Verdict(PASSED)


@pytest.mark.parametrize("choices", [[GFX900], [GFX1010, GFX1030, TARGETS[-1]]], ids=["9", "10"])
def test_our_code_is_right_and_encoded_as_llvm_mc_does(monkeypatch, tmp_path, case_file, choices):
    target, programs = target_for(case_file, choices), []

    def compile_program(module, _):
        options = Options(target.processor, target.wave_size, verifies=True)
        programs.append(compile_module(module, options))
        return programs[-1]

    assert verdict_with(monkeypatch, case_file, target, compile_program) == Verdict(PASSED)
    output = tmp_path / "kernel.o"
    assemble(format_program(programs[0]), target, "-filetype=obj", "-o", output)
    if not programs[0].data:  # whose address llvm-mc leaves to a linker
        assert lay_out(programs[0]).code in output.read_bytes()
