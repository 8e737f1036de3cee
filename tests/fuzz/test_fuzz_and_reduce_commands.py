"""`wavec fuzz` and `wavec reduce`, on wavec, on a tool with a planted fault, and on DXC."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

from wavec.driver.command_lines import join_command, split_command
from wavec.driver.commands import fuzz
from wavec.driver.fuzzing import targets, watchdog
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.passes import pipelines

SUMS = """\
RWStructuredBuffer<uint> Data : register(u0);
uint twice(uint x) { return x * 2; }
[numthreads(4, 1, 1)]
void main(uint t : SV_GroupIndex) {
  uint x = twice(Data[t]);
  for (uint i = 0; i < 3; i++) {
    if (t + i > 1) { x += WaveActiveSum(t + 1); }
  }
  Data[t] = x;
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sums.hlsl").write_text(SUMS)


def script(text, *words):
    Path("script.py").write_text(f"import sys\nfrom pathlib import Path\n{text}\n")
    return join_command([sys.executable, "-S", str(Path("script.py").resolve()), *words])


def wrong_tool(extension="hlsl", old="WaveActiveSum", new="WaveActiveMax"):
    body = f"Path(sys.argv[2]).write_text(Path(sys.argv[1]).read_text().replace({old!r}, {new!r}))"
    return script(body, f"{{in.{extension}}}", f"{{out.{extension}}}")


def test_wavec_passes_on_every_target(cli):
    done = cli("fuzz", "--count", 6, "-j", 1)
    targets = "spirv, dxil, llvm, hlsl, glsl and amdgpu"
    assert done.out == f"6 programs (3 GLSL, 3 HLSL) on {targets}: none failed\n"
    assert done.status == 0
    assert not Path("findings").exists()


def test_a_campaign_can_be_bounded_by_time_alone(cli, monkeypatch):
    clock = iter((0, 0, 0, 5))
    monkeypatch.setattr(fuzz, "monotonic", lambda: next(clock))
    done = cli("fuzz", "--seconds", 5, "--via", "spirv", "-j", 1)
    assert done.out == "8 programs (4 GLSL, 4 HLSL) on spirv: none failed\n"


def test_findings_are_the_same_on_any_workers(cli):
    from distributed import LocalCluster

    tool = script("1 / 0", "{in.hlsl}{out.hlsl}")
    words = ("fuzz", "--count", 9, "--language", "hlsl", "--tool", tool)
    alone = cli(*words, "-j", 1)
    assert alone.status == 1
    assert alone.out.endswith("9 failed, with 1 cause\n")
    assert cli(*words, "-j", 2).out == alone.out
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert cli(*words, "--scheduler", cluster.scheduler_address).out == alone.out


def test_a_finding_reduces_by_the_command_that_is_printed(cli):
    tool = wrong_tool("comp", "subgroupExclusiveAdd", "subgroupInclusiveAdd")
    found = cli("fuzz", "--count", 8, "--size", 6, "-j", 1, "--language", "glsl", "--tool", tool)
    assert found.status == 1
    line = next(line for line in found.out.splitlines() if "wavec reduce" in line)
    assert cli(*split_command(line)[1:]).status == 0
    small = Path("findings/cause-1.reduced.comp").read_text()
    assert "subgroupExclusiveAdd" in small
    assert len(small.splitlines()) < 20
    assert cli("test", "findings/cause-1.reduced.test").out.endswith(
        "1 passed, 0 failed, 0 skipped\n"
    )


def test_the_pass_at_fault_is_named_once_for_all_targets(cli, monkeypatch):
    def optimize(module, level, observer):
        for op in walk(module.entry.body):
            op.info = ops.SUB if op.info is ops.XOR and op.type.bits > 1 else op.info
        if observer is not None:
            observer.after("wrong", module)
        right(module, level, observer)

    right = pipelines.optimize
    monkeypatch.setattr(targets, "rehearsed", lambda task, seconds: None)
    monkeypatch.setattr(pipelines, "optimize", optimize)
    done = cli("fuzz", "--count", 8, "-j", 1, "--via", "spirv,dxil")
    assert done.out.startswith("dxil and spirv: wrong results, from the pass wrong (")
    assert done.out.endswith("with 1 cause\n")


@pytest.mark.parametrize(
    ("fault", "cause"), [("while True: pass", "took more than _ s"), ("os._exit(7)", "died")]
)
def test_a_hang_or_a_death_of_wavec_is_a_finding(cli, monkeypatch, fault, cause):
    Path("faulty.py").write_text(f"import os\ndef compile(subject, target):\n    {fault}\n")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "faulty", raising=False)
    monkeypatch.setattr(targets, "_try_compiling", import_module("faulty").compile)
    watchdog.end_idle_processes()
    done = cli("fuzz", "--count", 1, "--size", 1, "--via", "spirv", "--timeout", 2)
    assert done.out.startswith(f"spirv: does not compile: wavec {cause}")
    assert (done.status, "--timeout 2" in done.out) == (1, True)


