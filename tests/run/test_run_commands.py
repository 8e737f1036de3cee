"""`wavec run`, `wavec test` and `Shader.run`, on HLSL."""

import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from lit.BooleanExpression import BooleanExpression

import wavec
from wavec.driver import command_lines
from wavec.driver.command_lines import join_command, split_command
from wavec.run.suite.conditions import holds

CASES = Path(__file__).parent.parent / "cases"
SCALE = """
StructuredBuffer<float> In;
RWStructuredBuffer<float> Out;
cbuffer Settings { float gain; float2x2 m; };
[numthreads(4, 1, 1)]
void main(uint t : SV_DispatchThreadID) {
  if (t != 2)
    Out[t] = WavePrefixSum(In[t]) * gain + m[0][1];
}
"""
ONES = np.ones(4, np.float32)
TEST = """#--- source.hlsl
RWStructuredBuffer<uint> Out : register(u0);
[numthreads(1, 1, 1)] void main() { Out[0] = WaveGetLaneCount(); }
//--- pipeline.yaml
Shaders: [{Stage: Compute, Entry: main}]
Buffers: [{Name: Out, Format: UInt32, FillSize: 4}]
DescriptorSets:
  - Resources: [{Name: Out, Kind: RWStructuredBuffer, DirectXBinding: {Register: 0, Space: 0}}]
#--- end
# RUN: split-file %s %t
# RUN: %dxc_target -T cs_6_0 -Fo %t.o %t/source.hlsl
# RUN: %offloader %t/pipeline.yaml %t.o | FileCheck %s
# RUN: obj2yaml %t.o | FileCheck %s --check-prefix=OBJ
"""


def write(path, text):
    path.write_text(text)
    return path


def load(text):
    return wavec.loads(text, format="hlsl")


@pytest.mark.parametrize("wave_size", [8, 32, 64, 128])
def test_case(cli, case_file, wave_size):
    result = cli("test", "--engine", "reference", "--wave-size", wave_size, case_file)
    assert (result.out, result.status) == ("1 passed, 0 failed, 0 skipped\n", 0)


def test_folder_in_parallel_through_a_format(cli):
    count = len(list(CASES.glob("*.test")))
    assert (
        cli("test", "-j", 2, "--via", "wir", CASES).out == f"{count} passed, 0 failed, 0 skipped\n"
    )


@pytest.mark.parametrize(
    ("lines", "tally"),
    [
        ("CHECK: [ 32 ]\nXFAIL: *", "1 passed"),
        ("CHECK: [ 31 ]", "1 failed"),
        ("CHECK: [ 64 ]\nREQUIRES: Half, WaveSize_64 && (!Vulkan || Int64)", "1 passed"),
        ("CHECK: [ 32 ]\nUNSUPPORTED: !Vulkan", "1 passed"),
        ("CHECK: [ 32 ]\nREQUIRES: Metal", "1 skipped"),
        ("CHECK: [ 32 ]\nREQUIRES: Half &&", "1 failed"),
    ],
)
def test_directives(cli, tmp_path, lines, tally):
    result = cli("test", write(tmp_path / "a.test", TEST + lines))
    assert tally in result.out.splitlines()[-1]
    assert result.status == (tally == "1 failed")


@pytest.mark.parametrize(
    ("old", "new", "tally"),
    [
        ("-T cs_6_0", "%if !Vulkan %{ %if Half %{ -T cs_6_0 %} %} %else %{ -bad %}", "1 passed"),
        ("# RUN: %dxc_target", "# DEFINE: %{cc} = %dxc_target\n# RUN: %{cc}", "1 passed"),
        ("%dxc_target", "%if DXC %{ %dxc_target %} %else %{ true %}", "1 passed"),
        ("//--- pipe", '#include "a/b.h"\n//--- a/b.h\n//--- pipe', "1 passed"),
        ("FileCheck %s\n", "FileCheck %s --implicit-check-not Format\n", "1 failed"),
        ("FileCheck %s\n", "FileCheck %s --implicit-check-not=Float\n", "1 passed"),
        ("FileCheck %s\n", "FileCheck --match-full-lines %s\n", "1 failed"),
        ("FileCheck %s\n", "FileCheck %s -DN=32 --check-prefix N\nN: [ [[N]] ]\n", "1 passed"),
        ("FileCheck %s\n", "FileCheck %s --ignore-case\n", "1 skipped"),
        ("RUN:", "", "1 failed"),
    ],
)
def test_run_lines(cli, tmp_path, old, new, tally):
    result = cli("test", write(tmp_path / "a.test", TEST.replace(old, new) + "CHECK: [ 32 ]"))
    assert tally in result.out.splitlines()[-1], result.out


