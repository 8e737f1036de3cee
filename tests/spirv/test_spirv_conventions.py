"""An engine that reflects wavec's SPIR-V finds what it would find in DXC's."""

import json

import pytest
from spirv_support import parsed, read, written

from wavec.ir import ops
from wavec.ir.editing import walk

PIXEL = """
struct Light { float3 color; int kind; row_major float2x3 frame; float4x4 views[2]; };
cbuffer Frame : register(b0) { float time; float3 eye; Light sun; }
ConstantBuffer<Light> lamp : register(b1, space2);
StructuredBuffer<Light> lights : register(t2);
AppendStructuredBuffer<uint2> hits : register(u3);
RWByteAddressBuffer bytes : register(u5);
Texture2DArray<float4> pictures[3] : register(t6);
RWTexture2D<float2> flow : register(u9);
Buffer<int> table : register(t10);
SamplerState nearest : register(s11);
Texture2D unused : register(t12);

float4 main(float2 uv : TEXCOORD0, uint index : INDEX) : SV_Target1 {
  hits.Append(index.xx);
  bytes.Store(4, table[index]);
  flow[index.xx] = uv * time;
  return pictures[1].Sample(nearest, eye) * lamp.kind * lights[index].frame[1].z;
}
"""


def reflection(tool, path):
    """SPIRV-Cross's, with types in place of their ids."""
    found = json.loads(tool("spirv-cross")(path, "--reflect"))
    types = found.pop("types")

    def expand(node):
        if isinstance(node, list):
            return [expand(item) for item in node]
        if isinstance(node, dict):
            return {k: expand(types.get(v, v) if k == "type" else v) for k, v in node.items()}
        return node

    return {kind: sorted(expand(rows), key=lambda row: row["name"]) for kind, rows in found.items()}


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3"])
def test_reflection_equals_dxc(cli, dxc, tool, spirv_val, tmp_path, environment):
    source, ours, theirs = (tmp_path / name for name in ("a.hlsl", "ours.spv", "theirs.spv"))
    source.write_text(PIXEL)
    flags = ["-spirv", "-T", "ps_6_0", f"-fspv-target-env={environment}"]
    assert cli("dxc", *flags, "-Fo", ours, source).status == 0
    theirs.write_bytes(dxc.compile(PIXEL, *flags))
    spirv_val(ours.read_bytes(), environment)
    assert reflection(tool, ours) == reflection(tool, theirs)


def test_flags_keep_unused_resources_and_add_semantics(cli, spirv_val, tmp_path):
    source, output = tmp_path / "a.hlsl", tmp_path / "a.spv"
    source.write_text(PIXEL)
    flags = ["-spirv", "-T", "ps_6_0", source]
    assert "%unused" not in cli("dxc", *flags).out
    flags += ["-fspv-preserve-bindings", "-fspv-reflect"]
    listing = cli("dxc", *flags).out
    assert "OpDecorate %unused Binding 12" in listing
    assert 'UserSemantic "TEXCOORD0"' in listing
    assert "OpDecorateId %hits CounterBuffer %counter_var_hits" in listing
    assert cli("dxc", *flags, "-Fo", output).status == 0
    spirv_val(output.read_bytes(), "vulkan1.1")


def test_direct3d_distances_become_one_array(spirv_val):
    spirv = written(
        """module vertex @main
        output @far: f32 builtin=clip_distance semantic=SV_ClipDistance semantic_index=1
        output @near: f32x2 builtin=clip_distance semantic=SV_ClipDistance
        function @main() {
          store @far, 3.0
          store @near, 1.0, 2.0
          return
        }"""
    )
    spirv_val(spirv)
    stores = [op for op in walk(read(spirv).entry.body) if op.info is ops.STORE]
    assert {op.args[1].bits: op.args[2].number() for op in stores} == {0: 1.0, 1: 2.0, 2: 3.0}


def test_a_comparing_gather_of_another_channel_is_refused(cli, tmp_path):
    source = tmp_path / "a.hlsl"
    source.write_text(
        "Texture2D t; SamplerComparisonState s;\n"
        "float4 main(float2 uv : UV) : SV_Target { return t.GatherCmpGreen(s, uv, 0.5); }"
    )
    done = cli("dxc", "-spirv", "-T", "ps_6_0", source)
    assert done.status == 1
    assert "a.hlsl:2:" in done.err
    assert "only of the red channel" in done.err


def test_a_string_ends_at_its_first_nul(spirv_val):
    module = parsed("function @main() {\n return\n}")
    module.entry.name = "main\0and more words"
    spirv = written(module)
    spirv_val(spirv)
    assert read(spirv).entry.name == "main"