def test_the_waterfall_fault_of_dxc_is_found(cli, dxc):
    done = cli("fuzz", "--count", 24, "-j", 1, "--compiler", join_command([*dxc.command]))
    assert "a wave operation in a loop runs with other lanes" in done.out


def test_reduce_writes_a_test_with_the_right_results_and_a_report(cli):
    done = cli("reduce", "sums.hlsl", "--tool", wrong_tool(), "-o", "bug")
    assert done.status == 0
    small = Path("bug.hlsl").read_text()
    assert "WaveActiveSum" in small
    assert not any(word in small for word in ("twice", "for (", "if ("))
    assert "wrong results" in Path("bug.txt").read_text()
    assert Path("sums.hlsl").read_text() == SUMS
    assert cli("test", "bug.test").status == 0
    Path("bug.test").write_text(Path("bug.test").read_text().replace("ActiveSum", "ActiveMax"))
    assert cli("test", "bug.test").status == 1


def test_a_shader_stays_valid_and_defined_under_a_command(cli):
    Path("parts.hlsli").write_text(SUMS)
    Path("whole.hlsl").write_text('#include "parts.hlsli"\n')
    command = script("sys.exit('Data[t] = x' not in Path(sys.argv[1]).read_text())")
    assert cli("reduce", "whole.hlsl", "--command", command).status == 0
    assert "Wave" not in Path("whole.reduced.hlsl").read_text()
    assert cli("check", "whole.reduced.hlsl").status == 0


def test_text_that_wavec_cannot_read_is_reduced_under_a_command(cli):
    Path("odd.hlsl").write_text("junk here;\nneedle;\nmore { junk; }\n")
    command = script("sys.exit('needle' not in Path(sys.argv[1]).read_text())")
    assert cli("reduce", "odd.hlsl", "--command", command).status == 0
    assert Path("odd.reduced.hlsl").read_text() == "needle;\n"


def test_there_is_nothing_to_reduce_without_a_fault(cli):
    done = cli("reduce", "sums.hlsl", "--via", "spirv", "--wave-size", 4)
    assert (done.status, "nothing to reduce" in done.err) == (1, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("fuzz", "sums.hlsl"), "takes no files"),
        (("fuzz", "--via", "msl"), "--via"),
        (("fuzz", "-T", "ps_6_0"), "compute shaders"),
        (("fuzz", "--size", "1001"), "at most"),
        (("fuzz", "--tool", sys.executable), "{in.EXT}"),
        (("fuzz", "--language", "glsl", "--compiler", sys.executable), "takes HLSL"),
        (("reduce", "sums.hlsl"), "one of --via"),
        (("reduce", "sums.hlsl", "--via", "dxil", "-o", "sums"), "sums.hlsl"),
    ],
)
def test_bad_usage(cli, words, message):
    done = cli(*words)
    assert (done.status, message in done.err) == (2, True)