@pytest.mark.parametrize("condition", ["a || b && c", "!a && b || !(b || c)", "!!a && (c)"])
def test_conditions_mean_what_they_do_to_lit(condition):
    for features in map(set, product("a-", "b-", "c-")):
        expected = BooleanExpression.evaluate(condition, features)
        assert holds(condition, features.__contains__, None) == expected


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r'"C:\Program Files\dxc.exe" -spirv', [r"C:\Program Files\dxc.exe", "-spirv"]),
        (r"C:\O'Brien\dxc -I \\host\share", [r"C:\O'Brien\dxc", "-I", r"\\host\share"]),
        (r"""'C:\a b\x' -I"c d\\" \"e\" "" """, [r"C:\a b\x", "-Ic d\\", '"e"', ""]),
    ],
)
def test_commands_on_windows(monkeypatch, command, words):
    monkeypatch.setattr(command_lines, "sys", SimpleNamespace(platform="win32"))
    assert split_command(command) == words
    assert split_command(join_command(words)) == words


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("import time; time.sleep(30)", "took more than 1 s"),
        ("raise SystemExit('no licence')", "no licence"),
        ("import sys; open(sys.argv[-2], 'w').write('x')", "neither DXIL nor SPIR-V"),
    ],
)
def test_faulty_compiler_fails_the_test(cli, tmp_path, program, message):
    command = join_command([sys.executable, "-S", "-c", program])
    timeout = 1 if "sleep" in program else 60
    result = cli("test", "--compiler", command, "--timeout", timeout, write(tmp_path / "a", TEST))
    assert (result.status, message in result.out) == (1, True)


@pytest.mark.parametrize(
    "words",
    [["missing.test"], ["--wave-size", 5, CASES], ["--via", "x", CASES], ["--compiler", "", CASES]],
)
def test_bad_usage(cli, words):
    assert cli("test", *words).status == 2


def test_run_traces_and_saves(cli, tmp_path):
    np.save(tmp_path / "in.npy", ONES)
    words = ["run", write(tmp_path / "s.hlsl", SCALE), "--buffer", f"In={tmp_path / 'in.npy'}"]
    words += ["--zeros", "Out=4", "--set", "gain=2"]
    assert cli(*words).out == "Out = [0. 2. 0. 4.]\n"
    traced = cli(*words, "--trace", "-o", tmp_path / "out").out.splitlines()
    assert "s.hlsl:8:" in traced[0] and traced[0].endswith("wave 0, lanes 0-1,3")
    assert traced[-1].split() == ["out", "0.0", "1.0", "2.0"]
    assert np.load(tmp_path / "out" / "Out.npy").tolist() == [0, 2, 0, 4]


@pytest.mark.parametrize(
    ("type", "given", "printed"), [("int", "[-3,4]", "[-6  4]"), ("float", "[0.25]", "[0.5]")]
)
def test_run_takes_a_buffer_as_a_list(cli, tmp_path, type, given, printed):
    source = f"RWStructuredBuffer<{type}> B; [numthreads(1, 1, 1)] void main() {{ B[0] *= 2; }}"
    shader = write(tmp_path / "s.hlsl", source)
    assert cli("run", shader, "--set", f"B={given}").out == f"B = {printed}\n"
    assert "use --buffer" in cli("run", shader).err


def test_run_takes_a_pipeline(cli, tmp_path):
    source, pipeline = TEST.removeprefix("#--- source.hlsl").split("//--- pipeline.yaml")
    shader, pipeline = write(tmp_path / "s.hlsl", source), write(tmp_path / "p.yaml", pipeline)
    assert "[ 16 ]" in cli("run", shader, "--pipeline", pipeline, "--wave-size", 16).out


def test_run_says_where_the_budget_ended(cli, tmp_path):
    source = "RWBuffer<uint> B;\n[numthreads(1, 1, 1)] void main() {\nwhile (B[0] == 0) {} }"
    result = cli("run", write(tmp_path / "s.hlsl", source), "--zeros", "B=1", "--budget", 99)
    assert result.status == 1
    assert "s.hlsl:3:" in result.err


