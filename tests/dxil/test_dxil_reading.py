"""Reading what DXC writes."""

import struct

import pytest

from wavec.driver.compilation import Compilation
from wavec.driver.formats import FORMATS, identify
from wavec.driver.testing import PASSED, Route, run_test
from wavec.ir.module import INPUT, OUTPUT
from wavec.llvm.dxil.container import read_container
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.launch import execute
from wavec.run.resources import Buffer
from wavec.support.diagnostics import CompileError

# DXC gets these wrong: it lets `inout` arguments alias, and guards no `return`.
MISCOMPILED = ("inout_same_variable", "wave_early_return")

WATERFALL = """
RWStructuredBuffer<uint> Out : register(u3, space1);
[numthreads(8, 1, 1)]
void main(uint t : SV_GroupIndex) {
  for (;;) {
    if (WaveReadLaneFirst(t / 2) == t / 2) {
      Out[t] = WaveActiveSum(t / 2);
      break;
    }
  }
}
"""


class InProcess:
    """DXC, in the place of the command of `--compiler`."""

    is_for_vulkan = False

    def __init__(self, dxc):
        self.dxc = dxc

    def compile(self, path, flags, language):
        with open(path, encoding="utf-8") as stream:
            data = self.dxc.compile(stream.read(), "-disable-lifetime-markers", *flags)
        return identify("dxc.dxil", data)


def read(data, name="shader.dxil"):
    return Compilation().read(identify(name, data if isinstance(data, bytes) else data.encode()))


def words_of(module):
    words, dispatch = bytearray(32), Dispatch(8)
    dispatch.bind(module.variables[0], Buffer(words))
    execute(module, dispatch)
    return struct.unpack("<8I", words)


def test_cases_run_as_dxc_compiled_them(case_file, dxc):
    verdict = run_test(str(case_file), Route(compiler=InProcess(dxc)))
    assert verdict.status == PASSED or case_file.stem in MISCOMPILED, verdict.reason


def test_dx_break_keeps_a_wave_operation_in_its_loop_and_nothing_else_does(dxc):
    container = dxc.compile(WATERFALL, "-T", "cs_6_6")
    listing = dxc.disassemble(container)
    inside = (0, 0, 2, 2, 4, 4, 6, 6)
    assert words_of(read(container)) == words_of(read(listing, "shader.ll")) == inside
    lines = listing.splitlines()
    guard = lines[lines.index("define void @main() {") + 2].split()[0]
    guarded = next(line for line in lines if line.startswith(f"  br i1 {guard},"))
    folded = listing.replace(guarded, f"  br {guarded.split(', ')[1]}")
    assert words_of(read(folded, "shader.ll")) == (12,) * 8


def test_dxil_becomes_spirv_that_a_driver_runs(case_file, dxc, lavapipe):
    def through_dxil(source, flags):
        text, flags = (
            source.read_text(),
            [f for f in flags if not f.startswith(("-spirv", "-fspv"))],
        )
        compilation = Compilation()
        module = read(dxc.compile(text, "-disable-lifetime-markers", *flags))
        compilation.optimize(module)
        return compilation.write(module, FORMATS["spirv"])

    problems = lavapipe.problems(case_file, through_dxil)
    assert not problems or case_file.stem in MISCOMPILED


PIXEL = """
struct Light { float3 colour; uint kind; double power; };
cbuffer Frame : register(b2) { float4 tint; float bias; };
StructuredBuffer<Light> Lights : register(t0);
Texture2DArray<float2> Maps[4] : register(t1);
Texture2D<float> Shadow : register(t9);
SamplerState Linear : register(s0);
SamplerComparisonState Compare : register(s1);
[RootSignature("RootFlags(DENY_VERTEX_SHADER_ROOT_ACCESS), RootConstants(b2, num32BitConstants=5),"
  "DescriptorTable(SRV(t0, numDescriptors=unbounded), visibility=SHADER_VISIBILITY_PIXEL),"
  "StaticSampler(s0, filter=FILTER_MIN_MAG_MIP_POINT, mipLODBias=0.5), StaticSampler(s1)")]
float4 main(float4 at : SV_Position, noperspective float3 uv : TEXCOORD2,
            nointerpolation uint which : WHICH, bool front : SV_IsFrontFace) : SV_Target1 {
  clip(uv.x);
  float2 texel = Maps[NonUniformResourceIndex(which)].SampleBias(Linear, uv, bias, int2(1, -1));
  float lit = Shadow.SampleCmpLevelZero(Compare, uv.xy, at.z) * (float)Lights[which].power;
  return front ? tint * lit : texel.xyxy;
}
"""


@pytest.mark.parametrize("profile", ["ps_6_0", "ps_6_6"])
def test_the_interface_keeps_names_registers_and_strides(profile, dxc):
    module = read(dxc.compile(PIXEL, "-T", profile))
    named = {variable.name: variable for variable in module.variables}
    assert module.robust
    assert named["Lights"].content.stride == 24
    maps = named["Maps"]
    assert (maps.shape, maps.register.index, maps.content.components) == ([4], 1, 2)
    assert named["Compare"].content.comparison
    bindings = [v.binding.index for v in module.variables if v.is_resource()]
    assert len(set(bindings)) == len(bindings) == 6
    inputs = [variable.varying for variable in module.variables if variable.space == INPUT]
    assert [(varying.builtin, varying.semantic_index) for varying in inputs] == [
        ("frag_coord", 0), ("", 2), ("", 0), ("front_facing", 0),
    ]  # fmt: skip
    assert [v.varying.location for v in named.values() if v.space == OUTPUT] == [1]


def test_a_pixel_shader_can_be_written_again(cli, dxc, spirv_val, tmp_path):
    original = dxc.compile(PIXEL, "-T", "ps_6_6")
    (tmp_path / "a.dxil").write_bytes(original)
    version = ".".join(map(str, dxc.validator_version()))
    flags = ["-validator-version", version]
    assert cli("compile", tmp_path / "a.dxil", "-o", tmp_path / "b.dxil", *flags).status == 0
    again = (tmp_path / "b.dxil").read_bytes()
    dxc.validate(again)
    first, second = (read_container(data)["RTS0"] for data in (original, again))
    assert first.data == second.data
    assert cli("compile", tmp_path / "a.dxil", "-o", tmp_path / "b.spv").status == 0
    spirv_val((tmp_path / "b.spv").read_bytes())


def test_vulkan_shifts_apply_to_registers(dxc):
    compilation = Compilation()
    compilation.source.vulkan.shifts["u", 1] = 100
    module = compilation.read(identify("a.dxil", dxc.compile(WATERFALL, "-T", "cs_6_0")))
    assert (module.variables[0].binding.space, module.variables[0].binding.index) == (1, 103)


def test_other_stages_and_unknown_operations_are_refused_by_name(dxc):
    listing = dxc.disassemble(dxc.compile(WATERFALL, "-T", "cs_6_0"))
    with pytest.raises(CompileError, match="not 'gs'"):
        read(listing.replace('!"cs"', '!"gs"'), "a.ll")
    with pytest.raises(CompileError, match=r"a\.ll:\d+:\d+: .* 999, 'dx\.op\.waveReadLaneFirst"):
        read(listing.replace("(i32 118,", "(i32 999,"), "a.ll")
