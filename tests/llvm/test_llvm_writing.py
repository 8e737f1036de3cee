"""Written kernels, judged by LLVM's verifier, optimizer and AMDGPU back end."""

import math
import re
import struct

import pytest
from llvm_kernels import read
from random_programs import random_module, results

from wavec.llvm.text.printer import print_module
from wavec.llvm.writing.kernel import write_module
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.launch import execute
from wavec.run.resources import Buffer

BREAKS = """
RWStructuredBuffer<uint> Out;
[numthreads(8, 1, 1)]
void main(uint t : SV_GroupIndex) {
  %s
}
"""
LOOPS = {
    "break": """for (;;) {
    if (WaveReadLaneFirst(t / 2) == t / 2) { Out[t] = WaveActiveSum(1); break; }
  }""",
    "flag": """for (bool done = false; !done;) {
    if (WaveReadLaneFirst(t / 2) == t / 2) { Out[t] = WaveActiveSum(1); done = true; }
  }""",
    "return": """for (uint i = 0; i < t + 9; ++i) for (uint j = 0; j < t + 2; ++j) {
    if (2 * i + j == t / 2) { Out[t] = WaveActiveSum(1); return; }
    if (j == 1) break;
  }""",
}


@pytest.fixture
def compiled(cli, tmp_path):
    def compile_text(source, *flags):
        path = tmp_path / "shader.hlsl"
        path.write_text(source)
        done = cli("compile", path, "--to", "llvm", *flags)
        assert done.status == 0, done.err
        return done.out

    return compile_text


def output_of(text, data):
    module, dispatch = read(text), Dispatch(8)
    dispatch.bind(module.variables[0], Buffer(data))
    execute(module, dispatch)
    return data


def words_of(text):
    return struct.unpack("<8I", output_of(text, bytearray(32)))


@pytest.mark.parametrize("loop", LOOPS)
def test_guards_survive_llvm(loop, compiled, tool):
    text = compiled(BREAKS % LOOPS[loop])
    assert words_of(text) == (2,) * 8
    assert words_of(tool("opt")("-O2", "-S", input=text)) == (2,) * 8


def test_llvm_sees_that_lanes_leave_a_guarded_loop_at_different_times(compiled, tool):
    text = compiled(BREAKS % LOOPS["break"])
    report = tool("opt").run("-mcpu=gfx1030", "-passes=print<uniformity>", "-S", input=text)
    assert "CYCLES WITH DIVERGENT EXIT" in report.stderr


def test_without_its_guard_the_wave_operation_leaves_the_loop(compiled, tool):
    text = compiled(BREAKS % LOOPS["break"])
    unguarded, count = re.subn(r"call i32 asm sideeffect.*", "add i32 1, 0", text)
    assert count == 1
    assert words_of(tool("opt")("-O2", "-S", input=unguarded)) == (8,) * 8


def test_random_programs_keep_their_results_through_llvm(tool):
    for seed in range(25):
        expected = results(random_module(seed), seed)
        text = print_module(write_module(random_module(seed)))
        assert results(read(text), seed) == expected, seed
        optimized = read(tool("opt")("-O2", "-S", input=text))
        assert results(optimized, seed) == expected, seed


def test_cases_run_when_read_back(case_file, cli):
    done = cli("test", case_file, "--via", "llvm")
    assert done.status == 0, done.out
    assert "1 passed" in done.out


EVERYTHING = """
struct Item { float3 position; uint16_t tag; double weight; };
cbuffer Settings { float4x4 transform; uint which; };
RWStructuredBuffer<Item> Items;
RWStructuredBuffer<uint> Lists[3];
AppendStructuredBuffer<uint> Found;
RWBuffer<float2> Typed;
groupshared uint shared_words[64];
static const float table[3] = { 1, 2, 4 };
[numthreads(16, 4, 1)]
void main(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex) {
  uint count, stride, scratch[5] = { 1, 2, 3, 4, 5 };
  Items.GetDimensions(count, stride);
  Item item = Items[id.x % count];
  scratch[t % 5] = firstbithigh(t);
  shared_words[t] = WavePrefixSum(t) + WaveReadLaneAt(t, t ^ 1) + WaveActiveCountBits(t > 3);
  GroupMemoryBarrierWithGroupSync();
  InterlockedMax(Lists[which][0], shared_words[63 - t] + scratch[which]);
  if (WaveActiveAnyTrue(item.tag > 2)) Found.Append(t);
  item.position = mul(transform, float4(item.position, table[t % 3])).xyz;
  item.weight = WaveActiveSum(item.weight);
  Typed[t] = float2(atan2(item.position.x, item.position.y), tanh(pow(Typed[t].x, 2.5)));
  Items[id.y] = item;
}
"""


@pytest.mark.parametrize("cpu", ["gfx900", "gfx1030"])
def test_llc_compiles_a_kernel(cpu, compiled, tool):
    text = compiled(EVERYTHING, "-enable-16bit-types")
    assert ".amdhsa_kernel main" in tool("llc")("-O2", f"-mcpu={cpu}", input=text)


def test_arguments_come_in_the_documented_order_and_keep_their_bindings(compiled):
    text = compiled(EVERYTHING, "-enable-16bit-types")
    names = re.findall(r"%([\w.]+)", re.search("^define.*", text, re.MULTILINE)[0])
    assert names == ["Settings", "Items", "Lists", "Found", "Typed", "Found.counter", "Items.size"]
    lists = read(text).variables[2]
    assert (lists.name, lists.shape, lists.register.index) == ("Lists", [3], 1)


@pytest.mark.parametrize("name", ["tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"])
def test_expanded_functions_are_accurate(name, compiled):
    numbers = [-1.0, -0.7, -0.26, -1e-3, 0.0, 0.2, 0.45, 0.99]
    text = compiled((BREAKS % f"Out[t] = {name}(Out[t]);").replace("<uint>", "<float>"))
    got = struct.unpack("<8f", output_of(text, bytearray(struct.pack("<8f", *numbers))))
    assert got == pytest.approx([getattr(math, name)(x) for x in numbers], rel=2e-6, abs=1e-9)


def test_a_division_by_zero_is_not_undefined_behaviour(compiled, tool):
    text = compiled(BREAKS % "uint q = 12 / t; Out[t] = select(t == 0, 99, q);")
    assert words_of(tool("opt")("-O2", "-S", input=text)) == (99, 12, 6, 4, 3, 2, 2, 1)


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("float4 main() : SV_Target { return 0; }", "only a compute shader"),
        (
            "RWTexture2D<float> T; [numthreads(1, 1, 1)] void main() { T[int2(0, 0)] = 1; }",
            "the texture 'T'",
        ),
    ],
)
def test_what_has_no_kernel_is_refused(source, complaint, cli, tmp_path):
    (tmp_path / "a.hlsl").write_text(source)
    done = cli("compile", tmp_path / "a.hlsl", "-o", tmp_path / "a.ll")
    assert done.status == 1
    assert complaint in done.err