@pytest.mark.parametrize("nested", [False, True])
def test_constants_by_member_or_by_block(nested):
    out, settings = np.zeros(4, np.float32), {"gain": 3, "m": [[0, 0.5], [9, 9]]}
    load(SCALE).run({"In": ONES, "Out": out, **({"Settings": settings} if nested else settings)})
    assert out.tolist() == [0.5, 3.5, 0, 6.5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"In": None}, "uses 'In'"),
        ({"Inn": ONES}, "has no 'Inn'; it takes .*In"),
        ({"In": [1.0]}, "must be a NumPy array"),
        ({"In": np.ones(4)}, "is float64, but the shader has float32"),
        ({"Out": np.zeros(8, np.float32)[::2]}, "not contiguous"),
        ({"Out": np.frombuffer(bytes(16), np.float32)}, "read-only"),
        ({"m": [1, 2]}, "takes 4 numbers"),
        ({"gain": "loud"}, "gain"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(wavec.UsageError, match=message):
        load(SCALE).run({"In": ONES, "Out": ONES.copy(), "gain": 1, **change})


def test_resource_arrays_heaps_and_counters():
    shader = load("""
        AppendStructuredBuffer<uint> Out;
        StructuredBuffer<uint> Parts[2];
        [numthreads(2, 1, 1)] void main(uint t : SV_GroupIndex) {
          Buffer<uint> extra = ResourceDescriptorHeap[7];
          Out.Append(Parts[NonUniformResourceIndex(t)][0] + extra[0]);
        }""")
    out, counter = np.zeros(3, np.uint32), np.ones(1, np.uint32)
    one, two, ten = (np.array([value], np.uint32) for value in (1, 2, 10))
    heap = {"ResourceDescriptorHeap": {7: ten}}
    shader.run({"Out": out, "Out.counter": counter, "Parts": [one, two], **heap})
    assert (out.tolist(), counter[0]) == ([0, 11, 12], 3)


def test_undefined_behaviour_is_a_warning():
    shader = load("RWBuffer<uint> B; [numthreads(1, 1, 1)] void main() { B[0] = 1 / B[0]; }")
    with pytest.warns(RuntimeWarning, match="division by zero"):
        shader.run({"B": np.zeros(1, np.uint32)})


def test_pixel_shader_gives_its_outputs():
    source = "float main(float x : X) : SV_Target { if (x > 5) discard; return ddx_fine(x); }"
    (target,) = (
        wavec.loads(source, format="hlsl", profile="ps_6_0").run({"X": [1, 3, 4, 9]}).values()
    )
    assert target.tolist() == [[2], [2], [5], [None]]


def test_root_parameters_heap_and_unmapped_tiles(cli, tmp_path):
    text = """#--- s.hlsl
cbuffer C : register(b5) { uint slot; };
RWStructuredBuffer<uint> Result : register(u3, space2);
[RootSignature("RootFlags(0), RootConstants(b5, num32BitConstants=1), UAV(u3, space=2)")]
[numthreads(2, 1, 1)] void main(uint t : SV_GroupIndex) {
  ByteAddressBuffer tiled = ResourceDescriptorHeap[slot];
  uint status;
  Result[t] = tiled.Load(t * 65536, status);
  Result[2 + t] = CheckAccessFullyMapped(status);
}
#--- p.yaml
Shaders: [{Stage: Compute, Entry: main}]
RuntimeSettings:
  DirectX:
    RootParameters:
      - {Kind: Constant, Name: Root}
      - {Kind: RootDescriptor, Resource: {Name: Out, Kind: RWStructuredBuffer}}
Buffers:
  - {Name: Root, Format: UInt32, Data: [6]}
  - {Name: Tiled, Format: UInt32, FillSize: 65540, FillValue: 9}
  - {Name: Out, Format: UInt32, FillSize: 16}
  - {Name: Due, Format: UInt32, Data: [9, 0, 1, 0]}
DescriptorSets: [Resources: [{Name: Tiled, Kind: ByteAddressBuffer, HeapIndex: 6, TilesMapped: 1}]]
Results: [{Rule: BufferExact, Actual: Out, Expected: Due}]
#--- end
RUN: %dxc_target -T cs_6_6 -Fo %t.o %t/s.hlsl
RUN: %offloader %t/p.yaml %t.o
"""
    assert cli("test", write(tmp_path / "a.test", text)).out == "1 passed, 0 failed, 0 skipped\n"
